"""The named corpora, under the folder that is given on the command line."""

from collections.abc import Iterable
from pathlib import Path

from streamer.cli.inputs import warn
from streamer.labels import Chat
from streamer.pipeline import collect_chats
from streamer.readers import read_files
from streamer.tally import Tally


def corpus(shared: Path, name: str) -> Path:
    """A corpus such as measure/zh-service."""
    return shared / "corpora" / f"{name}.jsonl.gz"


def read_chats(paths: Iterable[Path]) -> list[Chat]:
    tally = Tally(warn)
    chats = collect_chats(read_files([str(path) for path in paths], tally=tally), tally)
    warn(tally.summary("read"))
    return chats
