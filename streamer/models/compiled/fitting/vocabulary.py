"""Which n-grams get a row of the embedding table."""

import numpy as np

from streamer.core.kernels.jit import Array, aligned_zeros
from streamer.models.compiled.fitting.dataset import Dataset
from streamer.models.compiled.fitting.kernels.learning import KEY_SCRATCH, list_keys
from streamer.models.compiled.ngrams import CHECK_BITS, Lexicon

MAX_ROWS = 250_000  # For a new model: 16 MB of embeddings. Adapting may add as many again.


def grow_vocabulary(keys: Array, lexicon: Lexicon, data: Dataset, min_count: int) -> Array:
    """`keys`, followed by those of the data's other frequent n-grams, commonest first.

    Where two would share a place in the index, a single token wins, and otherwise the commoner.
    """
    found = np.empty(5 * len(data.codes) + 8 * len(data.arrivals), np.int64)
    count = list_keys(lexicon.alphabet, data.arrivals, data.codes, aligned_zeros((1,), KEY_SCRATCH), found)
    tagged, counts = np.unique(found[:count], return_counts=True)
    wanted = (counts >= min_count) & (lexicon.places[tagged >> 1 + CHECK_BITS] == 0)
    tagged, counts = tagged[wanted], counts[wanted]
    by_claim = np.lexsort((-counts, -(tagged & 1)))
    winners = by_claim[np.unique(tagged[by_claim] >> 1 + CHECK_BITS, return_index=True)[1]]
    new = tagged[winners[np.argsort(-counts[winners], kind="stable")]] >> 1
    room = min(MAX_ROWS, 2 * MAX_ROWS - len(keys))
    return np.concatenate((keys, new[:room].astype(np.uint32)))
