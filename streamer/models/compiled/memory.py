"""The model's view of one conversation: a note for each remembered message, newest first.

Note 0 is the message being decided. Everything in a note follows from a `state.Message`.
"""

import numpy as np

from streamer.core.kernels.jit import Array, Record, kernel, record
from streamer.models.compiled.ngrams import Lexicon, find_rows, foresee_rows, hash_ngrams, key_of, row_of
from streamer.models.compiled.tokens import mix, tokenise
from streamer.models.compiled.topics import BYTE_SCALE, Words, find_topic, find_words, foresee_words
from streamer.models.compiled.vector import VECTOR, WIDTH, count_bits

_SKETCH_WORDS = 16
_COMMON_ROWS = 250  # N-grams commoner than this say nothing about the topic.

NOTE = record(
    meaning=VECTOR,
    key=VECTOR,
    asks=("i1", (2, WIDTH)),
    words=("u8", (_SKETCH_WORDS,)),  # For measuring overlap: bit sets of uncommon stems, then long words and bigrams.
    phrases=("u8", (_SKETCH_WORDS,)),
    position="i8",
    parent="i8",
    speaker="i8",
    confidence="f8",  # That it waits, if it does.
    name="u4",  # The keys of the speaker's name (0 without one), the text's first word and the whole text.
    first_word="u4",
    whole_text="u4",
    familiarity="f4",  # The share of its words that the model knows.
    length="i2",
    act="i2",
    role="i1",
    waiting="?",
    asks_several="?",
    has_handle="?",
    is_wordless="?",
)


@kernel
def place(note: Record, message: Record, act: int) -> None:
    """Give a note its message's place in the conversation, which later messages may have changed."""
    note.position, note.speaker, note.role = message.position, message.speaker, message.role
    note.parent, note.act, note.waiting, note.confidence = message.parent, act, message.waiting, message.confidence


@kernel
def describe(
    lexicon: Lexicon,
    known: Words,
    name: Array,
    text: Array,
    tokens: Record,
    ngrams: Record,
    topic: Record,
    note: Record,
) -> None:
    """Fill a note with all that follows from the speaker's name and the clipped text, and needs no weights."""
    note.name = 0
    if len(name):
        tokenise(lexicon.alphabet, name, tokens)
        note.name = _first_spelling(tokens)
    read(lexicon, known, text, tokens, ngrams, topic)
    for ask in range(2):
        for at in range(WIDTH):
            note.asks[ask, at] = np.int32(topic.asks[ask, at] * np.float32(BYTE_SCALE))
    note.asks_several, note.has_handle, note.is_wordless = topic.ask_count > 1, tokens.has_handle, tokens.is_wordless
    for at in range(_SKETCH_WORDS):
        note.words[at] = note.phrases[at] = 0
    words = known_words = whole_text = 0
    for at in range(tokens.count):
        word, phrase = ngrams.keys[at], ngrams.keys[tokens.count + 1 + at]
        row = row_of(lexicon.places, word)
        is_word = tokens.is_word[at] != 0
        words += is_word
        known_words += is_word & (row != 0)
        whole_text = mix(whole_text, word)
        spelling, stem = tokens.spellings[at], tokens.stems[at]
        is_topical = (spelling != 0) & (_is_uncommon(row) | (not is_word))
        _add(note.words, key_of(stem if stem else spelling), is_topical)
        _add(note.phrases, key_of(spelling), is_topical & (stem != 0))
        _add(note.phrases, phrase, is_word & (at > 0) & _is_uncommon(row_of(lexicon.places, phrase)))
    note.first_word, note.whole_text, note.length = _first_spelling(tokens), key_of(whole_text), tokens.count
    note.familiarity = known_words / words if words else 1.0


@kernel
def read(lexicon: Lexicon, words: Words, text: Array, tokens: Record, ngrams: Record, topic: Record) -> None:
    """The tables are far larger than the CPU's caches, so each step asks ahead for what a later one will read."""
    tokenise(lexicon.alphabet, text, tokens)
    foresee_words(words, tokens)
    hash_ngrams(tokens, ngrams)
    foresee_rows(lexicon, ngrams)
    find_words(words, tokens, topic)
    find_rows(lexicon, ngrams)
    find_topic(words, topic)


@kernel
def _first_spelling(tokens: Record) -> int:
    if tokens.addressee:
        return key_of(tokens.addressee)
    for at in range(tokens.count):
        if tokens.spellings[at]:
            return key_of(tokens.spellings[at])
    return 0


@kernel
def _is_uncommon(row: int) -> bool:
    return (row == 0) | (row > _COMMON_ROWS)


@kernel
def _add(sketch: Array, key: int, wanted: bool) -> None:
    sketch[key >> 6 & _SKETCH_WORDS - 1] |= np.uint64(wanted) << np.uint64(key & 63)


@kernel
def contains(sketch: Array, key: int) -> bool:
    return bool(sketch[key >> 6 & _SKETCH_WORDS - 1] >> np.uint64(key & 63) & np.uint64(1))


@kernel
def overlap(one: Array, other: Array) -> int:
    shared = 0
    for at in range(_SKETCH_WORDS):
        shared += count_bits(one[at] & other[at])
    return shared
