from collections.abc import Iterable
from typing import BinaryIO

from streamer.codec import encode_annotated
from streamer.pipeline import Batch


def write_json_lines(batches: Iterable[Batch], file: BinaryIO) -> None:
    for _, records, annotations in batches:
        lines = [encode_annotated(*pair) for pair in zip(records, annotations, strict=True) if pair[1]]  # type: ignore[arg-type]
        file.write(b"\n".join([*lines, b""]))
        file.flush()
