"""All that the annotator asks of a model. One that needs no cache has only `decide`: see `simple_model`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

import msgspec

from streamer.core.annotation import Segment

if TYPE_CHECKING:
    from streamer.core.chunk import Chunk
    from streamer.core.kernels.columns import Desk


class Decision(msgspec.Struct, gc=False):
    """What a model says of one message. `parent` and `settles` are positions of remembered messages.

    Where `waits` or `settles` is None, it follows from the act and the parent by the rules in `core.waiting`.
    `open_confidence` has a probability for each item that is left waiting, oldest first. Where it is None, an item
    keeps the confidence of the act that opened it. Where `segments` is None, the act covers the whole text.
    """

    act: str
    parent: int | None = None
    act_confidence: float = 1.0
    parent_confidence: float = 1.0
    waits: bool | None = None
    settles: Sequence[int] | None = None
    open_confidence: list[float] | None = None
    segments: list[Segment] | None = None


Wait = Callable[[], object]


def no_wait() -> None:
    """For work that is done already."""


class Tagger(Protocol):
    """A model at work for one annotator.

    It may cache only what follows from the stored `Conversation`, so that a restart changes no answer.
    """

    def tag(self, chunk: "Chunk", ahead: bool) -> Wait:
        """Go through the chunk by `kernels.steps`, and return what waits for that to be done.

        With `ahead`, the caller has other work to do first, so another thread can do this meanwhile.
        """


class Model(Protocol):
    @property
    def name(self) -> str:
        """A label and the start of the file's digest, such as default-1a2b3c4d."""

    @property
    def acts(self) -> Sequence[str]: ...

    @property
    def window(self) -> int:
        """How many of the latest messages are candidates for a parent."""

    def tagger(self, desk: "Desk") -> Tagger: ...
