"""What comes in: a chat message, checked and put in one form."""

from collections.abc import Mapping
from typing import Any

import msgspec

from streamer.core.errors import InvalidEvent
from streamer.core.roles import role_from
from streamer.core.times import unix_seconds

CUSTOMER, AGENT, BOT, SYSTEM = "customer", "agent", "bot", "system"
ROLES = {role: role for role in (CUSTOMER, AGENT, BOT, SYSTEM)}

MAX_ID_CHARS = 1024  # With the clipped text, this gives a conversation's state its ceiling.

Fields = dict[str, Any]
MessageId = str | int


class Event(msgspec.Struct, gc=False):
    """The fields that streamer reads. They are taken as they came, so that a bad one cannot cost the message.

    From `event_from`: `conversation_id`, `text` and `speaker` are strings, `role` is one of `ROLES` or None,
    `timestamp` is Unix seconds or None, `message_id` and `reply_to` are a `MessageId` or None, `closed` is a bool,
    and `unreadable` names the optional fields that were given and had to be ignored.
    """

    conversation_id: Any = None
    text: Any = None
    speaker: Any = None
    role: Any = None
    message_id: Any = None
    timestamp: Any = None
    reply_to: Any = None
    closed: Any = False
    attachments: Any = None
    unreadable: Any = ()


_EVENTS = list[Event]


def event_from(fields: Mapping[str, Any]) -> Event:
    """The checked event in a decoded object. Raises `InvalidEvent`."""
    try:
        event = msgspec.convert(fields, Event)
    except msgspec.ValidationError:
        raise InvalidEvent("an event's fields must be named by strings") from None
    return _checked(event)


def events_from(records: list[Fields]) -> list[Event | None]:
    """As `event_from` for each, with None where that would raise."""
    try:
        events: list[Any] = msgspec.convert(records, _EVENTS)
    except msgspec.ValidationError:
        return [None] * len(records)
    for at, event in enumerate(events):
        try:
            _checked(event)
        except InvalidEvent:
            events[at] = None
    return events


def _checked(event: Event) -> Event:
    event.unreadable = ()
    if type(event.conversation_id) is not str or not 0 < len(event.conversation_id) <= MAX_ID_CHARS:
        event.conversation_id = conversation_id_from(event.conversation_id)
    role, speaker = event.role, event.speaker
    if role is not None and (type(role) is not str or role not in ROLES):
        role = _replace(event, "role", role_from(role))
    if speaker is not None and (type(speaker) is not str or len(speaker) > MAX_ID_CHARS):
        speaker = _replace(event, "speaker", None if (name := _id(speaker)) is None else str(name))
    if not speaker and role:
        event.speaker = role
    elif speaker is None:
        raise InvalidEvent(f"nothing says who wrote it: give a speaker, or a role ({', '.join(ROLES)})")
    if event.closed is not False:
        event.closed = bool(_replace(event, "closed", (event.closed is True and role == SYSTEM) or None))
    if type(event.text) is not str:
        event.text = _text(event)
    message_id = event.message_id
    if message_id is not None and (type(message_id) is not str or not 0 < len(message_id) <= MAX_ID_CHARS):
        _replace(event, "message_id", _id(message_id))
    if event.reply_to is not None:
        _replace(event, "reply_to", _id(event.reply_to))
    if event.timestamp is not None:
        if seconds := unix_seconds(event.timestamp):
            event.timestamp = seconds
        else:
            _replace(event, "timestamp", None)
    return event


def mend_surrogates(text: str) -> str:
    """Half an emoji, left by someone's length limit, becomes U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def replies_to_itself(event: Event) -> bool:
    return event.message_id is not None and str(event.reply_to) == str(event.message_id)


def conversation_id_from(value: object) -> str:
    if _is_missing(value) or value == "":
        raise InvalidEvent("conversation_id is missing: give every message the id of its chat")
    if (known := _id(value)) is None:
        raise InvalidEvent(f"conversation_id must be a string or an integer of at most {MAX_ID_CHARS} characters")
    return str(known)


def _is_missing(value: object) -> bool:
    """NaN is how a table says null."""
    return value is None or (isinstance(value, float) and value != value)


def _replace(event: Event, field: str, read: Any) -> Any:
    """Give an optional field the value that was `read` from it, which is None if none could be."""
    if read is None and not _is_missing(getattr(event, field)):
        event.unreadable += (field,)
    setattr(event, field, read)
    return read


def _id(value: object) -> MessageId | None:
    if isinstance(value, str):
        return str(value) if 0 < len(value) <= MAX_ID_CHARS else None
    if type(value) is int:
        return value if value.bit_length() < 64 else _id(str(value))  # MessagePack state holds 64 bits.
    return int(value) if type(value) is float and value.is_integer() and abs(value) < 2**53 else None


def _text(event: Event) -> str:
    if _is_missing(event.text):
        if event.closed or (not _is_missing(event.attachments) and event.attachments):
            return ""
        raise InvalidEvent("text is missing: only a message with attachments, or a closing system event, may lack it")
    if isinstance(event.text, str) or type(event.text) in (int, float):
        return str(event.text)
    raise InvalidEvent(f"text must be a string, not {type(event.text).__name__}")
