from collections.abc import Sequence
from typing import NamedTuple


class Chunk(NamedTuple):
    """Some of a file's records, each a JSON object in our event form, and the line that each came from."""

    source: str
    lines: Sequence[int]
    records: list[bytes]

    def place(self, index: int) -> str:
        return f"{self.source}:{self.lines[index]}"
