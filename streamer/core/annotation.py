"""What goes out: the annotation added to each event."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, Literal, final

import msgspec

from streamer.core.events import MessageId


class Segment(msgspec.Struct, gc=False):
    """A stretch of the text with one act. `start` and `end` count code points, and `end` is exclusive."""

    start: int
    end: int
    act: str


class Annotation(msgspec.Struct, gc=False):
    """What a message does, which earlier one it responds to, and which of the customer's items still wait."""

    position: int
    turn: int
    thread: int
    act: str | None
    act_confidence: float | None
    parent: int | None
    parent_id: MessageId | None
    parent_confidence: float | None
    parent_source: Literal["model", "platform"]
    model: str
    segments: list[Segment]
    answers: list[int]
    open: list[int]
    open_confidence: list[float] = []
    waiting_since: float | None = None


@final
class Redelivery(msgspec.Struct, gc=False):
    """In place of an annotation: the event had one before, at this position if that is still known."""

    position: int | None


def by_field(annotations: Sequence[Annotation]) -> dict[str, list[Any]]:
    return {name: list(map(attrgetter(name), annotations)) for name in Annotation.__struct_fields__}
