"""Files to chunks of records in our event form. Every command that reads chats comes through `read_files`."""

import gzip
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from streamer.errors import StreamerError
from streamer.readers.chunk import Chunk
from streamer.readers.jsonl import read_json_lines

__all__ = ["Chunk", "read_files"]

STANDARD_INPUT = "-"


def read_files(names: Sequence[str], on_progress: Callable[[int], object]) -> Iterator[Chunk]:
    """The files' records, in argument order. `on_progress` is told how many more bytes have been read."""
    for name in names:
        try:
            with ExitStack() as stack:
                if name == STANDARD_INPUT:
                    yield from read_json_lines(cast(BufferedIOBase, sys.stdin.buffer), "standard input")
                    continue
                raw = stack.enter_context(Path(name).open("rb"))
                done = 0
                for chunk in read_json_lines(gzip.GzipFile(fileobj=raw) if name.endswith(".gz") else raw, name):
                    yield chunk
                    if raw.seekable():
                        on_progress(raw.tell() - done)
                        done = raw.tell()
        except (OSError, EOFError, zlib.error) as error:
            raise StreamerError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
