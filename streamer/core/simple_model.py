"""Serving a model that is no more than a function of the remembered messages."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from streamer.core.acts import ACTS, STATEMENT
from streamer.core.chunk import Chunk
from streamer.core.decisions import Decision, Model, Wait, no_wait
from streamer.core.errors import InvalidModel
from streamer.core.kernels.columns import DECISION, MAX_ITEMS, Columns, Desk
from streamer.core.kernels.jit import Array, entry_point
from streamer.core.kernels.shelf import messages_in
from streamer.core.kernels.steps import advance, take_in
from streamer.core.state import DEFAULT_WINDOW, NO_PARENT, UNDECIDED, Message
from streamer.core.waiting import settles_by_rule, waits_by_rule

_LONGEST_WINDOW = 10_000


class Decider(Protocol):
    """It may also have a `name`, its `acts` and a `window`."""

    def decide(self, history: Sequence[Message], message: Message) -> Decision:
        """`history` is the last `window` messages and older ones that still wait, oldest first."""


class SimpleModel:
    def __init__(self, decider: Decider) -> None:
        self.decider = decider
        self.name: str = getattr(decider, "name", type(decider).__name__)
        self.acts: Sequence[str] = getattr(decider, "acts", ACTS)
        self.window: int = getattr(decider, "window", DEFAULT_WINDOW)
        if not 1 <= self.window <= _LONGEST_WINDOW:
            raise InvalidModel(f"model {self.name} must have a window of 1 to {_LONGEST_WINDOW:,} messages")

    def tagger(self, desk: Desk) -> "_Tagger":
        return _Tagger(self, desk)


class _Tagger:
    def __init__(self, model: SimpleModel, desk: Desk) -> None:
        self._model, self._desk, self._decided = model, desk, _room_for_a_decision()

    def tag(self, chunk: Chunk, ahead: bool) -> Wait:
        desk, pieces = self._desk, list[tuple[int, int, int]]()
        arrays = tuple(chunk.columns), tuple(desk), *self._decided
        while _go_on(*arrays, True):
            records = desk.messages[: 1 + desk.conversation["messages"][0]].tobytes()
            (*history, message), items, confidences = messages_in(records, chunk.given, chunk.acts.names)
            decision = self._model.decider.decide(tuple(history), message)
            if not decision.act or decision.parent not in (None, *(earlier.position for earlier in history)):
                raise InvalidModel(f"model {self._model.name} must give an act, and a parent from the history or None")
            self._write(decision, chunk.acts[decision.act], message, items, confidences)
            pieces += [(segment.start, segment.end, chunk.acts[segment.act]) for segment in decision.segments or ()]
        if pieces:
            chunk.columns = chunk.columns._replace(pieces=np.array(pieces))
        return no_wait

    def _write(
        self, decision: Decision, act: int, message: Message, items: list[Message], confidences: list[float]
    ) -> None:
        """Put a decision where the kernel reads it, with what it leaves open filled in by the rules."""
        parent = NO_PARENT if decision.parent is None else decision.parent
        waits = waits_by_rule(decision.act, message.role) if decision.waits is None else bool(decision.waits)
        if decision.settles is None:
            link = parent if message.parent == UNDECIDED else message.parent
            linked = (item for item in items if item.position == link)
            settled = [item.position for item in linked if settles_by_rule(decision.act, message.speaker, item.speaker)]
        else:
            settled = [item.position for item in items if item.position in decision.settles]
        left = [sure for item, sure in zip(items, confidences, strict=True) if item.position not in settled]
        left += [decision.act_confidence] * waits
        if decision.open_confidence is not None:
            if len(decision.open_confidence) != len(left):
                raise InvalidModel(f"model {self._model.name} must give one open_confidence for each item left waiting")
            left = decision.open_confidence
        record, all_settled, all_left = self._decided
        counts = len(settled), len(left), len(decision.segments or ())
        record[0] = decision.act_confidence, decision.parent_confidence, parent, act, waits, *counts
        all_settled[: len(settled)], all_left[: len(left)] = settled, left


class _PositionsOnly:
    name, acts, window = "positions", (STATEMENT,), 1

    def tagger(self, desk: Desk) -> "_Unread":
        return _Unread(desk)


class _Unread(NamedTuple):
    """Takes every message for a statement that stands alone."""

    desk: Desk

    def tag(self, chunk: Chunk, ahead: bool) -> Wait:
        decision, settled, confidences = _room_for_a_decision()
        decision["parent"] = NO_PARENT
        _go_on(tuple(chunk.columns), tuple(self.desk), decision, settled, confidences, False)
        return no_wait


POSITIONS_ONLY: Model = _PositionsOnly()  # For runs that need each message's place, and no model's opinion of it.


def _room_for_a_decision() -> tuple[Array, Array, Array]:
    return np.zeros(1, DECISION), np.zeros(MAX_ITEMS, np.int64), np.zeros(MAX_ITEMS)


@entry_point
def _go_on(
    column_arrays: Any, desk_arrays: Any, decision: Array, settled: Array, confidences: Array, singly: bool
) -> bool:
    """Give the decision to the message on the desk, and fetch the next; unless `singly`, give it to all of them."""
    columns, desk = Columns(*column_arrays), Desk(*desk_arrays)
    while True:
        if columns.progress[0].ends:
            take_in(columns, desk, decision[0], settled, confidences)
        if not advance(columns, desk):
            return False
        if singly:
            return True
