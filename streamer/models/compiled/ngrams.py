"""Tokens to rows of the embedding table, through the hashes of their n-grams."""

from typing import NamedTuple

import numpy as np

from streamer.core.kernels.jit import Array, Record, kernel, record, signed
from streamer.core.state import CLIP_CHARS
from streamer.models.compiled.tokens import mix
from streamer.models.compiled.vector import prefetch

MAX_NGRAMS = 5 * CLIP_CHARS + 8

# `keys` holds the unigrams first, then the bigrams. `rows` holds the known ones' rows, in no set order.
NGRAMS = record(keys=("u4", (MAX_NGRAMS,)), rows=("u4", (MAX_NGRAMS,)), count="i8", known="i8")

# A key's high bits choose a place in the index, which holds its row and, as a check, its low bits.
INDEX_BITS = 20
CHECK_BITS = 32 - INDEX_BITS
_CHECK_MASK = (1 << CHECK_BITS) - 1
_START, _END, _OUTLINE = -1, -2, -3


class Lexicon(NamedTuple):
    """`vectors` has a row for each known n-gram, commonest first, in units of `scale`. Row 0 means unknown."""

    alphabet: Array
    places: Array
    vectors: Array
    scale: float


def build_index(keys: Array) -> Array:
    """The index of the rows' keys, no two of which share a place."""
    index = np.zeros(1 << INDEX_BITS, np.uint32)
    index[keys[1:] >> CHECK_BITS] = np.arange(1, len(keys), dtype=np.uint32) << CHECK_BITS | keys[1:] & _CHECK_MASK
    return index


@kernel
def row_of(places: Array, key: int) -> int:
    entry = signed(places[np.uint64(key >> CHECK_BITS)])
    return entry >> CHECK_BITS if (entry ^ key) & _CHECK_MASK == 0 else 0


@kernel
def key_of(hashed: int) -> int:
    return mix(hashed, 0) >> 32 & 0xFFFFFFFF


@kernel
def hash_ngrams(tokens: Record, ngrams: Record) -> None:
    """Token 1- to 3-grams with the message's edges, long words' stems and endings, and first with last token."""
    length, keys = tokens.count, ngrams.keys
    before, pair = signed(_START), mix(_START, _START)
    for at in range(length + 1):
        token = tokens.hashes[at] if at < length else _END
        keys[at] = key_of(token)  # The edge's own key is the same in every message, and acts as a bias.
        keys[2 * length + 2 + at] = key_of(mix(pair, token))
        pair = mix(mix(1, before), token)
        keys[length + 1 + at] = key_of(pair)
        before = token
    # The first trigram says no more than the first bigram, so its place is reused.
    keys[2 * length + 2] = key_of(mix(mix(_OUTLINE, tokens.hashes[0]), tokens.hashes[length - 1]))
    count = 3 * length + 3
    for at in range(length):
        keys[count], keys[count + 1] = key_of(tokens.stems[at]), key_of(tokens.endings[at])
        count += 2 * (tokens.stems[at] != 0)
    ngrams.count = count


@kernel
def foresee_rows(lexicon: Lexicon, ngrams: Record) -> None:
    for at in range(ngrams.count):
        prefetch(lexicon.places, ngrams.keys[at] >> CHECK_BITS)


@kernel
def find_rows(lexicon: Lexicon, ngrams: Record) -> None:
    known = 0
    for at in range(ngrams.count):
        row = row_of(lexicon.places, ngrams.keys[at])
        prefetch(lexicon.vectors, row)
        ngrams.rows[known] = row
        known += row != 0
    ngrams.known = known
