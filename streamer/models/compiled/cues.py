"""Discrete facts about a message's place in its conversation. Each value of each fact has a learned vector.

Facts that matter together share one cue, as the digits of one number. Acts and parents here are predicted ones.
Time gaps are left out: they did not help on real chats.
"""

import numpy as np

from streamer.core.kernels.columns import SYSTEM_CODE
from streamer.core.kernels.jit import Array, Record, kernel, signed
from streamer.core.state import NO_PARENT
from streamer.models.compiled.memory import contains, overlap

MAX_ACTS = 127
NO_ACT = MAX_ACTS  # No such message, or an act that only another model knows.
ROLES = SYSTEM_CODE  # The last role, which no model sees.

_ACTS, _STEPS = MAX_ACTS + 1, 16
_sizes: list[int] = []


def cue_rows(count: int) -> int:
    """Where a cue's rows start. Stored models depend on these, so a new cue goes after all the others."""
    _sizes.append(count)
    return sum(_sizes) - count


_PLACE = cue_rows(_STEPS * ROLES)
_RUN = cue_rows(4 * 4 * ROLES)
_LENGTH = cue_rows(_STEPS * 3)
_LAST_ACT = cue_rows(_ACTS * 2)
_SECOND_LAST_ACT = cue_rows(_ACTS * 2)
_OWN_LAST_ACT = cue_rows(_ACTS)
_OTHERS_LAST_ACT = cue_rows(_ACTS)
_ADDRESSING = cue_rows(2 * 2 * _STEPS)
CONTEXT_CUES = len(_sizes)

_DISTANCE = cue_rows(_STEPS * ROLES * 2)
_ACT = cue_rows(_ACTS * 2 * 2)
_REPLIES = cue_rows(3 * 2 * ROLES * 2)
_LATEST_REPLY = cue_rows(_ACTS * 2)
_NEXT_ACT = cue_rows(_ACTS * 2)
_TURNS = cue_rows(6 * 2 * 2 * 2)
_SINCE = cue_rows(4 * 4 * 2)
_ANCESTRY = cue_rows(2 * 2 * 2 * 3 * 2)
_OVERLAP = cue_rows(6 * 5 * 2)
_MENTION = cue_rows(3 * 3 * 2 * 2 * 2 * 2)
PAIR_CUES = len(_sizes) - CONTEXT_CUES

# 0 to 8 exactly, then ever wider steps.
_STEP_OF = np.searchsorted([1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 22, 32, 48, 72], np.arange(73), side="right")


@kernel
def _step(count: int) -> int:
    return signed(_STEP_OF[min(count, len(_STEP_OF) - 1)])


@kernel
def latest_by(notes: Array, earlier: int, same_speaker: bool) -> int:
    """The latest note by this message's speaker, or by anyone else; 0 if there is none."""
    for at in range(1, earlier + 1):
        if (notes[at].speaker == notes[0].speaker) == same_speaker:
            return at
    return 0


@kernel
def _act_and_side(notes: Array, earlier: int, at: int) -> int:
    return notes[at].act * 2 + (notes[at].speaker == notes[0].speaker) if 0 < at <= earlier else NO_ACT * 2


@kernel
def find_context_cues(notes: Array, earlier: int, cues: Array) -> None:
    message = notes[0]
    own, others = latest_by(notes, earlier, True), latest_by(notes, earlier, False)
    waiting, addresses, addressed = 0, False, False
    for at in range(1, earlier + 1):
        waiting += notes[at].waiting
        addresses |= _addresses(message, notes[at])
        addressed |= _addresses(notes[at], message)
    run = others - 1 if others else earlier
    strangeness = (message.familiarity < 1) + (message.familiarity < 0.6)
    cues[0] = _PLACE + _step(message.position) * ROLES + message.role
    cues[1] = _RUN + (min(run, 3) * 4 + min(waiting, 3)) * ROLES + message.role
    cues[2] = _LENGTH + _step(message.length) * 3 + strangeness
    cues[3] = _LAST_ACT + _act_and_side(notes, earlier, 1)
    cues[4] = _SECOND_LAST_ACT + _act_and_side(notes, earlier, 2)
    cues[5] = _OWN_LAST_ACT + (notes[own].act if own else NO_ACT)
    cues[6] = _OTHERS_LAST_ACT + (notes[others].act if others else NO_ACT)
    cues[7] = _ADDRESSING + (addresses * 2 + addressed) * _STEPS + _step(own)


