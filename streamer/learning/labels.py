"""Labelled conversations, for training and evaluation."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from streamer.core.events import SYSTEM, Event, replies_to_itself
from streamer.processing.outcomes import Accepted

NO_LABELS = 'no message has a label: add "labels": [{"act": "THANKS", "parents": [3]}] to some, or a reply_to'


class Label(msgspec.Struct, omit_defaults=True, gc=False):
    """One labeller's view of one message. None means unlabelled, and `parents` is empty when it stands alone.

    In a conversation where any label has `waits` or `settles`, a message without them does neither. A `partial`
    label is the exception: it speaks for its own message, and leaves the others unlabelled. `weight` is its say in
    training, beside the message's other labels, and `by` names the labeller.
    """

    act: str | None = None
    parents: list[int] | None = None
    waits: bool | None = None
    settles: list[int] | None = None
    weight: Annotated[float, msgspec.Meta(gt=0)] = 1.0
    partial: bool = False
    by: str | None = None


class Example(msgspec.Struct, gc=False):
    """A message without its ids, and labels whose positions are indices into its chat."""

    event: Event
    labels: list[Label]


LabelledChat = list[Example]


def has_waiting_labels(chat: LabelledChat) -> bool:
    """Whether its labels say all that waits in it."""
    labels = (label for example in chat for label in example.labels if not label.partial)
    return any(label.waits is not None or label.settles is not None for label in labels)


def with_corrections(chat: LabelledChat) -> LabelledChat:
    """A chat whose labels say all that waits, with what its partial labels say in place of what the others do."""
    partial = [(at, label) for at, example in enumerate(chat) for label in example.labels if label.partial]
    waits = {at: label.waits for at, label in partial if label.waits is not None}
    settles = {at: label.settles for at, label in partial if label.settles is not None}
    answered = {item for items in settles.values() for item in items}

    def corrected(at: int, label: Label) -> Label:
        others = label.settles and [item for item in label.settles if item not in answered]
        return replace(label, waits=at in answered or waits.get(at, label.waits), settles=settles.get(at, others))

    if not partial:
        return chat
    return [
        Example(one.event, [corrected(at, label) for label in one.labels or [Label()]]) for at, one in enumerate(chat)
    ]


_LABEL_KEYS = frozenset(Label.__struct_fields__)
_LONGEST_KEY_SHOWN = 20


def collect_chats(messages: Iterable[Accepted], ignored: Counter[str]) -> list[LabelledChat]:
    """Group messages from a processor that expires nothing. Labels that cannot be used are counted in `ignored`."""
    chats: defaultdict[str, LabelledChat] = defaultdict(list)
    positions_of_ids: dict[tuple[str, str], int] = {}
    for message in messages:
        event, labels = message.event, []
        chat = chats[event.conversation_id]
        if event.role != SYSTEM:
            labels = _labels(message.fields.get("labels"), chat, ignored)
            if event.reply_to is not None and not replies_to_itself(event):
                parent = positions_of_ids.get((event.conversation_id, str(event.reply_to)))
                if parent is not None and all(label.parents is None for label in labels):
                    labels.append(Label(parents=[parent]))
            if event.message_id is not None:
                positions_of_ids[event.conversation_id, str(event.message_id)] = len(chat)
        event.reply_to = event.message_id = None
        chat.append(Example(event, labels))
    return [with_corrections(chat) if has_waiting_labels(chat) else chat for chat in chats.values()]


def _labels(given: Any, earlier: LabelledChat, ignored: Counter[str]) -> list[Label]:
    def spoken(positions: list[int]) -> list[int]:
        return [at for at in positions if 0 <= at < len(earlier) and earlier[at].event.role != SYSTEM]

    given = [given] if isinstance(given, dict) else given or []
    try:
        labels = msgspec.convert(given, list[Label])
    except msgspec.ValidationError:
        ignored["labels"] += 1
        return []
    for label, fields in zip(labels, given, strict=True):
        for key in sorted(fields.keys() - _LABEL_KEYS):
            ignored[f"label key {key[:_LONGEST_KEY_SHOWN]} (not one of {', '.join(Label.__struct_fields__)})"] += 1
        label.act = (label.act or "").strip() or None
        if label.parents:
            label.parents = spoken(label.parents) or None
            if label.parents is None:
                ignored["parent label (missing or later)"] += 1
        if label.settles:
            items = spoken(label.settles)
            if len(items) < len(label.settles):
                ignored["settles label (missing or later)"] += 1
            label.settles = items
    return labels
