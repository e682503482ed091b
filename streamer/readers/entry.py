from typing import Any

import msgspec


class Entry(msgspec.Struct, gc=False):
    """A row or record in our form, on its way to a chunk. One with a `skip` or a `fault` only holds its place."""

    line: int
    fields: dict[str, Any]
    skip: str | None = None
    fault: str | None = None
    time: float | None = None
    sequence: float | None = None
    position: int = 0  # The number by which labels refer to it.

    @property
    def conversation(self) -> str:
        return str(self.fields.get("conversation_id"))
