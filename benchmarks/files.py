"""Files, standard input and the library, beside the baseline and a standard-library JSON copy. Linux only."""

import argparse
import json
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.timing import REPEATS, STREAMER, Seconds, command_seconds, on_one_core, rate, start_up_seconds
from benchmarks.workloads import WORKLOADS, labelled_chats, lines, traffic
from streamer import Annotator
from training.markdown import print_table

_BASELINE_MESSAGES = 4000
_LIBRARY_MESSAGES = 50_000


def _copy_json(some: list[bytes]) -> None:
    for line in some:
        json.dumps(json.loads(line), ensure_ascii=False).encode()


def _one_at_a_time(new: Callable[[], Annotator], events: Sequence[dict[str, Any]]) -> None:
    annotator = new()
    for event in events:
        annotator.annotate(event)


def _in_batches(new: Callable[[], Annotator], events: Sequence[dict[str, Any]]) -> None:
    annotator = new()
    for start in range(0, len(events), 500):
        annotator.annotate_batch(events[start : start + 500])


def throughput(workloads: list[str], folder: Path, start_up: Seconds, scale: float, repeats: int) -> None:
    from benchmarks.baseline import Baseline  # Slow to import, and only this table needs it.

    baseline, source, new = Baseline(labelled_chats()), folder / "in.jsonl", partial(Annotator, Annotator().model)
    rows = []
    for workload in workloads:
        make, size = WORKLOADS[workload]
        some = lines(make(), int(size * scale))
        source.write_bytes(b"".join(some))
        # The first 50,000 messages of 100,000 conversations would never come back to one.
        few = some if "turns" in workload else some[:_LIBRARY_MESSAGES]
        events = list(map(json.loads, few))
        # Of conversations that take turns, the baseline too is given whole ones.
        sample = lines(traffic(), _BASELINE_MESSAGES) if "turns" in workload else some[:_BASELINE_MESSAGES]
        slow = max(baseline.messages_per_second(sample) for _ in range(repeats))
        to_file = partial(command_seconds, *STREAMER, "annotate", source, "-o", folder / "out.jsonl", repeats=repeats)
        with on_one_core():
            alone = to_file()
        piped = command_seconds(*STREAMER, "annotate", "-", stdin=source, repeats=repeats)
        rates = (
            len(some) / (alone.cpu - start_up.cpu),
            len(some) / (to_file().elapsed - start_up.elapsed),
            len(some) / (piped.cpu - start_up.cpu),
            rate(partial(_in_batches, new, events), len(few), repeats),
            rate(partial(_one_at_a_time, new, events), len(few), repeats),
            rate(partial(_copy_json, few[:_LIBRARY_MESSAGES]), min(len(few), _LIBRARY_MESSAGES), repeats),
        )
        rows.append([workload, f"{slow:,.0f}", f"{rates[0]:,.0f}", *(f"{figure / slow:.0f}×" for figure in rates)])
    routes = ["File, one core", "File, two cores", "Standard input", "`annotate_batch`", "`annotate`", "JSON copy"]
    print_table(["", "Baseline msg/s", "File msg/s", *routes], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="words from the workloads' names (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="multiply each input's size by this")
    parser.add_argument("--repeats", type=int, default=REPEATS)
    options = parser.parse_args()
    workloads = [name for name in WORKLOADS if any(word in name for word in options.only or [""])]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        throughput(workloads, folder, start_up_seconds(folder), options.scale, options.repeats)


if __name__ == "__main__":
    main()
