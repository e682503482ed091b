"""Annotated events as Parquet, in which the annotation's fields are typed columns."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from streamer.codecs.arrow import ANNOTATION_SCHEMA, TIME, annotation_table, time_column
from streamer.core.annotation import Annotation
from streamer.files.write.columns import Columns, as_texts, check_width, filled, in_blocks, own_columns, spooled
from streamer.processing.outcomes import Accepted

_ROW_GROUP_BYTES = 2**24
_FIRST_COLUMNS = ("conversation_id", "speaker", "role", "text")
_TYPES = {
    frozenset([bool]): pa.bool_(),
    frozenset([int]): pa.int64(),
    frozenset([float]): pa.float64(),
    frozenset([int, float]): pa.float64(),
}


class _Block(msgspec.Struct, array_like=True):
    columns: Columns
    times: list[float | None]
    annotations: list[Annotation]


def write_parquet(batches: Iterable[list[Accepted]], file: BinaryIO) -> None:
    kinds: dict[str, set[type]] = {name: set() for name in _FIRST_COLUMNS}

    def with_kinds_noted(block: _Block) -> _Block:
        for name, values in block.columns.items():
            kinds.setdefault(name, set()).update(_kinds(values))
        check_width(kinds)
        return block

    with spooled(map(with_kinds_noted, map(_block, in_blocks(batches))), _Block) as blocks:
        types = {name: _TYPES.get(frozenset(seen - {type(None)}), pa.string()) for name, seen in kinds.items()}
        schema = pa.schema([*types.items(), ("timestamp", TIME), *ANNOTATION_SCHEMA])
        with pq.ParquetWriter(file, schema) as writer:
            for group in _row_groups(blocks, types, schema):
                writer.write_table(group)


def _block(messages: list[Accepted]) -> _Block:
    columns, times = own_columns(messages), [message.event.timestamp for message in messages]
    for row, given in enumerate(columns.pop("timestamp", ())):
        if given is not None and times[row] is None:
            columns.setdefault("timestamp (unreadable)", [None] * len(times))[row] = given
    return _Block(columns, times, [message.annotation for message in messages])


def _kinds(values: list[Any]) -> set[type]:
    """An integer that is too long for a column of them is written as text."""
    kinds = set(map(type, values))
    too_long = int in kinds and any(type(value) is int and value.bit_length() > 63 for value in values)
    return {str} if too_long else kinds


def _row_groups(blocks: Iterable[_Block], types: dict[str, pa.DataType], schema: pa.Schema) -> Iterator[pa.Table]:
    pieces, size = [], 0
    for block in blocks:
        columns = map(_column, filled(block.columns, types, len(block.times)), types.values())
        annotations = annotation_table(block.annotations)
        pieces.append(pa.table([*columns, time_column(block.times), *annotations.columns], schema=schema))
        if (size := size + pieces[-1].nbytes) > _ROW_GROUP_BYTES:
            yield pa.concat_tables(pieces)
            pieces, size = [], 0
    if pieces:
        yield pa.concat_tables(pieces)


def _column(values: list[Any], kind: pa.DataType) -> pa.Array:
    if kind == pa.float64():
        values = [value if value is None else float(value) for value in values]
    return pa.array(as_texts(values) if kind == pa.string() else values, kind)
