"""The bodies that msgspec reads and writes, and their OpenAPI, which FastAPI cannot make by itself."""

from typing import Any, Literal

import msgspec

from streamer.core.annotation import Annotation
from streamer.dashboard.views import State, Transcript


class ChatEvent(msgspec.Struct):
    """A chat message. It needs a speaker or a role, and text unless it has attachments or closes the chat."""

    conversation_id: str | int
    text: str | None = None
    speaker: str | int | None = None
    role: Literal["customer", "agent", "bot", "system"] | None = None
    message_id: str | int | None = None
    timestamp: str | float | None = None
    reply_to: str | int | None = None
    attachments: list[Any] | None = None
    closed: bool = False


class AnnotatedEvent(ChatEvent, kw_only=True):
    """The event with every field as it came, and its annotation."""

    annotation: Annotation


class Skipped(msgspec.Struct):
    """A record that is not a new message, and why."""

    skipped: str
    index: int


class Rejected(msgspec.Struct):
    """A record that cannot be read, and why. The others were still annotated."""

    rejected: str
    index: int


_TEMPLATE = "#/components/schemas/{name}"
_TYPES = (ChatEvent, AnnotatedEvent, Skipped, Rejected, State, Transcript)

COMPONENTS = msgspec.json.schema_components(_TYPES, ref_template=_TEMPLATE)[1]


def json_content(*types: type, or_list: bool = False) -> dict[str, Any]:
    """A body that is one of these types or, with `or_list`, an array of them."""
    choices: list[dict[str, Any]] = [{"$ref": _TEMPLATE.format(name=kind.__name__)} for kind in types]
    if or_list:
        choices = [*choices, {"type": "array", "items": {"anyOf": choices}}]
    return {"content": {"application/json": {"schema": {"anyOf": choices} if choices[1:] else choices[0]}}}
