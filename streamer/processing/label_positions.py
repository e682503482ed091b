"""Labels name messages by position. When records are skipped, rejected or sorted, they must name the same messages.

In a file, a record's position is that of its earlier annotation, and otherwise its number among its conversation's
records. A reader that sorts says how far it has moved each record, as the `shift` of an annotation.
"""

from bisect import bisect_right, insort
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from streamer.core.errors import InvalidEvent
from streamer.core.events import Fields, conversation_id_from
from streamer.processing.outcomes import Accepted, Dropped, Outcome

NOWHERE = -1  # For a message that is skipped, missing or later. Training counts a link to it as unlabelled.

_POSITION_KEYS = ("parents", "settles")
_first = itemgetter(0)


@dataclass
class _Moves:
    """`runs` has [position in the file, position now, length], in the file's order. `lost` records have no position."""

    runs: list[list[int]] | None = None
    lost: int = 0
    unplaced: list[tuple[int, Dropped]] = field(default_factory=list)


class LabelPositions:
    """It keeps nothing of a conversation in which no message has moved."""

    def __init__(self) -> None:
        self._moves: dict[str, _Moves] = {}
        self._has_seen_labels = False

    def renumber(self, outcomes: list[Outcome]) -> list[Accepted]:
        """Give annotated messages' labels their present positions, and return the messages that have changed."""
        changed = []
        for outcome in outcomes:
            fields = outcome.fields
            if type(outcome) is Dropped:
                self._note_dropped(outcome)
                continue
            if "labels" in fields:
                self._has_seen_labels = True
            if "annotation" in fields or outcome.event.conversation_id in self._moves:
                labels = self._renumbered(outcome)
                if labels != fields.get("labels"):
                    outcome.fields = fields | {"labels": labels}
                    changed.append(outcome)
        return changed

    def restart(self, conversation_id: str, length: int) -> None:
        """The conversation has expired. If it returns, its positions start again but its records' numbers go on."""
        moves = self._moves.pop(conversation_id, None)
        if self._has_seen_labels:
            self._moves[conversation_id] = _Moves([], length + (moves.lost if moves else 0))

    def _note_dropped(self, dropped: Dropped) -> None:
        try:
            moves = self._moves.setdefault(conversation_id_from(dropped.fields.get("conversation_id")), _Moves())
        except InvalidEvent:
            return
        if dropped.repeats is not None:  # Its number is known only once the next message has its position.
            moves.unplaced.append((moves.lost, dropped))
        moves.lost += 1

    def _renumbered(self, message: Accepted) -> Any:
        name, position, labels = (
            message.event.conversation_id,
            message.annotation.position,
            message.fields.get("labels"),
        )
        moves = self._moves.get(name) or _Moves()
        in_file = _position_in_file(message.fields, position + moves.lost)
        if in_file == position and name not in self._moves:
            return labels
        self._moves[name] = moves
        runs = moves.runs = [[0, 0, position]] * (position > 0) if moves.runs is None else moves.runs
        for lost, copy in moves.unplaced:
            if _find(runs, at := _position_in_file(copy.fields, position + lost)) == NOWHERE:
                _add(runs, at, copy.repeats or 0)
        moves.unplaced.clear()
        if _find(runs, in_file) != NOWHERE:  # An annotated file in which the conversation started again.
            runs.clear()
        moved = [_moved(label, runs) for label in labels] if isinstance(labels, list) else _moved(labels, runs)
        _add(runs, in_file, position)
        return moved


def _position_in_file(fields: Fields, number: int) -> int:
    annotation = fields.get("annotation")
    position, shift = (annotation.get(key) if isinstance(annotation, dict) else None for key in ("position", "shift"))
    return position if type(position) is int else number + shift if type(shift) is int else number


def _find(runs: list[list[int]], in_file: int) -> int:
    if at := bisect_right(runs, in_file, key=_first):
        start, now, length = runs[at - 1]
        if in_file < start + length:
            return now + in_file - start
    return NOWHERE


def _add(runs: list[list[int]], in_file: int, now: int) -> None:
    if runs and in_file - runs[-1][0] == now - runs[-1][1] == runs[-1][2]:
        runs[-1][2] += 1
    else:
        insort(runs, [in_file, now, 1], key=_first)


def _moved(label: Any, runs: list[list[int]]) -> Any:
    if not isinstance(label, dict):
        return label
    listed = (key for key in _POSITION_KEYS if isinstance(label.get(key), list))
    return label | {key: [_find(runs, old) if type(old) is int else old for old in label[key]] for key in listed}
