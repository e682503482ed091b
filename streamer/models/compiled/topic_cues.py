"""Cues from the word vectors and the chat's style: how well a message fits each earlier one as its answer."""

from streamer.core.kernels.jit import Array, Record, kernel, signed
from streamer.models.compiled.cues import CONTEXT_CUES, PAIR_CUES, ROLES, cue_rows
from streamer.models.compiled.topics import MAX_CLAUSES, cosine

_STYLES, _FITS, _LEADS = 4 * 3 * 2, 16, 12

_STYLE = cue_rows(_STYLES * ROLES)
_QUESTIONS = cue_rows(3 * (MAX_CLAUSES + 1) * ROLES)
_BEST_FIT = cue_rows((_FITS + 1) * ROLES)
ALL_CONTEXT_CUES = CONTEXT_CUES + 3

_FIT = cue_rows(_FITS * 2 * 2)
_LEAD = cue_rows((_LEADS + 1) * 2 * 2)
_CLAUSE_FIT = cue_rows(_FITS * 3 * 2)
_COVERAGE = cue_rows((_FITS // 2 + 1) * 3 * 3)
_ITEM = cue_rows(3 * 3 * 4 * ROLES)
_STYLED_DISTANCE = cue_rows(_STYLES * 3 * 2)
ALL_PAIR_CUES = PAIR_CUES + 6
CUE_ROWS = cue_rows(0)

_NO_RIVAL = -2.0
_LONGEST_FRAGMENT = 16  # In tokens. At twice this, a chat is wholly in whole messages.


@kernel
def _fit_step(fit: float) -> int:
    """Steps of 0.06, from -0.2."""
    return min(max(signed((fit + 0.2) * (1 / 0.06)), 0), _FITS - 1)


@kernel
def _lead_step(lead: float) -> int:
    """Steps of 0.06 on either side of a tie."""
    return min(max(signed(lead * (1 / 0.06) + _LEADS / 2), 0), _LEADS - 1)


@kernel
def _style(notes: Array, earlier: int, trace: Record) -> int:
    """How long the remembered messages are, how strictly they take turns, and whether any has a handle."""
    length, repeats, has_handle = signed(notes[0].length), 0, notes[0].has_handle
    for at in range(1, earlier + 1):
        length += notes[at].length
        repeats += notes[at].speaker == notes[at - 1].speaker
        has_handle |= notes[at].has_handle
    mean = length / (earlier + 1)
    trace.wholeness = 1 if has_handle else min(max(mean / _LONGEST_FRAGMENT - 1, 0), 1)
    size, burstiness = (mean > 8) + (mean > 14) + (mean > 22), (repeats > 0) + (3 * repeats > earlier)
    return (size * 3 + burstiness) * 2 + has_handle  # type: ignore[no-any-return]


@kernel
def _fit(unit: Array, note: Record) -> tuple[float, float]:
    """Its cosine with each of a note's two asks."""
    first = cosine(unit, note.asks[0])
    return first, cosine(unit, note.asks[1]) if note.asks_several else first


@kernel
def find_topic_cues(notes: Array, earlier: int, trace: Record) -> None:
    """They follow the cues of `cues.py` in the trace. A speaker's own messages are compared as repeats, not answers."""
    message, topic, fits, style = notes[0], trace.topic, trace.fits, _style(notes, earlier, trace)
    items, best_item = 0, _NO_RIVAL
    for at in range(1, earlier + 1):
        fits[at] = max(_fit(topic.asked if notes[at].speaker == message.speaker else topic.answered, notes[at]))
        if notes[at].waiting:
            items, best_item = items + 1, max(best_item, fits[at])
    cues = trace.context_cues[CONTEXT_CUES:]
    cues[0] = _STYLE + style * ROLES + message.role
    cues[1] = _QUESTIONS + (min(topic.ask_count, 2) * (MAX_CLAUSES + 1) + topic.clause_count) * ROLES + message.role
    cues[2] = _BEST_FIT + (_fit_step(best_item) + 1 if items else 0) * ROLES + message.role
    newer_items, clauses = 0, min(max(topic.clause_count, 1), 3) - 1
    for at in range(1, earlier + 1):
        candidate, row = notes[at], trace.pair_cues[at][PAIR_CUES:]
        same, waiting = candidate.speaker == message.speaker, candidate.waiting
        rival = _best_rival(notes, earlier, at, fits)
        one, other = _clause_fits(topic, candidate) if waiting and not same else (fits[at], fits[at])
        coverage = _fit_step(min(one, other)) // 2 + 1 if waiting and candidate.asks_several else 0
        place = (min(newer_items, 2) * 3 + min(items - newer_items - 1, 2)) * 4 if waiting else 0
        row[0] = _FIT + (_fit_step(fits[at]) * 2 + waiting) * 2 + same
        row[1] = _LEAD + ((_lead_step(fits[at] - rival) + 1 if rival > _NO_RIVAL else 0) * 2 + waiting) * 2 + same
        row[2] = _CLAUSE_FIT + (_fit_step(max(one, other)) * 3 + clauses) * 2 + (waiting and not same)
        row[3] = _COVERAGE + (coverage * 3 + min(trace.answer_counts[at], 2)) * 3 + clauses
        row[4] = _ITEM + (place + (1 + min(topic.ask_count, 2) if waiting else 0)) * ROLES + message.role
        row[5] = _STYLED_DISTANCE + (style * 3 + min(at, 3) - 1) * 2 + same
        newer_items += waiting


@kernel
def _best_rival(notes: Array, earlier: int, at: int, fits: Array) -> float:
    """The best fit among the other items if note `at` is one, and otherwise among its speaker's other messages."""
    rival = _NO_RIVAL
    for other in range(1, earlier + 1):
        if other != at and (notes[other].waiting if notes[at].waiting else notes[other].speaker == notes[at].speaker):
            rival = max(rival, fits[other])
    return rival


@kernel
def _clause_fits(topic: Record, item: Record) -> tuple[float, float]:
    """For each of an item's two asks, the best fit of the whole message or any one of its clauses."""
    one, other = _fit(topic.answered, item)
    for clause in range(topic.clause_count if topic.clause_count > 1 else 0):
        first, second = _fit(topic.clauses[clause], item)
        one, other = max(one, first), max(other, second)
    return one, other
