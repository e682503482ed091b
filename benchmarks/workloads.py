"""Inputs of different shapes, made from the service sets, which the model has not seen."""

import json
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from training.public_labels import read_records

Event = dict[str, Any]


def _repeated(corpora: Path, name: str) -> Iterator[Event]:
    records = list(read_records(corpora / f"measure/{name}.jsonl.gz"))
    for copy in count():
        for record in records:
            event = record | {"conversation_id": f"{copy}-{record['conversation_id']}"}
            del event["labels"]
            yield event


def _mixed(corpora: Path) -> Iterator[Event]:
    pairs = zip(_repeated(corpora, "zh-service"), _repeated(corpora, "en-service"), strict=True)
    return (event for pair in pairs for event in pair)


def _long_english(corpora: Path) -> Iterator[Event]:
    sentences = _repeated(corpora, "en-service")
    for event in _repeated(corpora, "en-service"):
        yield event | {"text": " ".join(sentence["text"] for sentence in islice(sentences, 10))}


def _with_ids_and_times(corpora: Path) -> Iterator[Event]:
    for number, event in enumerate(_mixed(corpora)):
        yield event | {
            "message_id": f"m{number:015}",
            "timestamp": f"2026-03-01T10:{number // 60 % 60:02}:{number % 60:02}Z",
        }


# Each workload's events, and how many of them make its large input.
WORKLOADS: dict[str, tuple[Callable[[Path], Iterator[Event]], int]] = {
    "Chinese service chats": (lambda corpora: _repeated(corpora, "zh-service"), 400_000),
    "English service chats": (lambda corpora: _repeated(corpora, "en-service"), 400_000),
    "Both, with ids and times": (_with_ids_and_times, 400_000),
    "English, ten sentences a message": (_long_english, 100_000),
    "One endless conversation": (lambda corpora: (e | {"conversation_id": 1} for e in _mixed(corpora)), 400_000),
    "A million one-message conversations": (
        lambda corpora: (event | {"conversation_id": number} for number, event in enumerate(_mixed(corpora))),
        1_000_000,
    ),
}


def lines(corpora: Path, workload: str, size: int | None = None) -> list[bytes]:
    events, large = WORKLOADS[workload]
    return [json.dumps(event, ensure_ascii=False).encode() + b"\n" for event in islice(events(corpora), size or large)]
