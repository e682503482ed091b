"""Files to chunks of records in our event form. Every command that reads chats comes through `read_files`."""

import zlib
from collections.abc import Callable, Iterator, Sequence

from streamer.errors import PrivateNote, StreamerError
from streamer.readers.chunk import Chunk
from streamer.readers.kinds import kind_of
from streamer.readers.positions import Positions
from streamer.readers.settings import Settings
from streamer.readers.source import Source, opened
from streamer.tally import Tally

__all__ = ["Chunk", "Settings", "read_files"]

_DEFAULTS = Settings()
_CHECK = "check --format, --map and --encoding"


def read_files(
    names: Sequence[str],
    on_progress: Callable[[int], object] = lambda _: None,
    tally: Tally | None = None,
    settings: Settings = _DEFAULTS,
) -> Iterator[Chunk]:
    """The files' records, in argument order. `on_progress` is told how many more bytes have been read.

    Readers count what they skip and reject in `tally`. So does the caller, before it asks for the next chunk.
    With no tally, a record that a reader rejects is an error.
    """
    tally = tally or Tally(_refuse)
    positions, barren, any_message = Positions(), [], False
    for name in names:
        rejected, messages = tally.rejected, 0
        try:
            with opened(name, settings, tally, positions, on_progress) as source:
                for chunk in _read(source) if source.head.strip() else ():
                    messages += len(chunk.records) + _turned_away(tally)
                    yield chunk
                    messages -= _turned_away(tally)
        except (OSError, EOFError, zlib.error) as error:
            raise StreamerError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
        any_message |= messages > 0
        if messages <= 0 and source.head.strip():
            barren.append((source.name, tally.rejected > rejected))
    if barren and not any_message:
        raise StreamerError(
            f"no message in {', '.join(name for name, _ in barren)} ({tally.summary('read')}): {_CHECK}"
        )
    for name, has_rejects in barren:  # Among good files, one that is not costs the others nothing.
        if not has_rejects:
            tally.reject(name, f"no message in this file: {_CHECK}")


def _turned_away(tally: Tally) -> int:
    return tally.rejected + tally.skipped[PrivateNote.reason]


def _refuse(rejection: str) -> None:
    raise StreamerError(rejection)


def _read(source: Source) -> Iterator[Chunk]:
    """Each reader is imported when a file needs it, since our own JSON Lines should start at once."""
    match kind := kind_of(source):
        case "xlsx":
            from streamer.readers.workbook import read_workbook

            return read_workbook(source)
        case "csv" | "tsv":
            from streamer.readers.delimited import read_delimited

            return read_delimited(source)
        case "whatsapp":
            from streamer.readers.whatsapp import read_whatsapp

            return read_whatsapp(source)
    from streamer.readers.json_records import read_document, read_log

    return read_document(source) if kind == "json" else read_log(source)
