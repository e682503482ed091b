"""Several acts in one message: each sentence is tagged by itself, in the whole message's context."""

from streamer.models.compiled.alphabet import DIGIT, IDEOGRAPH, MARK, SPACE, look_up
from streamer.models.compiled.jit import Array, Record, kernel
from streamer.models.compiled.memory import read
from streamer.models.compiled.network import best, encode, score_acts, situate
from streamer.models.compiled.ngrams import Lexicon

_STOPS = tuple(map(ord, "!?。"))
_DOT, _COMMA, _NEWLINE, _TILDE = map(ord, ".,\n~")
_MAX_COURTESY_CHARS = 10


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
def find_segments(
    weights: Record, settings: Record, lexicon: Lexicon, text: Array, main_act: int, work: Record, pieces: Array
) -> int:
    """Write (start, end, act) to `pieces` and return their number, or 0 if one act covers the text.

    The main act is always among them, and neighbours with one act are joined. This overwrites the trace's acts.
    """
    if not _has_inner_mark(lexicon.alphabet, text):
        return 0
    count = start = scanned = likeliest = 0
    likelihood, only_courtesies = -1.0, True
    trace = work.trace
    while start < len(text):
        end, scanned, by_comma = _next_cut(lexicon.alphabet, text, scanned)
        if end == len(text) and only_courtesies:  # Then this piece must hold the main act.
            pieces[count, 0], pieces[count, 1], pieces[count, 2] = start, end, main_act
            return _join_neighbours(pieces, count + 1)
        read(lexicon, text[start:end], work.tokens, work.ngrams)
        encode(weights, lexicon, work.ngrams, work.encoding)
        situate(weights, work.encoding.meaning, trace)
        score_acts(weights, settings, trace)
        act = best(trace.acts, settings.act_count)
        if by_comma and not settings.is_courtesy[act]:
            continue
        if trace.acts[main_act] + (act == main_act) > likelihood:
            likeliest, likelihood = count, trace.acts[main_act] + (act == main_act)
        pieces[count, 0], pieces[count, 1], pieces[count, 2] = start, end, act
        count, start = count + 1, scanned
        only_courtesies &= settings.is_courtesy[act] and act != main_act
    if count:
        pieces[likeliest, 2] = main_act
    return _join_neighbours(pieces, count)


@kernel
def _join_neighbours(pieces: Array, count: int) -> int:
    last = 0
    for at in range(1, count):
        if pieces[at, 2] != pieces[last, 2]:
            last += 1
            pieces[last, 0], pieces[last, 2] = pieces[at, 0], pieces[at, 2]
        pieces[last, 1] = pieces[at, 1]
    return last + 1 if last else 0
