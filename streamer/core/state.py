"""What is remembered of one conversation. It has a fixed ceiling, and does not depend on the model."""

import msgspec

from streamer.core.events import MessageId

STATE_VERSION = 1
MAX_WAITING = 8
REMEMBERED_IDS = 32
CLIP_CHARS = 300
DEFAULT_WINDOW = 8

# In place of a parent's position.
NO_PARENT = -1
UNDECIDED = -2


class Message(msgspec.Struct, array_like=True, gc=False):
    """A remembered message, with what was decided about it. System messages are not remembered."""

    position: int
    speaker: str
    role: str | None
    text: str
    time: float | None
    id: MessageId | None
    parent: int = UNDECIDED
    thread: int = 0
    act: str = ""
    waiting: bool = False


class Address(msgspec.Struct, array_like=True, gc=False):
    """Where a `reply_to` leads."""

    position: int
    thread: int = 0


class Conversation(msgspec.Struct, gc=False):
    """`messages` holds the model's window and, before it, older messages that still wait. Ids are kept as hashes."""

    version: int = STATE_VERSION
    length: int = 0
    turn: int = -1
    speaker: str | None = None
    messages: list[Message] = []
    open: list[int] = []
    deliveries: dict[int, None] = {}
    addresses: dict[int, Address] = {}
    open_confidence: list[float] = []
    waiting_since: float | None = None


def most_messages(window: int) -> int:
    """How many can be remembered, with the one that is being decided."""
    return 1 + window + MAX_WAITING


def clip(text: str) -> str:
    """A long text's start and end, which say the most about what it does."""
    return f"{text[: CLIP_CHARS // 2]} {text[1 - CLIP_CHARS // 2 :]}" if len(text) > CLIP_CHARS else text
