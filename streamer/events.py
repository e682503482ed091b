"""What comes in: a chat message, checked and put in one form."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from streamer.errors import InvalidEvent, PrivateNote
from streamer.flags import is_no, is_yes
from streamer.roles import role_from

CUSTOMER, AGENT, BOT, SYSTEM = "customer", "agent", "bot", "system"
ROLES = {role: role for role in (CUSTOMER, AGENT, BOT, SYSTEM)}

MAX_ID_CHARS = 1024  # With the clipped text, this gives a conversation's state its ceiling.
_FIRST_MILLISECONDS = 1e11  # As seconds this is the year 5138; as milliseconds, 1973.
_EPOCH = datetime.fromtimestamp(0, UTC)
_NUMERIC = (int, float, str)
_STRING_FIELDS = ("conversation_id", "text", "speaker", "message_id", "reply_to")

MessageId = str | int


class Event(msgspec.Struct, gc=False):
    """The fields that streamer reads. They are decoded as they came, so that a bad one cannot cost the message.

    After `check_event`: `conversation_id`, `text` and `speaker` are strings, `role` is one of `ROLES` or None,
    `timestamp` is Unix seconds or None, `message_id` and `reply_to` are a `MessageId` or None, `closed` is a bool.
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
    annotation: Any = msgspec.UNSET
    # What marks a private note.
    private: Any = None
    is_private: Any = None
    internal: Any = None
    is_internal: Any = None
    public: Any = True


def event_from(fields: Mapping[str, Any], ignored: Counter[str]) -> Event:
    """The checked event in a decoded object."""
    try:
        event = msgspec.convert(fields, Event)
    except msgspec.ValidationError:
        raise InvalidEvent(f"an event is an object with named fields, not {type(fields).__name__}") from None
    check_event(event, ignored)
    try:
        f"{event.conversation_id}{event.text}{event.speaker}{event.message_id}{event.reply_to}".encode()
    except UnicodeEncodeError:
        for name in _STRING_FIELDS:
            if isinstance(value := getattr(event, name), str):
                setattr(event, name, mend_surrogates(value))
    return event


def mend_surrogates(text: str) -> str:
    """Half an emoji, left by someone's length limit, becomes U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def check_event(event: Event, ignored: Counter[str]) -> Event:
    """Put an event's fields in their one form, in place. Unreadable optional ones are counted in `ignored`."""
    if event.private or event.is_private or event.internal or event.is_internal or event.public is not True:
        _refuse_private_note(event)
    if type(event.conversation_id) is not str or not 0 < len(event.conversation_id) <= MAX_ID_CHARS:
        event.conversation_id = conversation_id_from(event.conversation_id)
    role, speaker = event.role, event.speaker
    if role is not None and (type(role) is not str or role not in ROLES):
        role = event.role = _optional(role_from(role), "role", ignored)
    if speaker is not None and (type(speaker) is not str or len(speaker) > MAX_ID_CHARS):
        speaker = _optional(_id(speaker), "speaker", ignored)
        speaker = event.speaker = None if speaker is None else str(speaker)
    if not speaker and role:
        event.speaker = role
    elif speaker is None:
        raise InvalidEvent(f"nothing says who wrote it: give a speaker, or a role ({', '.join(ROLES)})")
    if event.closed is not False:
        event.closed = _closed(event.closed, role, ignored)
    if type(event.text) is not str:
        event.text = _text(event)
    message_id = event.message_id
    if message_id is not None and (type(message_id) is not str or not 0 < len(message_id) <= MAX_ID_CHARS):
        event.message_id = _optional(_id(message_id), "message_id", ignored)
    if event.reply_to is not None:
        event.reply_to = _optional(_id(event.reply_to), "reply_to", ignored)
    if event.timestamp is not None:
        event.timestamp = unix_seconds(event.timestamp)
        if event.timestamp is None:
            ignored["timestamp"] += 1
    return event


def replies_to_itself(event: Event) -> bool:
    return event.message_id is not None and str(event.reply_to) == str(event.message_id)


def annotated_position(annotation: object, otherwise: int) -> int:
    """The position in an event's earlier annotation, which is the one that its labels refer to."""
    position = annotation.get("position") if isinstance(annotation, dict) else None
    return position if type(position) is int else otherwise


def unix_seconds(value: object) -> float | None:
    """A time given in RFC 3339 (UTC without a zone), or in Unix seconds or milliseconds; None if it is neither."""
    try:
        if type(value) is str and (":" in value or "-" in value):
            value = datetime.fromisoformat(value.upper())
        if isinstance(value, datetime):
            return ((value if value.tzinfo else value.replace(tzinfo=UTC)) - _EPOCH).total_seconds()
        if type(value) is bool or not isinstance(value, _NUMERIC):
            return None
        seconds = float(value)
    except (ValueError, OverflowError):
        return None
    if seconds >= _FIRST_MILLISECONDS:
        seconds /= 1000
    return seconds if 0 <= seconds < _FIRST_MILLISECONDS else None


def _refuse_private_note(event: Event) -> None:
    if any(map(is_yes, (event.private, event.is_private, event.internal, event.is_internal))) or is_no(event.public):
        raise PrivateNote("it is marked as a private note")


def _optional(value: object, field: str, ignored: Counter[str]) -> Any:
    if value is None:
        ignored[field] += 1
    return value


def _id(value: object) -> MessageId | None:
    if isinstance(value, str):
        return str(value) if 0 < len(value) <= MAX_ID_CHARS else None
    if type(value) is int:
        return value if value.bit_length() < 64 else _id(str(value))  # MessagePack state holds 64 bits.
    return int(value) if type(value) is float and value.is_integer() and abs(value) < 2**53 else None


def conversation_id_from(value: object) -> str:
    if value is None or value == "":
        raise InvalidEvent("conversation_id is missing: give every message the id of its chat")
    if (known := _id(value)) is None:
        raise InvalidEvent(f"conversation_id must be a string or an integer of at most {MAX_ID_CHARS} characters")
    return str(known)


def _closed(value: object, role: str | None, ignored: Counter[str]) -> bool:
    if value is True and role == SYSTEM:
        return True
    if value is not None:
        ignored["closed"] += 1
    return False


def _text(event: Event) -> str:
    if isinstance(event.text, str) or type(event.text) in (int, float):
        return str(event.text)
    if event.text is not None:
        raise InvalidEvent(f"text must be a string, not {type(event.text).__name__}")
    if event.attachments or event.closed:
        return ""
    raise InvalidEvent("text is missing: only a message with attachments, or a closing system event, may lack it")
