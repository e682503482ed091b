"""Cross entropy for each of the model's four decisions. Each function returns its loss and sets its gradient."""

import math

from streamer.core.kernels.jit import Array, Record, kernel, record
from streamer.core.state import NO_PARENT
from streamer.models.compiled.choices import can_wait

MAX_VOTES = 6
UNLABELLED = -1
NEVER = 2**31 - 1

# Votes are weighted, and unused ones weigh 0. `waits` is 1, 0 or UNLABELLED. For a message that waits,
# `settled_at` is the position that settles it, or NEVER.
TARGET = record(
    acts=("i2", (MAX_VOTES,)),
    act_weights=("f4", (MAX_VOTES,)),
    parents=("i4", (MAX_VOTES,)),
    parent_weights=("f4", (MAX_VOTES,)),
    settled_at="i4",
    waits="i1",
)

_FLOOR = 1e-9


@kernel
def _vote(probabilities: Array, d_scores: Array, count: int, choice: int, weight: float) -> float:
    for at in range(count):
        d_scores[at] += weight * probabilities[at]
    d_scores[choice] -= weight
    return -weight * math.log(probabilities[choice] + _FLOOR)


@kernel
def act_loss(target: Record, act_count: int, trace: Record, back: Record) -> float:
    loss = 0.0
    for act in range(act_count):
        back.acts[act] = 0
    for vote in range(MAX_VOTES):
        if target.act_weights[vote]:
            loss += _vote(trace.acts, back.acts, act_count, target.acts[vote], target.act_weights[vote])
    return loss


@kernel
def link_loss(target: Record, notes: Array, earlier: int, trace: Record, back: Record) -> float:
    """A parent that is no longer remembered teaches nothing."""
    loss = 0.0
    for at in range(earlier + 1):
        back.links[at] = 0
    for vote in range(MAX_VOTES):
        for at in range(earlier + 1 if target.parent_weights[vote] else 0):
            if target.parents[vote] == (notes[at].position if at else NO_PARENT):
                loss += _vote(trace.links, back.links, earlier + 1, at, target.parent_weights[vote])
    return loss


@kernel
def _binary(probability: float, truth: bool) -> float:
    return -math.log((probability if truth else 1 - probability) + _FLOOR)


@kernel
def waiting_loss(target: Record, notes: Array, earlier: int, settled_at: Array, trace: Record, back: Record) -> float:
    """An item that the model has failed to settle in time is to be settled now, so that it learns to recover.

    `settled_at` is indexed by position modulo its length.
    """
    loss = back.waits = 0.0
    labelled = target.waits != UNLABELLED
    if labelled and can_wait(notes[0]):
        back.waits = trace.waits - target.waits
        loss += _binary(trace.waits, target.waits == 1)
    for at in range(earlier + 1):
        back.settles[at] = 0
        due = settled_at[notes[at].position % len(settled_at)]
        is_late = due < notes[0].position and can_wait(
            notes[0]
        )  # Making up for a miss is left to the agent's messages.
        if at and labelled and notes[at].waiting and due != UNLABELLED and not is_late:
            back.settles[at] = trace.settles[at] - (due <= notes[0].position)
            loss += _binary(trace.settles[at], due <= notes[0].position)
    return loss
