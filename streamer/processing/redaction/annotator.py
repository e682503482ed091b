"""An annotator that also remembers who has spoken in each conversation, so that their names can be redacted.

That memory is saved, restored and forgotten with the conversation, so every route and restart gives the same output.
"""

from collections.abc import Callable, Collection
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec

from streamer.core import snapshots
from streamer.core.annotator import EventAnnotator
from streamer.core.decisions import Model
from streamer.core.errors import InvalidState
from streamer.core.events import Event, Fields
from streamer.core.state import REMEMBERED_IDS, clip
from streamer.processing.redaction.key import OTHER_KEY

if TYPE_CHECKING:
    from streamer.processing.redaction.redactor import Redactor

MAX_NAME_FORMS = 512  # A speaker has about four.


class _Memory(msgspec.Struct, array_like=True, gc=False):
    """`names` has the form of each hashed name, oldest first.

    `deliveries` has the number of names that were known when each of the latest messages with an id came. A redelivery
    is redacted with those alone, or a name that was learned in between would make it look like a new message.
    """

    key_id: int
    names: dict[int, int] = {}
    deliveries: dict[int, int] = {}


class _Stored(msgspec.Struct):
    redaction: _Memory | None = None


_decode_stored = msgspec.msgpack.Decoder(_Stored).decode
_decode_parts = msgspec.msgpack.Decoder(dict[str, msgspec.Raw]).decode


class RedactingAnnotator(EventAnnotator):
    """Conversations go by their public ids, which `Redactor.conversation_id` gives."""

    def __init__(self, model: Model, redactor: "Redactor") -> None:
        super().__init__(model)
        self.redactor = redactor
        self._memories: dict[str, _Memory] = {}

    def redact(self, fields: Fields, event: Event) -> Fields:
        """Learn the names that a message gives, and return its fields as they may be published."""
        redactor = self.redactor
        memory = self._memories.setdefault(event.conversation_id, _Memory(redactor.key_id))
        names = memory.names
        for name, form in redactor.names_in(fields, event).items():
            names[name] = min(form, names.get(name, form))
        _keep_latest(names, MAX_NAME_FORMS)
        if event.message_id is not None:
            delivery = redactor.hashed(f"{event.message_id} {event.text}")
            known = memory.deliveries[delivery] = memory.deliveries.pop(delivery, len(names))
            _keep_latest(memory.deliveries, REMEMBERED_IDS)
            if known < len(names):
                names = dict(islice(names.items(), known))
        return redactor.fields(fields, event, names)

    def redact_beside(self, conversation_id: str, name: str, value: Any) -> Any:
        """Redact something that travels with a conversation's message, such as a header."""
        memory = self._memories.get(conversation_id)
        return self.redactor.value(value, memory.names if memory else {}, name)

    def snapshot(self, conversation_id: str) -> bytes | None:
        if (snapshot := super().snapshot(conversation_id)) is None:
            return None
        return snapshots.pack(_decode_parts(snapshot) | {"redaction": self._memories.get(conversation_id)})

    def restore(self, conversation_id: str, snapshot: bytes) -> None:
        snapshots.check(snapshot)
        try:
            memory = _decode_stored(snapshot).redaction
        except ValueError as error:
            raise InvalidState(f"the state is damaged ({error}): restore another copy") from None
        if memory is None:
            snapshot, memory = self._redacted_state(snapshot)
        elif memory.key_id != self.redactor.key_id:
            raise InvalidState(OTHER_KEY)
        super().restore(conversation_id, snapshot)
        self._memories[conversation_id] = memory

    def undoing(self, conversation_ids: Collection[str]) -> Callable[[], None]:
        undo_states = super().undoing(conversation_ids)
        memories = {
            name: _Memory(memory.key_id, memory.names.copy(), memory.deliveries.copy())
            for name in conversation_ids
            if (memory := self._memories.get(name))
        }

        def undo() -> None:
            undo_states()
            self._memories |= memories

        return undo

    def forget(self, conversation_id: str) -> int:
        self._memories.pop(conversation_id, None)
        return super().forget(conversation_id)

    def _redacted_state(self, snapshot: bytes) -> tuple[bytes, _Memory]:
        """For a conversation that began without redaction, whose remembered messages would be stored again."""
        redactor, conversation = self.redactor, snapshots.unpack(snapshot)
        memory = _Memory(redactor.key_id)
        for message in conversation.messages:
            memory.names |= redactor.names_in({}, Event(speaker=message.speaker))
        for message in conversation.messages:
            message.speaker, message.text = (
                redactor.pseudonym(message.speaker),
                clip(redactor.text(message.text, memory.names)),
            )
            message.id = message.id and redactor.message_id(message.id)
        conversation.speaker = conversation.speaker and redactor.pseudonym(conversation.speaker)
        return snapshots.pack(conversation), memory


def annotator_for(model: Model, redactor: "Redactor | None") -> EventAnnotator:
    """The annotator to give a `Processor` that has this redactor."""
    return RedactingAnnotator(model, redactor) if redactor else EventAnnotator(model)


def _keep_latest(entries: dict[int, int], count: int) -> None:
    while len(entries) > count:
        del entries[next(iter(entries))]
