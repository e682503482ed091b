"""From labelled chats to a model's word arrays."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamer.core.acts import ANSWERING, ASKING
from streamer.core.kernels.jit import Array
from streamer.learning.labels import LabelledChat
from streamer.models.compiled.architecture import WORD_ARRAYS
from streamer.models.compiled.fitting.augment import is_chinese
from streamer.models.compiled.topics import PLAIN, words_from
from streamer.models.compiled.vector import WIDTH
from training.default.word_vectors.rows import keys_of, rows_of
from training.default.word_vectors.word_list import KINDS, word_list

_HERE = Path(__file__).parent
_SETTLING_COPIES = 2  # A customer's item and its answer count for more than any other question and reply.


class Tuned(NamedTuple):
    """`without_fold[n]` has never seen fold n's pairs. On pairs that they have seen, vectors are nearly always right,
    and a network that learned from those would trust them far too much."""

    arrays: dict[str, Array]
    without_fold: list[Array]


def tuned_words(folds: Sequence[Sequence[LabelledChat]], alphabet: Array, folder: Path) -> Tuned:
    said = [example.event.text for fold in folds for chat in fold for example in chat]
    listed = word_list(said)
    keys, firsts = np.unique(keys_of(listed, alphabet), return_index=True)
    words = [listed[at] for at in firsts]
    kinds = np.array([KINDS.get(word, PLAIN) for word in words], np.uint8)
    rows = dict(zip(said, rows_of(said, alphabet, words_from(keys, kinds, np.zeros(0, np.int8))), strict=True))

    numbers: dict[str, int] = {}
    pools: tuple[list[list[int]], ...] = [], []
    for number, fold in enumerate(folds):
        for pair in (pair for chat in fold for pair in _pairs(chat)):
            pools[bool(is_chinese(pair[0]))].append(
                [*(numbers.setdefault(text, len(numbers)) for text in pair), number]
            )
    counts = np.bincount([row for text in said for row in rows[text]], minlength=len(words)).tolist()
    task = {"words": words, "counts": counts, "texts": list(numbers), "rows": [rows[text] for text in numbers]}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "task.json").write_text(json.dumps(task | {"pools": pools, "folds": len(folds), "width": WIDTH}))

    with_torch = "uv", "run", "--no-project", "--with-requirements", str(_HERE / "requirements.txt"), "python"
    subprocess.run([*with_torch, str(_HERE / "tune.py"), str(folder)], check=True)
    *without_fold, vectors = np.load(folder / "tables.npy")
    return Tuned(dict(zip(WORD_ARRAYS, (keys, kinds, vectors), strict=True)), without_fold)


def _pairs(chat: LabelledChat) -> Iterator[tuple[str, str]]:
    for reply in chat:
        for label in reply.labels[:1]:
            for at in (label.parents or ())[:1]:
                parent = chat[at]
                asks = any(given.act in ASKING for given in parent.labels)
                copies = _SETTLING_COPIES if label.settles == [at] else asks and label.act in ANSWERING
                yield from [(parent.event.text, reply.event.text)] * copies * (parent.event.role != reply.event.role)
