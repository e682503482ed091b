"""What a compiled model's file holds. An earlier architecture is migrated on load, and gives the same answers."""

from dataclasses import replace

import numpy as np

from streamer.core.errors import InvalidModel
from streamer.core.kernels.jit import Array
from streamer.models.compiled.network import WEIGHTS
from streamer.models.compiled.vector import WIDTH
from streamer.models.file import ModelFile

ARCHITECTURE = 2

LAYERS = tuple(WEIGHTS.names or ())
NO_WORDS: dict[str, Array] = {
    "word_keys": np.zeros(0, np.uint32),
    "word_kinds": np.zeros(0, np.uint8),
    "word_vectors": np.zeros((0, 2, WIDTH), np.int8),
}
WORD_ARRAYS = tuple(NO_WORDS)
NO_REHEARSAL: dict[str, Array] = {"rehearsal": np.zeros(0, np.uint8)}
_TABLES = ("alphabet", "keys", "vectors", *NO_WORDS, *NO_REHEARSAL)

# How probabilities become decisions, unless a model has been tuned otherwise. `network.SETTINGS` explains each.
UNTUNED = {
    "act_temperature": 1.0,
    "link_temperature": 1.0,
    "sentence_weight": 0.0,
    "recency": 0.0,
    "waits_above": 0.4,  # Losing sight of a waiting customer costs more than showing one too long.
    "settles_above": 0.6,
    "also_settles_above": 0.6,
    "completes_above": 1.0,
    "settled_below": 0.0,
    "least_trust": 0.2,
    "most_trust": 0.9,
}


def current(file: ModelFile) -> ModelFile:
    """The file in today's architecture, under the same name. Raises `InvalidModel`."""
    version = file.metadata.get("architecture", 1)
    if version not in (1, ARCHITECTURE):
        raise InvalidModel(
            f"model {file.name} has architecture {version} and this release reads {ARCHITECTURE}: upgrade streamer"
        )
    migrated = _from_first(file) if version == 1 else file
    if unknown := sorted(migrated.arrays.keys() - {*LAYERS, *_TABLES}):
        raise InvalidModel(f"model {file.name} has a layer that this release does not know ({unknown[0]}): upgrade")
    for name in (*LAYERS, *_TABLES):
        if name not in migrated.arrays or (name in LAYERS and migrated.arrays[name].shape != WEIGHTS[name].shape):
            raise InvalidModel(f"model {file.name} lacks the layer {name}, or has it in another size: train it again")
    return migrated


def _from_first(file: ModelFile) -> ModelFile:
    """The first had no word vectors. With zero weights for them and for their cues, they change nothing."""
    arrays = NO_WORDS | NO_REHEARSAL | {"from_topic": np.zeros(WEIGHTS["from_topic"].shape, np.float32)} | file.arrays
    if "cues" in arrays:
        arrays["cues"] = np.pad(arrays["cues"], ((0, max(WEIGHTS["cues"].shape[0] - len(arrays["cues"]), 0)), (0, 0)))
    migrated = replace(file, metadata=UNTUNED | file.metadata | {"architecture": ARCHITECTURE}, arrays=arrays)
    migrated.digest = file.digest
    return migrated
