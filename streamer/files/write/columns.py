"""Messages as columns, which is how tables and Parquet are written."""

import tempfile
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar

import msgspec

from streamer.codecs.json import without_annotation
from streamer.core.errors import StreamerError
from streamer.core.events import Fields
from streamer.files import table_form
from streamer.processing.outcomes import Accepted

ANNOTATION_COLUMNS = frozenset(("position", "act", "parent", *table_form.OUTPUT_COLUMNS))

_MAX_COLUMNS = 16_000  # A sheet has a few more, which long texts may need.
_BLOCK_BYTES = 2**16

Columns = dict[str, list[Any]]
Block = TypeVar("Block")


def in_blocks(batches: Iterable[list[Accepted]]) -> Iterator[list[Accepted]]:
    block: list[Accepted] = []
    size = 0
    for message in chain.from_iterable(batches):
        block.append(message)
        if (size := size + len(message.body)) >= _BLOCK_BYTES:
            yield block
            block, size = [], 0
    if block:
        yield block


@contextmanager
def spooled(blocks: Iterable[Block], kind: type[Block]) -> Iterator[Iterator[Block]]:
    """The blocks again, once all have been made, since any event can bring a new field. They wait in a file."""
    with tempfile.TemporaryFile() as spool:
        spool.writelines(msgspec.json.encode(block) + b"\n" for block in blocks)
        spool.seek(0)
        yield map(msgspec.json.Decoder(kind).decode, spool)


def filled(columns: Columns, names: Iterable[str], rows: int) -> list[list[Any]]:
    """The columns of these names, with empty cells for those that a block lacks."""
    nothing = [None] * rows
    return [columns.get(name, nothing) for name in names]


def own_columns(messages: list[Accepted]) -> Columns:
    """The messages' fields, under names that the annotation's columns do not have."""
    records = [without_annotation(message.fields) for message in messages]
    if not ANNOTATION_COLUMNS.isdisjoint(chain.from_iterable(records)):
        records = list(map(_renamed, records))
    check_width(names := dict.fromkeys(chain.from_iterable(records)))
    return {name: [record.get(name) for record in records] for name in names}


def check_width(columns: Sized) -> None:
    if len(columns) > _MAX_COLUMNS:
        raise StreamerError(f"the events have over {_MAX_COLUMNS:,} different fields: write .jsonl instead")


def as_texts(values: Iterable[object]) -> list[str | None]:
    """Numbers too, since a spreadsheet would round a long id."""
    return [
        value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode() for value in values
    ]


def _renamed(fields: Fields) -> Fields:
    return {f"{name} (field)" if name in ANNOTATION_COLUMNS else name: value for name, value in fields.items()}
