"""Dialogue acts and reply links for live customer-service chat."""

from typing import TYPE_CHECKING

from streamer.errors import InvalidEvent, StreamerError

if TYPE_CHECKING:
    from streamer.annotator import Annotator

__all__ = ["Annotator", "InvalidEvent", "StreamerError"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `streamer --help` loads nothing heavy.
    if name == "Annotator":
        from streamer.annotator import Annotator

        return Annotator
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
