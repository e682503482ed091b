"""A long message is its sentences: each is tagged by itself in the message's context, and has a say in its main act."""

import numpy as np

from streamer.core.kernels.jit import Array, Record, kernel, record
from streamer.models.compiled.alphabet import DIGIT, IDEOGRAPH, MARK, SPACE, look_up
from streamer.models.compiled.cues import MAX_ACTS
from streamer.models.compiled.memory import read
from streamer.models.compiled.network import best, encode, score_acts, situate
from streamer.models.compiled.ngrams import Lexicon
from streamer.models.compiled.topics import Words

_STOPS = tuple(map(ord, "!?。"))
_DOT, _COMMA, _NEWLINE, _TILDE = map(ord, ".,\n~")
_MAX_COURTESY_CHARS = 10

# For each act: its probability for the message as a whole, its probability as the main act of the sentences so far,
# and the piece that is likeliest to have it, with how likely that is.
SENTENCES = record(
    whole=("f4", (MAX_ACTS,)),
    main=("f4", (MAX_ACTS,)),
    joined=("f4", (MAX_ACTS,)),
    likelihood=("f4", (MAX_ACTS,)),
    likeliest=("i4", (MAX_ACTS,)),
)


@kernel
def _has_inner_mark(alphabet: Array, text: Array) -> bool:
    """A quick look that spares most messages the search for cuts."""
    marks = 0
    for at in range(len(text) - 1):
        marks += (look_up(alphabet, text[at])[1] == MARK) | (text[at] == _NEWLINE)
    return marks > 0


@kernel
def _next_cut(alphabet: Array, text: Array, start: int) -> tuple[int, int, bool]:
    """Where the piece from `start` ends, where the next begins, and whether only a comma parts them.

    A comma counts only near the start, where it may close a courtesy such as "ok," or "您好，".
    """
    letters, ended, by_comma, end = 0, False, False, start
    for at in range(start, len(text)):
        character, kind = look_up(alphabet, text[at])
        if kind <= DIGIT or kind == IDEOGRAPH:
            # The stop in "3.5" or "a.com?x" has no space after it, and neither has a Chinese one.
            if ended and (end < at or kind == IDEOGRAPH or text[at - 1] > 127):
                return _cut_before(alphabet, text, at, by_comma)
            letters, ended, by_comma = letters + (2 if kind == IDEOGRAPH else 1), False, False
        elif letters and (
            character in _STOPS or character in (_NEWLINE, _TILDE) or (character == _DOT and letters > 2)
        ):
            ended, by_comma = True, False
        elif character == _COMMA and start == 0 and 0 < letters <= _MAX_COURTESY_CHARS and not ended:
            ended = by_comma = True
        if kind != SPACE and not (ended and end < at):
            end = at + 1
    return len(text), len(text), False


@kernel
def _cut_before(alphabet: Array, text: Array, letter: int, by_comma: bool) -> tuple[int, int, bool]:
    """Cut at the last space before a sentence's first letter, so that it keeps its opening quote or bracket."""
    begin = letter
    while begin and look_up(alphabet, text[begin - 1])[1] != SPACE and _opens(alphabet, text[begin - 1]):
        begin -= 1
    end = begin
    while look_up(alphabet, text[end - 1])[1] == SPACE:
        end -= 1
    return end, begin, by_comma


_OPENERS = tuple(map(ord, "([{#$¿¡“‘「【《"))


@kernel
def _opens(alphabet: Array, code: int) -> bool:
    return look_up(alphabet, code)[0] in _OPENERS


@kernel
def read_sentences(
    weights: Record, settings: Record, lexicon: Lexicon, words: Words, text: Array, work: Record, pieces: Array
) -> int:
    """Write each sentence's (start, end, act) to `pieces`, and return their number. The trace's acts take them in."""
    if not _has_inner_mark(lexicon.alphabet, text):
        return 0
    trace, sentences, acts = work.trace, work.sentences, settings.act_count
    count = start = scanned = 0
    for act in range(acts):
        sentences.whole[act], sentences.likelihood[act] = trace.acts[act], -1
    while start < len(text):
        end, scanned, by_comma = _next_cut(lexicon.alphabet, text, scanned)
        if end == len(text) and count == 0:
            break
        read(lexicon, words, text[start:end], work.tokens, work.ngrams, trace.topic)
        if work.tokens.is_wordless:  # A handle or a signature goes with its neighbour.
            if count:
                pieces[count - 1, 1], start = end, scanned
            continue
        encode(weights, lexicon, work.ngrams, trace.topic, work.encoding)
        situate(weights, work.encoding.meaning, trace)
        score_acts(weights, settings, trace)
        act = best(trace.acts, acts)
        if by_comma and not settings.is_courtesy[act]:
            continue
        _take_in_sentence(settings, trace.acts, act, count, sentences)
        pieces[count, 0], pieces[count, 1], pieces[count, 2] = start, end, act
        count, start = count + 1, scanned
    weight = settings.sentence_weight if count > 1 else np.float32(0)
    for act in range(acts):
        trace.acts[act] = sentences.whole[act] + weight * (sentences.main[act] - sentences.whole[act])
    return count


@kernel
def _take_in_sentence(settings: Record, chances: Array, likeliest_act: int, piece: int, sentences: Record) -> None:
    """p(main = k) = Σ p(earlier main = i) · p(sentence = j), over the i and j of which k matters more."""
    acts, main, joined = settings.act_count, sentences.main, sentences.joined
    for act in range(acts):
        if chances[act] + (act == likeliest_act) > sentences.likelihood[act]:
            sentences.likelihood[act], sentences.likeliest[act] = chances[act] + (act == likeliest_act), piece
        joined[act] = 0 if piece else chances[act]
    for later in range(acts if piece and settings.sentence_weight else 0):
        for before in range(acts):
            is_main = settings.ranks[later] > settings.ranks[before] or settings.is_asking[later] != 0
            joined[later if is_main else before] += main[before] * chances[later]
    for act in range(acts):
        main[act] = joined[act]


@kernel
def to_segments(settings: Record, main_act: int, sentences: Record, pieces: Array) -> int:
    """Give one piece the main act, join neighbours with one act, and return how many remain; 0 if one covers all."""
    if len(pieces) < 2:
        return 0
    only_courtesies = True
    for at in range(len(pieces) - 1):
        only_courtesies &= settings.is_courtesy[pieces[at, 2]] != 0 and pieces[at, 2] != main_act
    pieces[len(pieces) - 1 if only_courtesies else sentences.likeliest[main_act], 2] = main_act
    return _join_neighbours(pieces, len(pieces))


@kernel
def _join_neighbours(pieces: Array, count: int) -> int:
    last = 0
    for at in range(1, count):
        if pieces[at, 2] != pieces[last, 2]:
            last += 1
            pieces[last, 0], pieces[last, 2] = pieces[at, 0], pieces[at, 2]
        pieces[last, 1] = pieces[at, 1]
    return last + 1 if last else 0
