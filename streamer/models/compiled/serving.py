"""The hot loop: a decision for each message that the core puts on its desk."""

from typing import Any

from streamer.core.kernels.columns import DECISION, MAX_ITEMS, Columns, Desk
from streamer.core.kernels.jit import Array, entry_point, kernel, record, signed
from streamer.core.kernels.steps import advance, take_in
from streamer.models.compiled.choices import adopt
from streamer.models.compiled.cues import NO_ACT
from streamer.models.compiled.memory import describe, place
from streamer.models.compiled.network import ENCODING, TRACE, decide, encode, take_note
from streamer.models.compiled.ngrams import NGRAMS, Lexicon
from streamer.models.compiled.note_cache import fetch, foresee, keep
from streamer.models.compiled.segments import SENTENCES, read_sentences, to_segments
from streamer.models.compiled.tokens import TOKENS, tokenise
from streamer.models.compiled.topics import TOPIC, Words, find_topic, find_words
from streamer.models.compiled.vector import load, store

WORK = record(
    trace=TRACE,
    recalled_topic=TOPIC,
    encoding=ENCODING,
    sentences=SENTENCES,
    tokens=TOKENS,
    ngrams=NGRAMS,
    decision=DECISION,
    settled=("i8", (MAX_ITEMS,)),
    confidences=("f8", (MAX_ITEMS,)),
)


@entry_point
def serve(
    column_arrays: Any,
    desk_arrays: Any,
    model: Array,
    alphabet: Array,
    places: Array,
    vectors: Array,
    word_entries: Array,
    word_vectors: Array,
    cached: Array,
    ring: Array,
    notes: Array,
    workspace: Array,
    codes: Array,
) -> None:
    """`codes` is room for a message's code points. Numba is slow to call a function with named tuples."""
    weights, settings, work = model[0].weights, model[0].settings, workspace[0]
    lexicon, words = Lexicon(alphabet, places, vectors, model[0].scale), Words(word_entries, word_vectors)
    columns, desk, trace, decision = Columns(*column_arrays), Desk(*desk_arrays), work.trace, work.decision
    given, progress, text = columns.given, columns.progress[0], codes
    while advance(columns, desk):
        earlier, used = desk.conversation[0].messages, 0
        foresee(cached, ring[0], desk.messages[1 : earlier + 1])
        for at in range(earlier + 1):
            message, topic = desk.messages[at], work.recalled_topic if at else trace.topic
            if not fetch(cached, ring[0], message.ticket, notes, at):
                split = used + _code_points(given, message.words, message.name_bytes, codes[used:])
                end = split + _code_points(given, message.words + message.name_bytes, message.text_bytes, codes[split:])
                describe(
                    lexicon, words, codes[used:split], codes[split:end], work.tokens, work.ngrams, topic, notes[at]
                )
                encode(weights, lexicon, work.ngrams, topic, work.encoding)
                take_note(weights, work.encoding, notes[at])
                message.ticket = keep(cached, ring[0], notes[at])
                if at == 0:
                    text, used = codes[split:end], end
            place(notes[at], message, message.act if message.act < settings.act_count else NO_ACT)
        decide(weights, settings, notes, earlier, trace)
        arrival = columns.arrivals[progress.row]
        if arrival.unclipped_bytes:
            start = desk.messages[0].words + arrival.name_bytes + arrival.text_bytes + arrival.id_bytes
            text = codes[: _code_points(given, start, arrival.unclipped_bytes, codes)]
        pieces = columns.pieces[progress.pieces :]
        sentences = read_sentences(weights, settings, lexicon, words, text, work, pieces)
        adopt(settings, trace, notes, earlier, decision, work.settled, work.confidences)
        decision.pieces = to_segments(settings, decision.act, work.sentences, pieces[:sentences])
        take_in(columns, desk, decision, work.settled, work.confidences)


@kernel
def _code_points(utf8: Array, start: int, size: int, room: Array) -> int:
    """Returns their number. Kernels cannot call Python's decoder. These bytes are its encoder's, and need no check."""
    count, at, end = 0, signed(start), signed(start) + signed(size)
    while at < end:
        code, at = signed(utf8[at]), at + 1
        if code >= 0x80:
            following = 1 + (code >= 0xE0) + (code >= 0xF0)
            code &= 0x3F >> following
            for _ in range(following):
                code, at = code << 6 | signed(utf8[at]) & 0x3F, at + 1
        room[count], count = code, count + 1
    return count


@entry_point
def write_topics(alphabet: Array, words: Words, codes: Array, ends: Array, workspace: Array, topics: Array) -> None:
    work = workspace[0]
    for at in range(len(ends)):
        tokenise(alphabet, codes[ends[at - 1] if at else 0 : ends[at]], work.tokens)
        find_words(words, work.tokens, work.trace.topic)
        find_topic(words, work.trace.topic)
        store(topics[at], load(work.trace.topic.asked))
