"""What a message is about, as sums of pretrained word vectors.

Each word has two vectors, one for when it is asked about and one for when it is given in answer. They are tuned so that
a question's sum of the first lies close to its answer's sum of the second, even when the two have no word in common.
"""

import math
from typing import NamedTuple

import numpy as np

from streamer.core.kernels.jit import Array, Record, aligned_zeros, kernel, record
from streamer.core.state import CLIP_CHARS
from streamer.models.compiled.ngrams import key_of
from streamer.models.compiled.tokens import mix
from streamer.models.compiled.vector import VECTOR, WIDTH, Vector, load, prefetch, store, total, zeros

ASKED, ANSWERED = 0, 1

# What a word says of its clause. The fourth asks only at a clause's start, as "can" does.
PLAIN, ENDS_CLAUSE, ASKS, OPENS_QUESTION, ENDS_SENTENCE, ENDS_QUESTION = range(6)

LONGEST_WORD = 3  # In tokens. Only Chinese words have more than one.
MAX_CLAUSES = 4  # Any more are joined to the last.
NO_WORD = -1
BYTE_SCALE = 127

# An entry of the index holds a word's key, its row and its kind. The key's high bits say where to start looking.
_PLACE_SHIFT, _KEY_SHIFT, _KIND_BITS = 14, 30, 3

# Unit vectors. `asks` has the first question and the rest where there are several, and otherwise the whole twice.
TOPIC = record(
    asked=VECTOR,
    answered=VECTOR,
    asks=("f4", (2, WIDTH)),
    clauses=("f4", (MAX_CLAUSES, WIDTH)),
    entries=("i8", (CLIP_CHARS,)),
    word_count="i8",
    clause_count="i8",
    ask_count="i8",
)


class Words(NamedTuple):
    """`entries` is a hash table. Each word is at or after its place, in the order of the keys."""

    entries: Array
    vectors: Array


def words_from(keys: Array, kinds: Array, vectors: Array) -> Words:
    """The keys must be sorted."""
    rows, keys = np.arange(len(keys)), keys.astype(np.int64)
    places = np.maximum.accumulate((keys >> _PLACE_SHIFT) - rows) + rows
    entries = np.full(places.max(initial=1 << 32 - _PLACE_SHIFT) + 2, np.iinfo(np.int64).max)
    entries[places] = keys << _KEY_SHIFT | rows << _KIND_BITS | kinds
    aligned = aligned_zeros(vectors.shape, np.int8)
    aligned[:] = vectors
    return Words(entries, aligned)


@kernel
def word_key(tokens: Record, at: int, length: int) -> int:
    hashed = tokens.hashes[at]
    for following in range(at + 1, at + length):
        hashed = mix(mix(hashed, 1), tokens.hashes[following])
    return key_of(hashed)


@kernel
def _longest_run(tokens: Record, at: int) -> int:
    run = 1
    while run < LONGEST_WORD and at + run < tokens.count and tokens.is_ideograph[at] and tokens.is_ideograph[at + run]:
        run += 1
    return run


@kernel
def longest_word(words: Words, tokens: Record, at: int) -> tuple[int, int]:
    """The entry of the longest known word that starts at this token, or NO_WORD, and how many tokens to move on."""
    for length in range(_longest_run(tokens, at), 0, -1):
        key = word_key(tokens, at, length)
        place = key >> _PLACE_SHIFT
        while words.entries[place] >> _KEY_SHIFT < key:
            place += 1
        if words.entries[place] >> _KEY_SHIFT == key:
            return words.entries[place], length
    return NO_WORD, 1


@kernel
def row_in(entry: int) -> int:
    return (entry & (1 << _KEY_SHIFT) - 1) >> _KIND_BITS


@kernel
def foresee_words(words: Words, tokens: Record) -> None:
    for at in range(tokens.count):
        for length in range(1, _longest_run(tokens, at) + 1):
            prefetch(words.entries, word_key(tokens, at, length) >> _PLACE_SHIFT)


@kernel
def find_words(words: Words, tokens: Record, topic: Record) -> None:
    at = count = 0
    while at < tokens.count:
        entry, length = longest_word(words, tokens, at)
        if entry != NO_WORD:
            prefetch(words.vectors[row_in(entry)], ASKED)
            prefetch(words.vectors[row_in(entry)], ANSWERED)
        topic.entries[count], at, count = entry, at + length, count + 1
    topic.word_count = count


@kernel
def _unit(vector: Vector) -> Vector:
    return vector * (1 / math.sqrt(total(vector * vector) + 1e-6))


@kernel
def find_topic(words: Words, topic: Record) -> None:
    """From the entries that `find_words` left in the topic."""
    asked, answered, clause, first_ask = zeros(), zeros(), zeros(), zeros()
    clauses = clause_words = asks = 0
    clause_asks = sentence_asks = False
    for at in range(topic.word_count):
        entry, kind = topic.entries[at], PLAIN
        if entry != NO_WORD:
            row, kind = row_in(entry), entry & (1 << _KIND_BITS) - 1
            answer = load(words.vectors[row, ANSWERED])
            asked, answered, clause = asked + load(words.vectors[row, ASKED]), answered + answer, clause + answer
        is_break = kind == ENDS_CLAUSE or kind >= ENDS_SENTENCE
        clause_asks |= kind == ASKS or (kind == OPENS_QUESTION and clause_words == 0)
        clause_asks |= kind == ENDS_QUESTION and not sentence_asks
        clause_words += not is_break
        if clause_words and (is_break or at == topic.word_count - 1):
            if clause_asks and asks == 0:
                first_ask = asked
            asks, sentence_asks = asks + clause_asks, sentence_asks | clause_asks
            store(topic.clauses[min(clauses, MAX_CLAUSES - 1)], _unit(clause))
            clauses, clause_words = clauses + 1, 0
            if clauses < MAX_CLAUSES:
                clause = zeros()
        clause_asks &= not is_break
        sentence_asks &= kind < ENDS_SENTENCE
    store(topic.asked, _unit(asked))
    store(topic.answered, _unit(answered))
    store(topic.asks[0], _unit(first_ask if asks > 1 else asked))
    store(topic.asks[1], _unit(asked - first_ask if asks > 1 else asked))
    topic.clause_count, topic.ask_count = min(clauses, MAX_CLAUSES), asks


@kernel
def cosine(unit: Array, in_bytes: Array) -> float:
    return total(load(unit) * load(in_bytes)) / BYTE_SCALE  # type: ignore[no-any-return]
