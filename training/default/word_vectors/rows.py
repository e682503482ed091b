"""Words to keys and texts to rows, by the kernels that serve."""

from collections.abc import Sequence

import numpy as np

from streamer.core.accents import composed
from streamer.core.kernels.jit import Array, aligned_zeros, entry_point
from streamer.core.state import CLIP_CHARS, clip
from streamer.models.compiled.alphabet import code_points
from streamer.models.compiled.tokens import TOKENS, tokenise
from streamer.models.compiled.topics import NO_WORD, Words, longest_word, row_in, word_key


@entry_point
def _key(alphabet: Array, word: Array, scratch: Array) -> int:
    tokenise(alphabet, word, scratch[0])
    return word_key(scratch[0], 0, scratch[0].count)


@entry_point
def _write_rows(alphabet: Array, words: Words, text: Array, scratch: Array, rows: Array) -> int:
    tokenise(alphabet, text, scratch[0])
    at = count = 0
    while at < scratch[0].count:
        entry, length = longest_word(words, scratch[0], at)
        rows[count] = row_in(entry)
        at, count = at + length, count + (entry != NO_WORD)
    return count


def keys_of(words: Sequence[str], alphabet: Array) -> Array:
    scratch = aligned_zeros((1,), TOKENS)
    return np.array([_key(alphabet, code_points([word]), scratch) for word in words], np.uint32)


def rows_of(texts: Sequence[str], alphabet: Array, words: Words) -> list[list[int]]:
    scratch, rows = aligned_zeros((1,), TOKENS), np.zeros(CLIP_CHARS, np.int64)
    counts = (_write_rows(alphabet, words, code_points([clip(composed(text))]), scratch, rows) for text in texts)
    return [rows[:count].tolist() for count in counts]
