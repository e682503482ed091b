"""Labelled conversations, for training and evaluation."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec

from streamer.events import SYSTEM, Event, annotated_position, conversation_id_from, event_from, replies_to_itself
from streamer.state import REMEMBERED_IDS

NO_LABELS = 'no message has a label: add "labels": [{"act": "THANKS", "parents": [3]}] to some, or a reply_to'


class Label(msgspec.Struct, omit_defaults=True, gc=False):
    """One labeller's view of one message. None means unlabelled, and `parents` is empty when it stands alone.

    In a conversation where any label has `waits` or `settles`, a message without them does neither.
    `weight` is its say in training, beside the message's other labels.
    """

    act: str | None = None
    parents: list[int] | None = None
    waits: bool | None = None
    settles: list[int] | None = None
    weight: Annotated[float, msgspec.Meta(gt=0)] = 1.0


class Example(msgspec.Struct, gc=False):
    """A message without its `reply_to`, and labels whose positions are indices into its chat."""

    event: Event
    labels: list[Label]


Chat = list[Example]


def has_waiting_labels(chat: Chat) -> bool:
    return any(label.waits is not None or label.settles is not None for example in chat for label in example.labels)


@dataclass
class _Draft:
    chat: Chat = field(default_factory=list)
    records: int = 0
    index_of_position: dict[int, int] = field(default_factory=dict)
    index_of_id: dict[str, int] = field(default_factory=dict)
    index_of_delivery: dict[tuple[str, str], int] = field(default_factory=dict)


class ChatCollector:
    """Groups decoded records into chats, and makes label positions and `reply_to` ids into indices."""

    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self.ignored: Counter[str] = Counter()
        self._drafts: dict[str, _Draft] = {}

    @property
    def chats(self) -> list[Chat]:
        return [draft.chat for draft in self._drafts.values() if draft.chat]

    def add(self, fields: dict[str, Any]) -> None:
        """Raises `InvalidEvent`. A rejected record still counts as a position, since its labeller saw it."""
        draft = self._drafts.setdefault(conversation_id_from(fields.get("conversation_id")), _Draft())
        position = annotated_position(fields.get("annotation"), draft.records)
        draft.records += 1
        event, index = event_from(fields, self.ignored), len(draft.chat)
        if event.message_id is not None:
            delivery = str(event.message_id), event.text
            if (first := draft.index_of_delivery.get(delivery)) is not None and index - first <= REMEMBERED_IDS:
                draft.index_of_position[position] = first
                self.skipped["redelivery"] += 1
                return
            draft.index_of_delivery[delivery] = index
        labels = [] if event.role == SYSTEM else self._labels(fields.get("labels"), event, draft)
        event.reply_to = None
        draft.chat.append(Example(event, labels))
        if event.role != SYSTEM:
            draft.index_of_position[position] = index
            if event.message_id is not None:
                draft.index_of_id[str(event.message_id)] = index

    def _labels(self, given: object, event: Event, draft: _Draft) -> list[Label]:
        try:
            labels = msgspec.convert([given] if isinstance(given, dict) else given or [], list[Label])
        except msgspec.ValidationError:
            self.ignored["labels"] += 1
            labels = []
        known = draft.index_of_position
        for label in labels:
            label.act = (label.act or "").strip() or None
            if label.parents:
                label.parents = [known[parent] for parent in label.parents if parent in known] or None
                if label.parents is None:
                    self.ignored["parent label (missing or later)"] += 1
            if label.settles:
                label.settles = [known[item] for item in label.settles if item in known]
        is_reply = event.reply_to is not None and not replies_to_itself(event)
        if is_reply and str(event.reply_to) in draft.index_of_id and all(label.parents is None for label in labels):
            labels.append(Label(parents=[draft.index_of_id[str(event.reply_to)]]))
        return labels


def chats_from(records: Iterable[dict[str, Any]]) -> list[Chat]:
    """The chats in records that are known to be valid."""
    collector = ChatCollector()
    for fields in records:
        collector.add(fields)
    return collector.chats
