"""From the network's probabilities to decisions that agree with one another."""

import math

import numpy as np

from streamer.core.kernels.columns import ROLE_CODES
from streamer.core.kernels.jit import Array, Record, kernel
from streamer.core.state import NO_PARENT, UNDECIDED
from streamer.models.compiled.network import best

_CUSTOMER = ROLE_CODES["customer"]

# Confidence falls towards chance as the share of known words falls from the first figure to the second.
_FAMILIAR, _FOREIGN = 0.7, 0.3
_TRUST_IN_FOREIGN = 0.25


@kernel
def can_wait(note: Record) -> bool:
    """Only a customer's messages wait, or anyone's when there are no roles."""
    return note.role <= _CUSTOMER  # type: ignore[no-any-return]


@kernel
def adopt(
    settings: Record, trace: Record, notes: Array, earlier: int, decision: Record, settled: Array, confidences: Array
) -> None:
    """Take the likeliest choices, and write them into the notes, where later messages will see them."""
    message = notes[0]
    is_wordless = message.is_wordless and settings.wordless_act >= 0
    act = decision.act = message.act = settings.wordless_act if is_wordless else best(trace.acts, settings.act_count)
    decision.act_confidence = _confidence(trace.acts[act], settings.act_count, message.familiarity)

    _choose_settled(settings, trace, notes, earlier)
    _favour_previous(settings, trace, notes, earlier)
    choice = _agreeing_parent(trace, notes, earlier)
    decision.parent = notes[choice].position if choice else NO_PARENT
    decision.parent_confidence = _confidence(trace.links[choice], earlier + 1, message.familiarity)
    if message.parent == UNDECIDED:
        message.parent = decision.parent

    decision.settled = items = 0
    for at in range(earlier, 0, -1):
        item = notes[at]
        if trace.is_settled[at]:
            item.waiting, settled[decision.settled] = False, item.position
            decision.settled += 1
        elif item.waiting:
            confidences[items] = item.confidence = _rounded(item.confidence * (1 - trace.settles[at]))
            items += 1
    is_only_question = items == 0 and settings.is_asking[act] != 0
    decision.waits = message.waiting = can_wait(message) and (is_only_question or trace.waits > settings.waits_above)
    if message.waiting:
        confidence = settings.least_trust + (settings.most_trust - settings.least_trust) * trace.waits
        confidences[items] = message.confidence = _rounded(confidence)
    decision.items = items + message.waiting


@kernel
def _choose_settled(settings: Record, trace: Record, notes: Array, earlier: int) -> None:
    """A mere greeting, thanks or farewell answers nothing, though with it a customer may withdraw an item."""
    message, highest = notes[0], 0.0
    for at in range(1, earlier + 1):
        may_withdraw = notes[at].speaker == message.speaker or message.role == _CUSTOMER
        if not notes[at].waiting or (settings.answers_nothing[message.act] and not may_withdraw):
            trace.settles[at] = 0
        highest = max(highest, trace.settles[at])
    for at in range(1, earlier + 1):
        item, chance = notes[at], trace.settles[at]
        bar = settings.settles_above if chance == highest else settings.also_settles_above
        if item.asks_several and trace.answer_counts[at]:
            bar = min(bar, settings.completes_above)
        is_worn_out = item.speaker != message.speaker and item.confidence * (1 - chance) < settings.settled_below
        trace.is_settled[at] = chance > bar or (chance > 0 and is_worn_out)


@kernel
def _favour_previous(settings: Record, trace: Record, notes: Array, earlier: int) -> None:
    """People who write whole messages nearly always respond to the last one, unless it is one of several items."""
    items = 0
    for at in range(1, earlier + 1):
        items += notes[at].waiting
    if earlier and trace.wholeness * settings.recency and not (items > 1 and notes[1].waiting):
        gain = trace.links[1] * (math.exp(trace.wholeness * settings.recency) - 1)
        trace.links[1] += gain
        for at in range(earlier + 1):
            trace.links[at] /= 1 + gain


@kernel
def _agreeing_parent(trace: Record, notes: Array, earlier: int) -> int:
    """A reply that settles one item does not respond to another: whichever is the likelier to be both, is both."""
    choice, given, rival = best(trace.links, earlier + 1), notes[0].parent, 0
    for at in range(1, earlier + 1):
        if trace.is_settled[at] and (rival == 0 or trace.links[at] > trace.links[rival]):
            rival = at
    parent = choice if given == UNDECIDED else 0
    for at in range(1, earlier + 1):
        parent = at if notes[at].position == given else parent
    if not (rival and parent and notes[parent].waiting) or trace.is_settled[parent]:
        return choice
    if given == UNDECIDED and trace.links[rival] * trace.settles[rival] >= trace.links[parent] * trace.settles[parent]:
        return rival
    trace.is_settled[rival], trace.is_settled[parent] = False, True
    return choice


@kernel
def _rounded(probability: float) -> float:
    return np.rint(1000 * probability) / 1000  # type: ignore[no-any-return]


@kernel
def _confidence(probability: float, choices: int, familiarity: float) -> float:
    known = min(max((familiarity - _FOREIGN) / (_FAMILIAR - _FOREIGN), 0.0), 1.0)
    trust = _TRUST_IN_FOREIGN + (1 - _TRUST_IN_FOREIGN) * known
    return _rounded(trust * probability + (1 - trust) / choices)
