"""JSON Lines: a log, in arrival order."""

import codecs
from collections.abc import Iterable, Iterator

from streamer.codecs.json import MAX_RECORD_BYTES
from streamer.files.read.chunk import Chunk
from streamer.files.read.lines import lines_by_block


def read_json_lines(blocks: Iterable[bytes], source: str) -> Iterator[Chunk]:
    """A chunk for each block, so that a pipe is answered line by line and a file in bulk."""
    first_line = 1
    for lines in lines_by_block(blocks, b"\n"):
        yield _chunk(source, first_line, lines)
        first_line += len(lines)


def _chunk(source: str, first_line: int, lines: list[bytes]) -> Chunk:
    lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
    if all(map(bytes.strip, lines)):
        return Chunk(source, range(first_line, first_line + len(lines)), lines)
    numbers = [number for number, line in enumerate(lines, first_line) if line.strip() or len(line) > MAX_RECORD_BYTES]
    return Chunk(source, numbers, [lines[number - first_line] for number in numbers])