@kernel
def find_pair_cues(notes: Array, earlier: int, window: int, cues: Array, answer_counts: Array) -> None:
    """`cues[at]` describes note `at` as the parent of note 0, and `answer_counts[at]` counts others' replies to it."""
    message = notes[0]
    own = latest_by(notes, earlier, True)
    own_parent = notes[own].parent if own else NO_PARENT
    partner = _parent_of(notes, earlier, own) if own else 0
    turns = own_since = 0
    for at in range(1, earlier + 1):
        candidate, following = notes[at], notes[at - 1]
        same = candidate.speaker == message.speaker
        ends_turn = candidate.speaker != following.speaker
        starts_turn = at == earlier or candidate.speaker != notes[at + 1].speaker
        turns += ends_turn
        answered, continued, latest_reply, theirs_since = _sequel(notes, at)
        is_last_parent, is_own_parent = notes[1].parent == candidate.position, own_parent == candidate.position
        shared_words = min(overlap(message.words, candidate.words), 4)
        shared_words = 5 if message.whole_text == candidate.whole_text else shared_words
        shared_phrases = min(overlap(message.phrases, candidate.phrases), 4)
        ancestry = ((is_last_parent * 2 + is_own_parent) * 2 + (own == 1)) * 3 + _target(notes, earlier, at)
        mentions = _mention(message, candidate) * 3 + _mention(candidate, message)
        mentions = (mentions * 2 + (message.first_word == candidate.first_word)) * 2 + (theirs_since == 0)
        is_partner = (own > 0) & (_addresses(notes[own], candidate) | (candidate.speaker == notes[partner].speaker))
        row = cues[at]
        row[0] = _DISTANCE + ((_step(at) if at <= window else 0) * ROLES + message.role) * 2 + same
        answer_counts[at] = answered
        row[1] = _ACT + (candidate.act * 2 + candidate.waiting) * 2 + same
        row[2] = _REPLIES + ((min(answered, 2) * 2 + (continued > 0)) * ROLES + candidate.role) * 2 + same
        row[3] = _LATEST_REPLY + _act_and_side(notes, earlier, latest_reply)
        row[4] = _NEXT_ACT + _act_and_side(notes, earlier, at - 1)
        row[5] = _TURNS + ((min(turns, 5) * 2 + starts_turn) * 2 + ends_turn) * 2 + same
        row[6] = _SINCE + (min(own_since, 3) * 4 + min(theirs_since, 3)) * 2 + same
        row[7] = _ANCESTRY + ancestry * 2 + same
        row[8] = _OVERLAP + (shared_words * 5 + shared_phrases) * 2 + same
        row[9] = _MENTION + (mentions * 2 + is_partner) * 2 + same
        own_since += same


@kernel
def _sequel(notes: Array, at: int) -> tuple[int, int, int, int]:
    """Since note `at`: replies to it by others and by its own speaker, the latest reply, and its speaker's messages."""
    answered = continued = latest_reply = spoken = 0
    for later in range(at - 1, 0, -1):
        is_reply, same = notes[later].parent == notes[at].position, notes[later].speaker == notes[at].speaker
        answered += is_reply & (not same)
        continued += is_reply & same
        latest_reply = later if is_reply else latest_reply
        spoken += same
    return answered, continued, latest_reply, spoken


@kernel
def _target(notes: Array, earlier: int, at: int) -> int:
    """Whether note `at` stands alone (0), responds to the present speaker (1), or to someone else (2)."""
    if notes[at].parent == NO_PARENT:
        return 0
    parent = _parent_of(notes, earlier, at)
    return 1 if parent and notes[parent].speaker == notes[0].speaker else 2


@kernel
def _parent_of(notes: Array, earlier: int, at: int) -> int:
    """The note that note `at` responds to, or 0 if none is remembered."""
    for before in range(at + 1, earlier + 1):
        if notes[before].position == notes[at].parent:
            return before
    return 0


@kernel
def _addresses(note: Record, other: Record) -> bool:
    return bool((other.name != 0) & (note.first_word == other.name))


@kernel
def _mention(note: Record, other: Record) -> int:
    """Whether `note` starts with the name of the other's speaker (2), or holds it anywhere (1)."""
    if other.name == 0:
        return 0
    return 2 if _addresses(note, other) else int(contains(note.words, other.name) | contains(note.phrases, other.name))
