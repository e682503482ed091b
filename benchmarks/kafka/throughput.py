"""Messages a second through a backlog, exactly-once: one worker beside Quix Streams that only counts. Linux only."""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import msgspec

from benchmarks.kafka.harness import (
    HERE,
    PARTITIONS,
    Bench,
    check_running,
    new_bench,
    processor_seconds,
    running,
)
from benchmarks.workloads import CONVERSATIONS, traffic
from streamer.kafka.topics import Names
from streamer.processing.redaction.key import KEY_VARIABLE
from tests.traffic import Event
from training.markdown import print_table

QUIX = "quixstreams==3.28.1"
_WARM_UP_ROUNDS = 1  # The broker is slow until Java has compiled it.
_LAST_HOP_SECONDS = 2  # For the last re-keyed records. If more than those are left, the count below fails.

Program = tuple[str, Callable[[Names], list[str]]]  # Its input topic, and its command.


class Speed(NamedTuple):
    """Messages for each second that passed, and for each second of the program's own processor time."""

    elapsed: float
    processor: float


def measure(bench: Bench, names: Names, command: list[str], messages: int) -> Speed:
    """From the first commit, which leaves out start-up, to the last full one, which leaves out waiting for more."""
    commits: dict[int, tuple[float, float]] = {}
    with running(command) as process:
        while (done := bench.progress(names)) < messages:
            check_running(process)
            if done:
                commits.setdefault(done, (time.perf_counter(), processor_seconds(process.pid)))
            time.sleep(0.02)
        time.sleep(_LAST_HOP_SECONDS)
    if (written := sum(bench.cluster.high_watermarks(names.output, range(PARTITIONS)).values())) < messages:
        raise RuntimeError(f"{command} wrote only {written} of {messages} records")
    first, last = min(commits), max(commits)
    return Speed(*((last - first) / (end - start) for start, end in zip(commits[first], commits[last], strict=True)))


def variants(bench: Bench, source: str, events: list[Event]) -> dict[str, Program]:
    packed, astray = bench.new_topic(), bench.new_topic()
    bench.publish(packed, events, encode=msgspec.msgpack.encode)
    bench.publish(astray, events, salt="elsewhere")
    copy_loop = [sys.executable, "-m", "benchmarks.kafka.copy_loop"]
    return {
        "MessagePack in and out": (packed, lambda names: [*bench.worker(names), "--output-encoding", "msgpack"]),
        "Three records in four re-keyed": (astray, bench.worker),
        "`--redact`": (source, lambda names: [*bench.worker(names), "--redact"]),
        "A loop that only copies": (source, lambda names: [*copy_loop, *bench.arguments(names)]),
    }


def install_quix(folder: Path) -> str:
    python = str(folder / "bin/python")
    subprocess.run([sys.executable, "-m", "venv", str(folder)], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", QUIX], check=True)
    return python


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=800_000)
    parser.add_argument("--conversations", type=int, nargs="+", default=CONVERSATIONS, help="how many take turns")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--variants", action="store_true", help="also MessagePack, re-keying, --redact and a copy loop")
    parser.add_argument("--quix-batch", type=int, nargs="*", default=[100_000], help="its messages a commit, if any")
    parser.add_argument("--quix-python", help="a Python that has Quix Streams (default: one is set up)")
    options = parser.parse_args()
    os.environ[KEY_VARIABLE] = secrets.token_hex(16)
    rows = []
    with tempfile.TemporaryDirectory() as folder, new_bench() as bench:
        python = options.quix_python or (options.quix_batch and install_quix(Path(folder, "quix")))

        def quix(size: int, names: Names) -> list[str]:
            return [python, str(HERE / "quix_counter.py"), *bench.arguments(names), str(size), folder]

        for conversations in options.conversations:
            events = list(islice(traffic(conversations), options.messages))
            bench.publish(source := bench.new_topic(), events)
            programs: dict[str, Program] = {"`streamer run`": (source, bench.worker)}
            programs |= {
                f"Quix Streams, {size:,} a commit": (source, partial(quix, size)) for size in options.quix_batch
            }
            programs |= variants(bench, source, events) if options.variants else {}
            speeds: defaultdict[str, list[Speed]] = defaultdict(list)
            for _ in range(_WARM_UP_ROUNDS + options.rounds):
                for name, (topic, command) in programs.items():
                    names = bench.new_pipeline(topic)
                    speeds[name].append(measure(bench, names, command(names), options.messages))
            medians = [Speed(*map(median, zip(*rounds[_WARM_UP_ROUNDS:], strict=True))) for rounds in speeds.values()]
            for name, speed in zip(speeds, medians, strict=True):
                figures = (f"{figure:,.0f}" for figure in speed)
                rows.append([name, f"{conversations:,}", *figures, f"{medians[0].elapsed / speed.elapsed:.2f}×"])
    print_table(["", "Conversations", "Messages a second", "A CPU second", "The worker against it"], rows)


if __name__ == "__main__":
    main()
