"""The compiled model as the annotator sees it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from streamer.core.accents import composed
from streamer.core.acts import ASKING, COURTESIES, GREETINGS, NO, RANKS, STATEMENT, YES
from streamer.core.kernels.columns import Desk
from streamer.core.kernels.jit import Array, aligned_zeros, record
from streamer.core.state import clip
from streamer.models.compiled.alphabet import code_points
from streamer.models.compiled.architecture import LAYERS, UNTUNED, WORD_ARRAYS, current
from streamer.models.compiled.network import SETTINGS, WEIGHTS
from streamer.models.compiled.ngrams import build_index
from streamer.models.compiled.serving import WORK, write_topics
from streamer.models.compiled.tagger import CompiledTagger
from streamer.models.compiled.topics import words_from
from streamer.models.compiled.vector import WIDTH, halved
from streamer.models.file import ModelFile

# Serving waits mostly on fetching weights, so it keeps them at half size.
_HALF_WEIGHTS = record(**{name: ("u2", WEIGHTS[name].shape) for name in LAYERS})


def new_parameters(metadata: Mapping[str, Any], weights: np.dtype[np.void] = WEIGHTS) -> Array:
    """One record of a model's settings and its weights, which are all zero."""
    parameters = aligned_zeros((1,), record(weights=weights, settings=SETTINGS, scale="f4"))
    settings, acts = parameters["settings"], metadata["acts"]
    settings["window"], settings["act_count"], parameters["scale"] = metadata["window"], len(acts), metadata["scale"]
    settings["wordless_act"] = acts.index(STATEMENT) if STATEMENT in acts else -1
    for name, members in ("is_courtesy", (*COURTESIES, YES, NO)), ("is_asking", ASKING), ("answers_nothing", GREETINGS):
        settings[name][0, : len(acts)] = [act in members for act in acts]
    settings["ranks"][0, : len(acts)] = [RANKS.get(act, 0) for act in acts]
    for name in UNTUNED:
        settings[name] = metadata[name]
    return parameters


class CompiledModel:
    def __init__(self, file: ModelFile, cache_bytes: int) -> None:
        file = current(file)
        self.cache_bytes = cache_bytes
        self.name = file.name
        self.acts: list[str] = file.metadata["acts"]
        self.window: int = file.metadata["window"]
        self.parameters = new_parameters(file.metadata, _HALF_WEIGHTS)
        for name in LAYERS:
            self.parameters["weights"][name] = halved(file.arrays[name])
        self.alphabet = file.arrays["alphabet"].copy()
        self.places = build_index(file.arrays["keys"])
        self.vectors = aligned_zeros(file.arrays["vectors"].shape, np.int8)
        self.vectors[:] = file.arrays["vectors"]
        self.words = words_from(*(file.arrays[name] for name in WORD_ARRAYS))

    def topics(self, texts: Sequence[str]) -> Array:
        """A unit vector for each text, close to those of like questions; zero if it has no known word."""
        read = [clip(composed(text)) for text in texts]
        topics, ends = np.zeros((len(read), WIDTH), np.float32), np.cumsum([len(text) for text in read], dtype=np.int64)
        write_topics(self.alphabet, self.words, code_points(read), ends, aligned_zeros((1,), WORK), topics)
        return topics

    def tagger(self, desk: Desk) -> CompiledTagger:
        tables = self.parameters, self.alphabet, self.places, self.vectors, *self.words
        return CompiledTagger(tables, desk, self.cache_bytes)
