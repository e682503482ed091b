"""What is remembered of one conversation. It has a fixed ceiling, and does not depend on the model."""

from typing import TypeVar

import msgspec

from streamer.errors import InvalidState
from streamer.events import MessageId

STATE_VERSION = 1
MAX_WAITING = 8
REMEMBERED_IDS = 32
CLIP_CHARS = 300

# In place of a parent's position.
NO_PARENT = -1
UNDECIDED = -2

Entry = TypeVar("Entry")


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

    def trim(self, window: int) -> None:
        self.messages[:-window] = [message for message in self.messages[:-window] if message.waiting]

    def settle(self, settled: int, waits: bool, window: int) -> list[int]:
        """Update what waits after the latest message, and return what it settled: `open[n]` for each bit n."""
        answers: list[int] = []
        still_open: list[int] = []
        latest = self.messages[-1]
        for bit, position in enumerate(self.open):
            (answers if settled >> bit & 1 else still_open).append(position)
        if waits:
            latest.waiting = True
            still_open.append(latest.position)
        self.open = still_open[-MAX_WAITING:]
        if answers or len(still_open) > MAX_WAITING:
            for message in self.messages:
                if message.waiting and message.position not in self.open:
                    message.waiting = False
            if len(self.messages) > window:
                self.trim(window)
        return answers

    def close(self) -> None:
        """The chat has ended: nothing waits, and its text is let go. Counts and ids stay, for late arrivals."""
        self.messages, self.open = [], []


def clip(text: str) -> str:
    """A long text's start and end, which say the most about what it does."""
    return f"{text[: CLIP_CHARS // 2]} {text[1 - CLIP_CHARS // 2 :]}" if len(text) > CLIP_CHARS else text


def keep_latest(entries: dict[int, Entry], key: int, value: Entry) -> None:
    entries.pop(key, None)
    entries[key] = value
    if len(entries) > REMEMBERED_IDS:
        del entries[next(iter(entries))]


class _Versioned(msgspec.Struct):
    version: int


pack = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Conversation).decode
_decode_version = msgspec.msgpack.Decoder(_Versioned).decode


def check_version(packed: bytes) -> None:
    try:
        version = _decode_version(packed).version
    except msgspec.DecodeError as error:
        raise InvalidState(f"this is not a conversation's state ({error})") from None
    if version != STATE_VERSION:
        raise InvalidState(f"the state has format {version} and this release reads {STATE_VERSION}: upgrade streamer")


def unpack(packed: bytes) -> Conversation:
    try:
        return _decode(packed)
    except msgspec.DecodeError as error:
        raise InvalidState(f"a conversation's state is damaged ({error})") from None
