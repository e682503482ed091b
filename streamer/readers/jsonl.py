"""JSON Lines: a log, in arrival order."""

import codecs
from collections.abc import Iterable, Iterator

from streamer.codec import MAX_RECORD_BYTES
from streamer.readers.chunk import Chunk


def read_json_lines(blocks: Iterable[bytes], source: str) -> Iterator[Chunk]:
    """A chunk for each block, so that a pipe is answered line by line and a file in bulk."""
    first_line, unfinished = 1, bytearray()
    for block in blocks:
        *lines, rest = block.split(b"\n")
        if lines:
            lines[0], unfinished = bytes(unfinished) + lines[0], bytearray()
            yield _chunk(source, first_line, lines)
            first_line += len(lines)
        if len(unfinished) <= MAX_RECORD_BYTES:  # Past this it will be refused, so there is no need to hold more.
            unfinished += rest
    yield _chunk(source, first_line, [bytes(unfinished)])


def _chunk(source: str, first_line: int, lines: list[bytes]) -> Chunk:
    lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
    numbers = [number for number, line in enumerate(lines, first_line) if line and not line.isspace()]
    records = lines if len(numbers) == len(lines) else [lines[number - first_line] for number in numbers]
    return Chunk(source, numbers, records)
