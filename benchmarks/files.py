"""Files, standard input and the library, beside the baseline and a standard-library JSON copy. Linux only."""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.workloads import WORKLOADS, labelled_chats, lines, traffic
from streamer import Annotator
from training.markdown import print_table

_REPEATS = 3
_BASELINE_MESSAGES = 4000
_LIBRARY_MESSAGES = 50_000
_SMALL_MESSAGES = 4000
_STREAMER = (sys.executable, "-m", "streamer")


class Seconds(NamedTuple):
    cpu: float
    elapsed: float


def command_seconds(
    *command: object, stdin: Path | None = None, repeats: int = _REPEATS, **environment: str
) -> Seconds:
    """The least of some runs of a whole process."""

    def now() -> Seconds:
        return Seconds(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter())

    def once() -> Seconds:
        given, before = stdin.read_bytes() if stdin else b"", now()
        subprocess.run(
            list(map(str, command)),
            input=given,
            capture_output=True,
            check=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment,
        )
        after = now()
        return Seconds(after.cpu - before.cpu, after.elapsed - before.elapsed)

    return Seconds(*map(min, zip(*(once() for _ in range(repeats)), strict=True)))


@contextmanager
def on_one_core() -> Iterator[None]:
    """For this process and those that it starts. Linux only."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def rate(work: Callable[[], object], messages: int, repeats: int = _REPEATS) -> float:
    def once() -> float:
        began = time.process_time()
        work()
        return time.process_time() - began

    return messages / min(once() for _ in range(repeats))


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
        to_file = partial(command_seconds, *_STREAMER, "annotate", source, "-o", folder / "out.jsonl", repeats=repeats)
        with on_one_core():
            alone = to_file()
        piped = command_seconds(*_STREAMER, "annotate", "-", stdin=source, repeats=repeats)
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


def commands(folder: Path, one: Path, start_up: Seconds, repeats: int) -> None:
    labelled, timed = folder / "labelled.jsonl", partial(command_seconds, *_STREAMER, repeats=repeats)
    labelled.write_bytes(b"".join(lines(chain.from_iterable(labelled_chats()), _SMALL_MESSAGES)))
    floor = command_seconds(sys.executable, "-c", "import numba", repeats=repeats)
    seconds = {
        '`python -c "import numba"`': floor,
        "`--help`": timed("--help"),
        "`annotate`, one message": start_up,
        "The same, first run (compiles)": timed("annotate", one, repeats=1, NUMBA_CACHE_DIR=str(folder / "cache")),
        f"`annotate`, {_SMALL_MESSAGES:,} messages": timed("annotate", labelled),
        "`annotate --redact`, the same": timed("annotate", labelled, "--redact", STREAMER_REDACT_KEY="x" * 16),
        "`pairs`, the same": timed("pairs", labelled),
        "`evaluate`, the same": timed("evaluate", labelled),
        "`train`, the same": timed("train", labelled, "-o", folder / "m.model"),
    }
    rows = ([name, f"{spent.cpu:.2f}", f"{spent.cpu / floor.cpu:.1f}×"] for name, spent in seconds.items())
    print_table(["Whole process", "CPU seconds", "Against importing Numba"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="words from the workloads' names, or commands (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="multiply each input's size by this")
    parser.add_argument("--repeats", type=int, default=_REPEATS)
    options = parser.parse_args()
    workloads = [name for name in WORKLOADS if any(word in name for word in options.only or [""])]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (one := folder / "one.jsonl").write_bytes(lines(traffic(), 1)[0])
        start_up = command_seconds(*_STREAMER, "annotate", one)
        if workloads:
            throughput(workloads, folder, start_up, options.scale, options.repeats)
        if not options.only or "commands" in options.only:
            commands(folder, one, start_up, options.repeats)


if __name__ == "__main__":
    main()
