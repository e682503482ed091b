"""Messages a second through a backlog, exactly-once: one worker beside Quix Streams that only counts. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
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
    parser_for,
    running,
    service_chats,
)
from streamer.kafka.topics import Names
from tests.traffic import interleave

QUIX = "quixstreams==3.28.1"
_LAST_HOP_SECONDS = 2  # For the last re-keyed records. If more than those are left, the count below fails.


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


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def install_quix(folder: Path) -> str:
    python = str(folder / "bin/python")
    subprocess.run([sys.executable, "-m", "venv", str(folder)], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", QUIX], check=True)
    return python


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--messages", type=int, default=600_000)
    parser.add_argument("--at-once", type=int, default=5000, help="conversations under way (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--quix-batch", type=int, nargs="+", default=[5000, 100_000], help="its messages a commit")
    parser.add_argument("--quix-python", help="a Python that has Quix Streams (default: one is set up)")
    options = parser.parse_args()
    speeds: defaultdict[str, list[Speed]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, new_bench() as bench:
        quix = [options.quix_python or install_quix(Path(folder, "quix")), str(HERE / "quix_counter.py")]
        events = list(islice(interleave(service_chats(options.shared), options.at_once, 1), options.messages))
        source, packed, astray = (bench.new_topic() for _ in range(3))
        bench.publish(source, events)
        bench.publish(packed, events, encode=msgspec.msgpack.encode)
        bench.publish(astray, events, salt="elsewhere")
        workers: dict[str, tuple[str, ...]] = {
            "streamer run": (source,),
            "The same, MessagePack": (packed, "--output-encoding", "msgpack"),
            "The same, re-keyed": (astray,),
        }
        for _ in range(options.rounds):
            for name, (topic, *settings) in workers.items():
                names = bench.new_pipeline(topic)
                speeds[name].append(measure(bench, names, [*bench.worker(names), *settings], options.messages))
            names = bench.new_pipeline(source)
            command = [sys.executable, "-m", "benchmarks.kafka.copy_loop", *bench.arguments(names)]
            speeds["Copy loop"].append(measure(bench, names, command, options.messages))
            for size in options.quix_batch:
                names = bench.new_pipeline(source)
                command = [*quix, *bench.arguments(names), str(size), folder]
                speeds[f"Quix, {size:,} a commit"].append(measure(bench, names, command, options.messages))
    medians = [Speed(*map(median, zip(*rounds, strict=True))) for rounds in speeds.values()]
    print(f"{'messages':28}{'a second':>10}{'a CPU second':>14}   a second, by round")
    for (name, rounds), speed in zip(speeds.items(), medians, strict=True):
        each = "  ".join(f"{one.elapsed:,.0f}" for one in rounds)
        print(f"{name:28}{speed.elapsed:10,.0f}{speed.processor:14,.0f}   {each}")
    compared = medians[0], *medians[-len(options.quix_batch) :]
    elapsed, processor = (ours / max(theirs) for ours, *theirs in zip(*compared, strict=True))
    print(f"{'streamer / the fastest Quix':28}{elapsed:10.2f}{processor:14.2f}")


if __name__ == "__main__":
    main()
