"""Labelled chats as the arrays that training kernels read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from streamer.core.events import SYSTEM, Event
from streamer.core.kernels.jit import Array
from streamer.core.state import NO_PARENT
from streamer.learning.labels import Example, LabelledChat, has_waiting_labels
from streamer.models.compiled.fitting.arrivals import to_arrays
from streamer.models.compiled.fitting.kernels.learning import EXCERPT, MAX_EXCERPT
from streamer.models.compiled.fitting.kernels.losses import MAX_VOTES, NEVER, TARGET, UNLABELLED

_LABELLED_RUN = 128  # Long chats are cut into runs of this many messages, each after a window of unlabelled context.
_BURST = 5


class Dataset(NamedTuple):
    excerpts: Array
    arrivals: Array
    codes: Array
    targets: Array


def build_dataset(chats: Sequence[LabelledChat], acts: Sequence[str], window: int) -> Dataset:
    assert window + _LABELLED_RUN <= MAX_EXCERPT
    codes_of_acts = {act: code for code, act in enumerate(acts)}
    arrivals: list[tuple[int, Event]] = []
    targets: list[tuple[Any, ...]] = []
    bounds = []
    unlabelled = (*_votes({}), *_votes({}), UNLABELLED, UNLABELLED)
    for chat in chats:
        settled_at = _settlements(chat)
        for context, run in _runs(chat, window):
            first = len(arrivals)
            for position in (*context, *run):
                event = chat[position].event
                if event.role != SYSTEM:
                    arrivals.append((position, event))
                    labelled = position in run
                    targets.append(
                        _target(chat[position], position, codes_of_acts, settled_at) if labelled else unlabelled
                    )
            bounds.append((first, len(arrivals)))
    records, codes = to_arrays(arrivals)
    code_starts = np.concatenate(([0], np.cumsum(records["name_length"] + records["text_length"])))
    excerpts = np.array([(first, end, code_starts[first]) for first, end in bounds], EXCERPT)
    return Dataset(excerpts, records, codes, np.array(targets, TARGET))


def _runs(chat: LabelledChat, window: int) -> Iterator[tuple[range, range]]:
    for start in range(0, len(chat), _LABELLED_RUN):
        run = range(start, min(start + _LABELLED_RUN, len(chat)))
        if any(chat[position].labels for position in run):
            yield range(max(start - window, 0), start), run


def _settlements(chat: LabelledChat) -> dict[int, int] | None:
    """For each message that waits, where it is settled. None if the chat has no such labels.

    A partial label that marks an item does not say that no later message settles it.
    """
    if not has_waiting_labels(chat):
        return None
    labels = [(position, label) for position, example in enumerate(chat) for label in example.labels]
    items = {position: UNLABELLED if label.partial else NEVER for position, label in labels if label.waits}
    return items | {item: position for position, label in reversed(labels) for item in label.settles or ()}


def _target(
    example: Example, position: int, codes: dict[str, int], settled_at: dict[int, int] | None
) -> tuple[Any, ...]:
    acts: dict[int, float] = {}
    parents: dict[int, float] = {}
    for label in example.labels:
        if label.act:
            acts[codes[label.act]] = acts.get(codes[label.act], 0) + label.weight
        if label.parents is not None:
            for parent in label.parents or (NO_PARENT,):
                parents[parent] = parents.get(parent, 0) + label.weight / (len(label.parents) or 1)
    if settled_at is None:
        return *_votes(acts), *_votes(parents), UNLABELLED, UNLABELLED
    return *_votes(acts), *_votes(parents), _due(position, settled_at), position in settled_at


def _due(position: int, settled_at: dict[int, int]) -> int:
    """Where a message is settled. One that the model may wrongly take for an item goes with the item beside it.

    With none beside it, the first reply that may do so should clear it away.
    """
    if position in settled_at:
        return settled_at[position]
    beside = (item for item in range(position, max(position - _BURST, -1), -1) if settled_at.get(item, 0) > position)
    following = (item for item in range(position + 1, position + _BURST) if item in settled_at)
    item = next(beside, None)
    item = next(following, None) if item is None else item
    return position if item is None else settled_at[item]


def _votes(counts: dict[int, float]) -> tuple[list[int], list[float]]:
    """The commonest choices and their shares, padded to MAX_VOTES."""
    choices, shares, mass = [0] * MAX_VOTES, [0.0] * MAX_VOTES, sum(counts.values())
    for at, (choice, count) in enumerate(
        counts.items() if len(counts) <= MAX_VOTES else Counter(counts).most_common(MAX_VOTES)
    ):
        choices[at], shares[at] = choice, count / mass
    return choices, shares
