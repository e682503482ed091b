"""Annotations as typed Arrow columns, for Parquet files and data frames."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count

import msgspec
import pyarrow as pa

from streamer.core.annotation import Annotation, by_field

TIME = pa.timestamp("us", "UTC")
ANNOTATION_SCHEMA = pa.schema(
    {
        "position": pa.int64(),
        "turn": pa.int64(),
        "thread": pa.int64(),
        "act": pa.string(),
        "act_confidence": pa.float64(),
        "parent": pa.int64(),
        "parent_id": pa.string(),  # Ids may be integers in one chat and strings in the next.
        "parent_confidence": pa.float64(),
        "parent_source": pa.string(),
        "model": pa.string(),
        "segments": pa.list_(pa.struct({"start": pa.int64(), "end": pa.int64(), "act": pa.string()})),
        "answers": pa.list_(pa.int64()),
        "open": pa.list_(pa.int64()),
        "open_confidence": pa.list_(pa.float64()),
        "waiting_since": TIME,
    }
)


def annotation_table(annotations: Sequence[Annotation | None]) -> pa.Table:
    """A row for each annotation, and a row of nulls for each None."""
    columns = by_field(list(filter(None, annotations)))
    columns["parent_id"] = [given if given is None else str(given) for given in columns["parent_id"]]
    columns["segments"] = msgspec.to_builtins(columns["segments"])
    columns["waiting_since"] = time_column(columns["waiting_since"])
    table = pa.Table.from_pydict(columns, ANNOTATION_SCHEMA)
    if len(table) == len(annotations):
        return table
    rows = count()
    return table.take(pa.array([next(rows) if annotation else None for annotation in annotations], pa.int64()))


def time_column(seconds: Sequence[float | None]) -> pa.Array:
    return pa.array([time and datetime.fromtimestamp(time, UTC) for time in seconds], TIME)
