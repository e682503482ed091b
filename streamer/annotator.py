"""Events in, annotations out. No I/O, no clock and no globals: files, Kafka and HTTP all come through here."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Literal

import msgspec
from xxhash import xxh3_64_intdigest

from streamer import state
from streamer.annotation import Annotation, Segment
from streamer.errors import InvalidEvent, PrivateNote
from streamer.events import SYSTEM, Event, event_from, replies_to_itself
from streamer.models import load_model
from streamer.models.interface import Arrival, Model, Piece
from streamer.state import CLIP_CHARS, NO_PARENT, UNDECIDED, Address, Conversation, Message, clip, keep_latest

_CHUNK = 512  # Events per call to the model: enough to hide the call, and few enough to stay in the CPU's cache.


class _Active(msgspec.Struct, gc=False):
    """A conversation in unpacked form, and the slot where the model caches its view of it."""

    conversation: Conversation
    slot: int


class _Admitted(Arrival, gc=False):
    """A message that has its place in the conversation and awaits the model's decision."""

    conversation: Conversation
    event: Event
    turn: int
    address: Address | None
    replied_to: Address | None


class Annotator:
    """Annotates each message from itself and the earlier ones of its conversation.

    >>> annotator = Annotator()
    >>> _ = annotator.annotate({"conversation_id": 1, "role": "agent", "text": "Shall I cancel it?"})
    >>> reply = annotator.annotate({"conversation_id": 1, "role": "customer", "text": "ok"})["annotation"]
    >>> reply["act"], reply["parent"]
    ('YES_ANSWER', 0)

    `model` is a model file's path, or the name of a bundled one. `skipped` counts events by reason, and
    `ignored` counts unreadable optional fields by name. Conversations are kept until `forget` is called.
    """

    def __init__(self, model: Model | str | os.PathLike[str] = "default") -> None:
        self.model = load_model(model) if isinstance(model, (str, os.PathLike)) else model
        self.skipped: Counter[str] = Counter()
        self.ignored: Counter[str] = Counter()
        self._tagger = self.model.tagger()
        self._active: dict[str, _Active] = {}
        self._packed: dict[str, bytes] = {}
        self._lock = threading.Lock()

    def annotate(self, event: Mapping[str, Any]) -> dict[str, Any] | None:
        """A copy of the event with its `annotation`, or None for a redelivery or a note. Raises `InvalidEvent`."""
        try:
            return _annotated(event, self.annotate_events([event_from(event, self.ignored)])[0])
        except PrivateNote as note:
            self.skipped[note.reason] += 1
            return None

    def annotate_batch(
        self, events: Iterable[Mapping[str, Any]], on_reject: Callable[[int, InvalidEvent], object] | None = None
    ) -> list[dict[str, Any] | None]:
        """One result for each event, as `annotate` gives it.

        An invalid event raises `InvalidEvent` before any is annotated. With `on_reject`, that is called with
        the event's index and the error, its result is None, and the rest are annotated.
        """
        given = list(events)
        checked: dict[int, Event] = {}
        for index, fields in enumerate(given):
            try:
                checked[index] = event_from(fields, self.ignored)
            except PrivateNote as note:
                self.skipped[note.reason] += 1
            except InvalidEvent as error:
                if on_reject is None:
                    raise InvalidEvent(f"events[{index}]: {error}. None of the batch was annotated") from None
                on_reject(index, error)
        annotations = dict(zip(checked, self.annotate_events(list(checked.values())), strict=True))
        return [_annotated(fields, annotations.get(index)) for index, fields in enumerate(given)]

    def annotate_events(self, events: Sequence[Event]) -> list[Annotation | None]:
        """The annotation of each checked event, or None for a redelivery."""
        annotations: list[Annotation | None] = []
        with self._lock:
            for start in range(0, len(events), _CHUNK):
                chunk = events[start : start + _CHUNK]
                if self._tagger.free_slots < 2 * len(chunk):  # An event may open a conversation and close it.
                    self._pack_all()
                self._decide(self._admit(chunk), annotations)
        return annotations

    def snapshot(self, conversation_id: str) -> bytes | None:
        """A conversation's state as MessagePack, or None if it is unknown. Any model can go on from it."""
        with self._lock:
            active = self._active.get(conversation_id)
            return state.pack(active.conversation) if active else self._packed.get(conversation_id)

    def restore(self, conversation_id: str, snapshot: bytes) -> None:
        """Take up a conversation from its `snapshot`. Raises `InvalidState`."""
        state.check_version(snapshot)
        with self._lock:
            self._active.pop(conversation_id, None)
            self._packed[conversation_id] = snapshot

    def forget(self, conversation_id: str) -> None:
        """Drop a conversation. If it returns, it starts again from position 0."""
        with self._lock:
            self._active.pop(conversation_id, None)
            self._packed.pop(conversation_id, None)

    @property
    def live_conversations(self) -> int:
        return len(self._active) + len(self._packed)

    def _activate(self, conversation_id: str) -> _Active:
        if packed := self._packed.get(conversation_id):
            conversation = state.unpack(packed)
            conversation.trim(self.model.window)
            del self._packed[conversation_id]
        else:
            conversation = Conversation()
        active = self._active[conversation_id] = _Active(conversation, self._tagger.open(conversation.messages))
        return active

    def _pack_all(self) -> None:
        for conversation_id, active in self._active.items():
            self._packed[conversation_id] = state.pack(active.conversation)
        self._active.clear()
        self._tagger.clear()

    def _admit(self, events: Sequence[Event]) -> list[_Admitted | None]:
        """Give each event all that needs no model: its position, its turn and the platform's link."""
        admitted: list[_Admitted | None] = []
        for event in events:
            active = self._active.get(event.conversation_id) or self._activate(event.conversation_id)
            conversation, text = active.conversation, event.text
            position, parent = conversation.length, UNDECIDED
            address = replied_to = None
            if event.reply_to is not None:
                if not replies_to_itself(event):
                    replied_to = conversation.addresses.get(xxh3_64_intdigest(str(event.reply_to).encode()))
                parent = replied_to.position if replied_to else NO_PARENT
            if event.message_id is not None:
                id_hash = xxh3_64_intdigest(str(event.message_id).encode())
                delivery = xxh3_64_intdigest(text.encode(), id_hash)
                if delivery in conversation.deliveries:
                    self.skipped["redelivery"] += 1
                    admitted.append(None)
                    continue
                keep_latest(conversation.deliveries, delivery, None)
                if event.role != SYSTEM:
                    keep_latest(conversation.addresses, id_hash, address := Address(position))
            conversation.length = position + 1
            if event.speaker != conversation.speaker:
                conversation.speaker = event.speaker
                conversation.turn += 1
            if event.closed:
                active.slot = self._tagger.open([])
            clipped = text if len(text) <= CLIP_CHARS else clip(text)
            message = Message(position, event.speaker, event.role, clipped, event.timestamp, event.message_id, parent)
            admitted.append(
                _Admitted(active.slot, message, text, conversation, event, conversation.turn, address, replied_to)
            )
        return admitted

    def _decide(self, admitted: list[_Admitted | None], annotations: list[Annotation | None]) -> None:
        """Ask the model about the admitted messages, remember what it says, and append their annotations."""
        acts, window, name = self.model.acts, self.model.window, self.model.name
        decisions, pieces = self._tagger.tag([item for item in admitted if item and item.message.role != SYSTEM])
        source: Literal["model", "platform"]
        for item in admitted:
            if item is None:
                annotations.append(None)
                continue
            message, conversation = item.message, item.conversation
            if message.role == SYSTEM:
                annotations.append(self._annotate_notice(item))
                continue
            act_index, act_confidence, parent, parent_confidence, waits, settled, piece_count = next(decisions)
            act = message.act = acts[act_index]
            messages, thread, parent_id, source = conversation.messages, message.position, None, "model"
            if message.parent == UNDECIDED:
                message.parent = parent
                for earlier in reversed(messages) if parent != NO_PARENT else ():
                    if earlier.position == parent:
                        parent_id, thread = earlier.id, earlier.thread
                        break
            else:
                parent, parent_confidence, source = message.parent, 1.0, "platform"
                parent_id = None if replies_to_itself(item.event) else item.event.reply_to
                thread = item.replied_to.thread if item.replied_to else thread
            message.thread = thread
            if item.address:
                item.address.thread = thread
            messages.append(message)
            if len(messages) > window and not messages[-window - 1].waiting:
                del messages[-window - 1]
            answers = conversation.settle(settled, waits, window) if settled or waits else []
            segments = _segments(pieces, piece_count, acts) if piece_count else [Segment(0, len(item.text), act)]
            annotations.append(
                Annotation(
                    message.position, item.turn, thread, act, act_confidence,
                    None if parent == NO_PARENT else parent, parent_id, parent_confidence, source,
                    name, segments, answers, conversation.open,
                )
            )  # fmt: skip

    def _annotate_notice(self, item: _Admitted) -> Annotation:
        if item.event.closed:
            item.conversation.close()
        position, waiting = item.message.position, item.conversation.open
        return Annotation(
            position, item.turn, position, None, None, None, None, None, "model", self.model.name, [], [], waiting
        )


def _segments(pieces: Iterator[Piece], count: int, acts: Sequence[str]) -> list[Segment]:
    return [Segment(start, end, acts[act]) for start, end, act in islice(pieces, count)]


def _annotated(fields: Mapping[str, Any], annotation: Annotation | None) -> dict[str, Any] | None:
    return None if annotation is None else {**fields, "annotation": msgspec.to_builtins(annotation)}
