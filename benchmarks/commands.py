"""Each command that reads files, on a small input and a large one. Linux only."""

import argparse
import sys
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.timing import REPEATS, STREAMER, Seconds, command_seconds, rate, start_up_seconds
from benchmarks.workloads import as_a_platform_sends, labelled_chats, lines
from streamer import Annotator
from training.markdown import print_table

_SMALL_MESSAGES = 4000
_KEY = "x" * 16


def on_small_inputs(folder: Path, start_up: Seconds, repeats: int) -> None:
    labelled, timed = folder / "labelled.jsonl", partial(command_seconds, *STREAMER, repeats=repeats)
    labelled.write_bytes(b"".join(lines(chain.from_iterable(labelled_chats()), _SMALL_MESSAGES)))
    floor = command_seconds(sys.executable, "-c", "import numba", repeats=repeats)
    seconds = {
        '`python -c "import numba"`': floor,
        "`--help`": timed("--help"),
        "`annotate`, one message": start_up,
        "The same, first run (compiles)": timed(
            "annotate", folder / "one.jsonl", repeats=1, NUMBA_CACHE_DIR=str(folder / "cache")
        ),
        f"`annotate`, {_SMALL_MESSAGES:,} messages": timed("annotate", labelled),
        "`annotate --redact`, the same": timed("annotate", labelled, "--redact", STREAMER_REDACT_KEY=_KEY),
        "`pairs`, the same": timed("pairs", labelled),
        "`evaluate`, the same": timed("evaluate", labelled),
        "`train`, the same": timed("train", labelled, "-o", folder / "m.model"),
    }
    rows = ([name, f"{spent.cpu:.2f}", f"{spent.cpu / floor.cpu:.1f}×"] for name, spent in seconds.items())
    print_table(["Whole process", "CPU seconds", "Against importing Numba"], rows)


def on_a_large_input(folder: Path, start_up: Seconds, messages: int, repeats: int) -> None:
    def cost(command: str, source: str, target: str, *options: str) -> float:
        whole = (*STREAMER, command, folder / source, "-o", folder / target, *options)
        return (command_seconds(*whole, repeats=repeats, STREAMER_REDACT_KEY=_KEY).cpu - start_up.cpu) / messages

    (folder / "log.jsonl").write_bytes(b"".join(lines(as_a_platform_sends(), messages)))
    costs = {
        "`annotate`, JSON Lines in and out": cost("annotate", "log.jsonl", "once.jsonl"),
        "The same, on its own output": cost("annotate", "once.jsonl", "out.jsonl"),
        "`annotate --redact`": cost("annotate", "log.jsonl", "out.jsonl", "--redact"),
        "`annotate`, to CSV": cost("annotate", "log.jsonl", "out.csv"),
        "`annotate`, to Parquet": cost("annotate", "log.jsonl", "out.parquet"),
        "`annotate`, to a workbook": cost("annotate", "log.jsonl", "out.xlsx"),
        "`pairs`": cost("pairs", "log.jsonl", "out.jsonl"),
        "`report`": cost("report", "log.jsonl", "out.html"),
    }
    model, frame = Annotator().model, pq.read_table(folder / "out.parquet", columns=[*next(as_a_platform_sends())])
    costs["`annotate_frame`, an Arrow table"] = 1 / rate(
        lambda: Annotator(model).annotate_frame(frame), messages, repeats
    )
    plain = next(iter(costs.values()))
    rows = ([name, f"{seconds * 1e6:.0f}", f"{seconds / plain:.1f}×"] for name, seconds in costs.items())
    print_table([f"{messages:,} messages", "CPU µs a message", "Against the first"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=200_000, help="in the large input")
    parser.add_argument("--repeats", type=int, default=REPEATS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        start_up = start_up_seconds(folder := Path(name))
        on_small_inputs(folder, start_up, options.repeats)
        on_a_large_input(folder, start_up, options.messages, options.repeats)


if __name__ == "__main__":
    main()
