"""From a reader's chunks to annotated events, or to labelled chats."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from streamer.annotation import Annotation
from streamer.annotator import Annotator
from streamer.codec import decode_event, decode_fields
from streamer.errors import InvalidEvent
from streamer.events import Event
from streamer.expiry import Expiry
from streamer.labels import Chat, ChatCollector
from streamer.readers import Chunk
from streamer.tally import Tally


class Batch(NamedTuple):
    """Side by side: each event, its JSON record, and its annotation, which is None for a redelivery."""

    events: list[Event]
    records: list[bytes]
    annotations: list[Annotation | None]


def decode_chunk(chunk: Chunk, tally: Tally) -> tuple[list[Event], list[bytes]]:
    events, records, ignored = [], [], tally.ignored
    for index, given in enumerate(chunk.records):
        try:
            event, record = decode_event(given, ignored)
        except InvalidEvent as error:
            tally.reject(chunk.place(index), error)
        else:
            events.append(event)
            records.append(record)
    return events, records


def annotate_chunks(chunks: Iterable[Chunk], annotator: Annotator, expiry: Expiry, tally: Tally) -> Iterator[Batch]:
    for chunk in chunks:
        events, records = decode_chunk(chunk, tally)
        annotations = annotator.annotate_events(events)
        tally.accepted += len(events) - annotator.skipped.total()
        tally.skipped += annotator.skipped
        annotator.skipped.clear()
        if chunk.is_log:
            expiry.touch({event.conversation_id: event.timestamp for event in events})
            for conversation_id in expiry.sweep():
                annotator.forget(conversation_id)
                tally.expired += 1
        yield Batch(events, records, annotations)


def collect_chats(chunks: Iterable[Chunk], tally: Tally) -> list[Chat]:
    collector = ChatCollector()
    for chunk in chunks:
        for index, record in enumerate(chunk.records):
            try:
                collector.add(decode_fields(record))
            except InvalidEvent as error:
                tally.reject(chunk.place(index), error)
    tally.accepted += sum(map(len, collector.chats))
    tally.skipped += collector.skipped
    tally.ignored += collector.ignored
    return collector.chats
