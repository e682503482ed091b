"""All that the annotator asks of a model."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import msgspec

from streamer.state import Message


class Arrival(msgspec.Struct, gc=False):
    """A message to decide on. `message.parent` is UNDECIDED unless the platform gave it; `text` is unclipped."""

    slot: int
    message: Message
    text: str


# The act's index and its probability; the parent's position (or NO_PARENT) and its probability; whether the
# message waits; what it settles, as one bit for each waiting message, oldest first; and its number of pieces,
# which is 0 when one act covers it all. Plain tuples, since one is made for every message.
Decision = tuple[int, float, int, float, bool, int, int]

# A segment's start, its end and its act's index.
Piece = tuple[int, int, int]


class Tagger(Protocol):
    """A model at work for one annotator, with a cache of what it has computed from each conversation.

    The cache may hold only what follows from the remembered messages: the last `window`, and older ones that
    still wait, of which there are at most MAX_WAITING (the oldest gives way). Then a restart changes no answer.
    """

    @property
    def free_slots(self) -> int:
        """How many more conversations the cache can hold; at least 1,024 after `clear`."""

    def open(self, remembered: Sequence[Message]) -> int:
        """A slot for a conversation with this past."""

    def tag(self, arrivals: Sequence[Arrival]) -> tuple[Iterator[Decision], Iterator[Piece]]:
        """Decide on each message in turn, each seeing the decisions before it in its slot."""

    def clear(self) -> None:
        """Free every slot."""


class Model(Protocol):
    @property
    def name(self) -> str:
        """A label and the start of the file's digest, such as default-1a2b3c4d."""

    @property
    def acts(self) -> Sequence[str]: ...

    @property
    def window(self) -> int:
        """How many of the latest messages are candidates for a parent."""

    def tagger(self) -> Tagger: ...
