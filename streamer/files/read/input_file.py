"""One open file or pipe, as blocks of UTF-8, with all that its reader needs to know."""

import codecs
import gzip
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BufferedIOBase, BytesIO, IncrementalNewlineDecoder
from itertools import chain
from pathlib import Path
from typing import cast

from streamer.codecs.json import MAX_RECORD_BYTES, TOO_LARGE
from streamer.core.errors import StreamerError
from streamer.core.events import mend_surrogates
from streamer.files.read.bundles import Member, is_in_a_series
from streamer.files.read.notices import Notices
from streamer.files.read.settings import Settings
from streamer.processing.counts import Counts

STANDARD_INPUT = "-"
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET_START = b"PAR1"
ENCODING_REMEDY = "name its encoding, such as --encoding gbk, --encoding utf-16 or --encoding cp1252"

_BLOCK_BYTES = 2**15  # Larger blocks are slower: their objects push the model out of the CPU's cache.
LONGEST_STRETCH = 4 * MAX_RECORD_BYTES  # A shorter one is rejected by itself, like any record over the limit.


@dataclass
class InputFile:
    """`blocks` starts with `head`. Made-up ids start with `path`, which is absolute so that no two files share it.

    `file` is where the same bytes can be read in any order, if they can.
    """

    name: str
    path: str
    file: Path | None
    suffix: str
    is_log: bool
    head: bytes
    blocks: Iterator[bytes]
    settings: Settings
    counts: Counts
    notices: Notices
    is_last: bool = False  # No later table or file can continue its conversations.

    @property
    def export(self) -> str:
        """What the files that hold the same conversations have in common."""
        return str(Path(self.path).parent) if is_in_a_series(self.name) else self.path

    def text_blocks(self, as_written: bool = False) -> Iterator[str]:
        """The file as text, with its line ends as line feeds unless `as_written`."""
        decoder, line = IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8")(), not as_written), 1
        try:
            for block in self.blocks:
                yield (text := decoder.decode(block))
                line += text.count("\n")
            yield decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            if error.reason == "unexpected end of data" and line > 1 and error.object[error.start] >= 0xE0:
                raise StreamerError(f"{self.name}:{line}: the file ends in mid-character: copy it again") from None
            raise StreamerError(f"{self.name}:{line}: this is not UTF-8: {ENCODING_REMEDY}") from None

    def whole(self) -> bytearray:
        """All the JSON. A stretch in which no message could start or end is refused before it fills the memory."""
        written, stretch = bytearray(), 0
        for block in self.text_blocks():
            stretch = 0 if '":' in block else stretch + len(block)
            if stretch > LONGEST_STRETCH:
                raise StreamerError(f"{self.name}: {TOO_LARGE}")
            written += block.encode()
        return written


@contextmanager
def opened(name: str, member: Member, settings: Settings, counts: Counts, notices: Notices) -> Iterator[InputFile]:
    with ExitStack() as stack:
        is_log, is_packed = name == STANDARD_INPUT, name.lower().endswith(".gz")
        path = mend_surrogates(str(Path(name).resolve()))
        if is_log:
            name = path = "standard input"
            raw = cast(BufferedIOBase, sys.stdin.buffer)
        elif member.is_dir():
            raw = BytesIO(PARQUET_START)
        else:
            raw = cast(BufferedIOBase, stack.enter_context(member.open("rb")))
        file = member if isinstance(member, Path) and raw.seekable() and not (is_log or is_packed) else None
        suffix = Path(name.lower().removesuffix(".gz")).suffix
        blocks = _blocks(raw, gzip.GzipFile(fileobj=raw) if is_packed else raw, notices.progress)
        if settings.encoding:
            blocks = _transcoded(blocks, settings.encoding, name)
        head = _head(blocks, name)
        yield InputFile(name, path, file, suffix, is_log, head, chain([head], blocks), settings, counts, notices)


def _blocks(raw: BufferedIOBase, file: BufferedIOBase, on_progress: Callable[[int], object]) -> Iterator[bytes]:
    done = 0
    while block := file.read1(_BLOCK_BYTES):
        yield block
        if raw.seekable():
            on_progress(raw.tell() - done)
            done = raw.tell()


def _transcoded(blocks: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    """A workbook or Parquet among the files says its own encoding."""
    blocks = chain([first := next(blocks, b"")], blocks)
    if first.startswith((*WORKBOOK_STARTS, PARQUET_START)):
        yield from blocks
        return
    try:
        yield from (text.encode() for text in codecs.iterdecode(blocks, encoding))
    except UnicodeError:
        raise StreamerError(f"{name} is not {encoding}: {ENCODING_REMEDY}") from None


def _head(blocks: Iterator[bytes], name: str) -> bytes:
    """Enough to tell what the file is, but from a pipe no more than has come with its first line."""
    head, has_content = bytearray(), False
    for block in blocks:
        head += block if head else block.removeprefix(codecs.BOM_UTF8)
        has_content = has_content or bool(head[-len(block) :].strip())
        if has_content and (b"\n" in block or len(head) >= _BLOCK_BYTES):
            break
        if len(head) > MAX_RECORD_BYTES:
            raise StreamerError(f"{name} starts with over {MAX_RECORD_BYTES:,} bytes of blank space: remove that")
    return bytes(head)
