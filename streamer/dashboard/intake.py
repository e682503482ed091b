"""Annotating for the board: events as they are posted, and whole logs."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from streamer.annotator import Annotator
from streamer.codec import decode_event, encode_annotated
from streamer.dashboard.board import Board
from streamer.dashboard.chat import Chat
from streamer.errors import InvalidEvent, PrivateNote
from streamer.events import Event
from streamer.expiry import Expiry
from streamer.formats import Mapping
from streamer.models.interface import Model
from streamer.pipeline import Batch

_SLICE = 100  # Records between turns of the event loop, so that a long list stalls no page.


class Skipped(msgspec.Struct):
    """A record that is not a new message, and why."""

    skipped: str
    index: int


class Rejected(msgspec.Struct):
    """A record that cannot be read, and why. The others were still annotated."""

    rejected: str
    index: int


class Outcome(NamedTuple):
    """`results` are JSON objects, in the records' order."""

    results: list[bytes]
    rejected: int


class Intake:
    def __init__(self, board: Board, model: Model, expire_after: float, mapping: Mapping | None = None) -> None:
        self.mapping = mapping
        self._board = board
        self._annotator = Annotator(model)
        self._expiry = Expiry(expire_after)
        self._turn = asyncio.Lock()
        board.offer_acts(model.acts)
        board.on_let_go = self._let_go
        Annotator(model).annotate({"conversation_id": 0, "speaker": "-", "text": "-"})  # Compile before listening.

    async def take(self, records: Sequence[bytes], mapping: Mapping | None) -> Outcome:
        results: list[bytes] = []
        rejected = 0
        async with self._turn:
            for start in range(0, len(records), _SLICE):
                if start:
                    await asyncio.sleep(0)
                read = [
                    (index, item)
                    for index, record in enumerate(records[start : start + _SLICE], start)
                    for item in _read(index, record, mapping, self._board.ignored)
                ]
                annotated = iter(self.add([item for _, item in read if isinstance(item, tuple)], time.time()))
                for index, item in read:
                    rejected += isinstance(item, Rejected)
                    if isinstance(item, tuple):
                        results.append(next(annotated) or msgspec.json.encode(Skipped("redelivery", index)))
                    else:
                        results.append(msgspec.json.encode(item))
        self._board.rejected += rejected
        return Outcome(results, rejected)

    def add(self, decoded: Sequence[tuple[Event, bytes]], now: float) -> list[bytes | None]:
        """Each event's record with its annotation, or None for a redelivery."""
        events = [event for event, _ in decoded]
        annotations = self._annotator.annotate_events(events)
        self._expiry.touch({event.conversation_id: event.timestamp for event in events})
        for event, annotation in zip(events, annotations, strict=True):
            if annotation:
                self._board.add("live", event, annotation, now)
        for conversation_id in self._expiry.sweep():
            self._annotator.forget(conversation_id)
        self._board.make_room()
        pairs = zip(decoded, annotations, strict=True)
        return [encode_annotated(record, annotation) if annotation else None for (_, record), annotation in pairs]

    def _let_go(self, chat: Chat) -> None:
        if chat.source == "live":
            self._annotator.forget(chat.id)
            self._expiry.last_active.pop(chat.id, None)


def only_close(records: Sequence[bytes], mapping: Mapping | None) -> bool:
    """Whether these add nothing but the ends of chats, which a full board can still take."""
    read = (item for record in records for item in _read(0, record, mapping, Counter()))
    return all(item[0].closed for item in read if isinstance(item, tuple))


def _read(
    index: int, record: bytes, mapping: Mapping | None, ignored: Counter[str]
) -> Sequence[tuple[Event, bytes] | Skipped | Rejected]:
    """A vendor's record may hold no message, or several."""
    skipped: Counter[str] = Counter()
    try:
        messages = mapping.convert(record, skipped) if mapping else [record]
    except InvalidEvent as error:
        return [Rejected(str(error), index)]
    read: list[tuple[Event, bytes] | Skipped | Rejected] = [Skipped(reason, index) for reason in skipped.elements()]
    for message in messages:
        try:
            read.append(decode_event(message, ignored))
        except PrivateNote as note:
            read.append(Skipped(note.reason, index))
        except InvalidEvent as error:
            read.append(Rejected(str(error), index))
    return read


def show_log(board: Board, batches: Iterable[Batch]) -> None:
    """Put a log's chats among the replayed ones. They end where it does."""
    now = time.time()
    for events, _, annotations in batches:
        for event, annotation in zip(events, annotations, strict=True):
            if annotation:
                board.add("replayed", event, annotation, now)
        board.make_room()
    for chat in list(board.replayed.active.values()):
        board.end(chat, "log ended", now)
