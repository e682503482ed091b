"""Each reader beside its library alone, and how time and memory grow when the input is ten times the size."""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
import pyarrow.parquet as pq
from python_calamine import CalamineWorkbook

from benchmarks.exports import EXPORTS, messages
from streamer.cli import collect_garbage_seldom
from streamer.core.errors import StreamerError
from streamer.core.simple_model import POSITIONS_ONLY
from streamer.files.pipeline import FileRun
from streamer.files.read import Settings, clocks, read_file
from streamer.processing.counts import Counts
from training.markdown import print_table

_REPEATS = 3
_LARGE = ("CSV, US dates, newest first", "Parquet", "Telegram", "WhatsApp")
_LONG_TEXT = 150_000  # Characters: the most that Chatwoot allows.


def _our_line(**fields: object) -> str:
    return json.dumps({"conversation_id": 1, "role": "agent", "text": "Hi", **fields})


def _html(body: str) -> str:
    source = {"body": f"<p>{body}</p>", "author": {"type": "user"}}
    return json.dumps({"type": "conversation", "id": 1, "source": source})


# For each awkward input, its file's extension and its content at about so many characters.
_AWKWARD: dict[str, tuple[str, Callable[[int], str]]] = {
    "One long text": (".jsonl", lambda size: _our_line(text="[好" * (size // 7))),
    "Many small lists": (".jsonl", lambda size: _our_line(more=[[]] * (size // 4))),
    "Nesting past the limit": (".jsonl", lambda size: '{"a":' * (size // 5)),
    "One long cell": (".csv", lambda size: 'chat,from,text\n1,a,"' + 'a""\n' * (size // 4) + '"'),
    "A stray quote on each row": (".csv", lambda size: "chat,from,text\n" + '1",a,"b\n' * (size // 8)),
    "Nested HTML": (".jsonl", lambda size: _html("<div>a" * (size // 6))),
    "Unclosed HTML tags": (".jsonl", lambda size: _html("<a b='" * (size // 6))),
    "Unclosed HTML quotes": (".jsonl", lambda size: _html("<a b='>" * (size // 7))),
    "One long WhatsApp message": (".txt", lambda size: "13/03/2024, 11:58 - A: " + " 1/1/1\n" * (size // 7)),
}


def read(path: Path) -> int:
    """Through the reader, to records in our form."""
    return sum(len(chunk.records) for chunk in read_file(str(path), Settings(), Counts()))


def read_and_check(path: Path) -> None:
    with suppress(StreamerError):
        deque(FileRun([str(path)], Settings(), Counts(), lambda _: None).process(POSITIONS_ONLY), maxlen=0)


def library_alone(path: Path) -> object:
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pydict()
    if path.suffix == ".xlsx":
        return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            return Counter(map(len, csv.reader(file)))
        return Counter(map(len, file if path.suffix == ".txt" else map(msgspec.json.decode, file)))


def seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        clocks.read_clock.cache_clear()  # Or later runs would gain from the first.
        began = time.process_time()
        work()
        return time.process_time() - began

    return min(once() for _ in range(_REPEATS))


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(small: Callable[[], object], large: Callable[[], object], large_seconds: float) -> list[str]:
    return [f"{large_seconds / seconds(small):.1f}", f"{peak_bytes(large) / peak_bytes(small):.1f}"]


def format_rows(folder: Path, count: int) -> Iterator[list[str]]:
    said = messages(count)
    for name, (suffix, save) in EXPORTS.items():
        save(small := folder / f"small{suffix}", said[: count // 10])
        save(large := folder / f"large{suffix}", said)
        if (found := read(large)) != count:
            raise SystemExit(f"{name}: read {found} of {count} messages")
        ours, alone = seconds(partial(read, large)), seconds(partial(library_alone, large))
        times = [f"{1e6 * spent / count:.1f}" for spent in (ours, alone)]
        yield [name, *times, f"{ours / alone:.1f}", *growth(partial(read, small), partial(read, large), ours)]


def awkward_rows(folder: Path) -> Iterator[list[str]]:
    for name, (suffix, content) in _AWKWARD.items():
        (small := folder / f"small{suffix}").write_text(content(_LONG_TEXT), "utf-8")
        (large := folder / f"large{suffix}").write_text(content(10 * _LONG_TEXT), "utf-8")
        spent = seconds(work := partial(read_and_check, large))
        yield [name, f"{1e3 * spent:.0f}", *growth(partial(read_and_check, small), work, spent)]


def memory_rows(folder: Path, count: int) -> Iterator[list[str]]:
    """The whole command's peak. A tiny file comes first, to show what the model takes by itself."""
    with ProcessPoolExecutor(1) as pool:  # A child's peak starts from its parent's size, so this one must stay small.
        files = [("Two messages", pool.submit(_save, folder / "tiny", "CSV", 2).result())]
        files += [(name, pool.submit(_save, folder / str(n), name, count).result()) for n, name in enumerate(_LARGE)]
    for name, path in files:
        with subprocess.Popen([sys.executable, "-m", "streamer", "annotate", path, "-o", os.devnull]) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{name}: annotate failed")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        yield [name, f"{path.stat().st_size / 1e6:.0f}", f"{peak / 1e6:.0f}"]


def _save(stem: Path, name: str, count: int) -> Path:
    suffix, save = EXPORTS[name]
    save(path := stem.with_suffix(suffix), messages(count))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--memory", action="store_true", help="measure the peak memory of annotate instead")
    options = parser.parse_args()
    count = options.messages
    collect_garbage_seldom()
    growths = ["Time at 10×", "Memory at 10×"]
    with tempfile.TemporaryDirectory() as folder:
        if options.memory:
            print_table(["Format", "File, MB", "Peak memory, MB"], memory_rows(Path(folder), count))
            return
        print_table(["Format", "µs a message", "Library alone", "Ratio", *growths], format_rows(Path(folder), count))
        print_table(["Input of 1.5 MB", "ms", *growths], awkward_rows(Path(folder)))


if __name__ == "__main__":
    main()
