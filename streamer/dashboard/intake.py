"""Annotating for the store: events as they are posted, and whole logs."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from streamer.codecs.json import JSON_DECODER, JSON_ENCODER
from streamer.core.decisions import Model
from streamer.core.expiry import Expiry
from streamer.dashboard.chat import Chat
from streamer.dashboard.marks import digest_of
from streamer.dashboard.schemas import Rejected, Skipped
from streamer.dashboard.store import ChatStore
from streamer.mappings.mapping import Mapping
from streamer.models import warm_up
from streamer.processing.outcomes import Accepted, Outcome
from streamer.processing.processor import Processor
from streamer.processing.redaction.annotator import annotator_for

if TYPE_CHECKING:
    from streamer.processing.redaction.redactor import Redactor

_SLICE = 100  # Records between turns of the event loop, so that a long list stalls no page.


class Answer(NamedTuple):
    """`results` are JSON objects, in the records' order."""

    results: list[bytes]
    rejected: int


class Intake:
    def __init__(
        self,
        store: ChatStore,
        model: Model,
        expire_after: float,
        mapping: Mapping | None = None,
        redactor: "Redactor | None" = None,
    ) -> None:
        self.mapping, self.redacts = mapping, redactor is not None
        self._store = store
        annotator = annotator_for(model, redactor)
        self._processor = Processor(annotator, JSON_DECODER, JSON_ENCODER, store.counts, redactor=redactor)
        self._expiry = Expiry(expire_after)
        self._turn = asyncio.Lock()
        store.offer_acts(model.acts)
        store.model = model.name
        store.on_let_go = self._let_go
        warm_up(model)

    async def take(self, records: Sequence[bytes], mapping: Mapping | None) -> Answer:
        results: list[bytes] = []
        async with self._turn:
            rejected_earlier = self._store.counts.rejected
            for start in range(0, len(records), _SLICE):
                if start:
                    await asyncio.sleep(0)
                outcomes = self.add(records[start : start + _SLICE], mapping, time.time())
                results += [self._result(outcome, start) for outcome in outcomes]
            return Answer(results, self._store.counts.rejected - rejected_earlier)

    def add(self, records: Sequence[bytes], mapping: Mapping | None, now: float) -> list[Outcome]:
        outcomes = self._processor.process(records, mapping, self._expiry, now)
        for outcome in outcomes:
            if isinstance(outcome, Accepted):
                self._store.add("live", outcome.event, outcome.annotation, now)
        self._store.make_room()
        return outcomes

    def only_close(self, records: Sequence[bytes], mapping: Mapping | None) -> bool:
        """Whether these add nothing but the ends of chats, which a full store can still take."""
        outcomes = self._processor.read(records, mapping)
        return all(outcome.event.closed for outcome in outcomes if isinstance(outcome, Accepted))

    def _result(self, outcome: Outcome, first_index: int) -> bytes:
        if isinstance(outcome, Accepted):
            return JSON_ENCODER.finish(outcome.body, outcome.annotation)
        kind = Rejected if outcome.is_rejected else Skipped
        return msgspec.json.encode(kind(str(outcome.cause), first_index + outcome.origin))

    def _let_go(self, chat: Chat) -> None:
        if chat.origin == "live":
            self._processor.annotator.forget(chat.id)
            self._expiry.last_active.pop(chat.id, None)


def show_log(store: ChatStore, batches: Iterable[list[Accepted]]) -> None:
    """Put a log's chats among the replayed ones. They end where it does."""
    now = time.time()
    for messages in batches:
        for message in messages:
            store.add("replayed", message.event, message.annotation, now)
        store.make_room()
    for chat in list(store.replayed):
        chat.log_digest = digest_of([(message.speaker, message.text) for message in chat.messages])
        store.end(chat, "log ended", now)
        if store.recall(chat, chat.messages):
            store.refresh(chat)
