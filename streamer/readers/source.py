"""One open file or pipe, as blocks of UTF-8, with all that its reader needs to know."""

import codecs
import gzip
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import cast

from streamer.errors import StreamerError
from streamer.events import mend_surrogates
from streamer.readers.positions import Positions
from streamer.readers.settings import Settings
from streamer.tally import Tally

STANDARD_INPUT = "-"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
ENCODING_REMEDY = "name its encoding, such as --encoding gbk, --encoding utf-16 or --encoding cp1252"

_BLOCK_BYTES = 2**15  # Larger blocks are slower: their objects push the model out of the CPU's cache.


@dataclass
class Source:
    """`blocks` starts with `head`. Made-up ids start with `path`, which is absolute so that no two files share it."""

    name: str
    path: str
    suffix: str
    is_log: bool
    head: bytes
    blocks: Iterator[bytes]
    settings: Settings
    tally: Tally
    positions: Positions

    def text(self) -> str:
        """The whole file, with its line ends as line feeds."""
        data = b"".join(self.blocks)
        try:
            return data.decode().replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise StreamerError(f"{self.name}:{line}: this is not UTF-8: {ENCODING_REMEDY}") from None


@contextmanager
def opened(
    name: str, settings: Settings, tally: Tally, positions: Positions, on_progress: Callable[[int], object]
) -> Iterator[Source]:
    with ExitStack() as stack:
        if is_log := name == STANDARD_INPUT:
            name = path = "standard input"
            raw = cast(BufferedIOBase, sys.stdin.buffer)
        else:
            path, raw = mend_surrogates(str(Path(name).resolve())), stack.enter_context(Path(name).open("rb"))
        suffix = Path(name.lower().removesuffix(".gz")).suffix
        blocks = _blocks(raw, gzip.GzipFile(fileobj=raw) if name.lower().endswith(".gz") else raw, on_progress)
        if settings.encoding and suffix not in WORKBOOK_SUFFIXES and settings.format != "xlsx":
            blocks = _transcoded(blocks, settings.encoding, name)
        head = _head(blocks)
        yield Source(name, path, suffix, is_log, head, chain([head], blocks), settings, tally, positions)


def _blocks(raw: BufferedIOBase, file: BufferedIOBase, on_progress: Callable[[int], object]) -> Iterator[bytes]:
    done = 0
    while block := file.read1(_BLOCK_BYTES):
        yield block
        if raw.seekable():
            on_progress(raw.tell() - done)
            done = raw.tell()


def _transcoded(blocks: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    try:
        yield from (text.encode() for text in codecs.iterdecode(blocks, encoding))
    except UnicodeError:
        raise StreamerError(f"{name} is not {encoding}: {ENCODING_REMEDY}") from None


def _head(blocks: Iterator[bytes]) -> bytes:
    """Enough to tell what the file is, but from a pipe no more than has come with its first line."""
    head, has_content = bytearray(), False
    for block in blocks:
        head += block if head else block.removeprefix(codecs.BOM_UTF8)
        has_content = has_content or bool(head[-len(block) :].strip())
        if has_content and (b"\n" in block or len(head) >= _BLOCK_BYTES):
            break
    return bytes(head)
