"""The errors that users see. Each message gives the cause and the remedy, and never chat text."""

from collections.abc import Iterator
from contextlib import contextmanager

REDELIVERY = "redelivery"  # A reason to skip a record.


class StreamerError(Exception):
    """A fault that the user can mend. Commands print it as one line."""


class InvalidEvent(StreamerError, ValueError):
    """One record cannot be annotated; the ones after it still can."""


class OverLimit(InvalidEvent):
    """A record that is too large or too deep to read. `place` has its conversation's id, if one shows."""

    def __init__(self, cause: str, place: dict[str, object]) -> None:
        super().__init__(cause)
        self.place = place


class NotAMessage(InvalidEvent):
    """A record to skip, and to count under this error's text: a private note, a redelivery, a typing event."""


class InvalidModel(StreamerError):
    """A model file is missing, damaged or from a newer release."""


class InvalidState(StreamerError):
    """A conversation's stored state is damaged or from a newer release."""


@contextmanager
def needing_extra(extra: str, user: str) -> Iterator[None]:
    """Put round imports from an optional extra, so that a missing one names its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise StreamerError(f'{user} needs {error.name}: pip install ".[{extra}]"') from None
