from collections.abc import Iterable
from typing import BinaryIO

from streamer.codec import encode_annotated
from streamer.pipeline import Batch


def write_json_lines(batches: Iterable[Batch], file: BinaryIO) -> None:
    for _, records, annotations in batches:
        pairs = zip(records, annotations, strict=True)
        lines = [encode_annotated(record, annotation) for record, annotation in pairs if annotation]
        file.write(b"\n".join([*lines, b""]))
        file.flush()
