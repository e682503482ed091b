"""Messages a second through a backlog, exactly-once: one worker beside Quix Streams that only counts."""

import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarks.kafka.harness import HERE, Bench, check_running, new_bench, parser_for, running, service_chats
from streamer.kafka.topics import Names
from tests.traffic import interleave

QUIX = "quixstreams==3.28.1"
QUIX_BATCH_SIZES = (20_000, 100_000)


def rate(bench: Bench, names: Names, command: list[str], messages: int) -> float:
    """From the first commit, which leaves out start-up, to the last full one, which leaves out waiting for more."""
    commits: dict[int, float] = {}
    with running(command) as process:
        while (done := bench.progress(names)) < messages:
            check_running(process)
            if done:
                commits.setdefault(done, time.perf_counter())
            time.sleep(0.02)
    written = sum(
        bench.cluster.high_watermarks(names.output, range(bench.cluster.describe(names.output).partitions)).values()
    )
    if written < messages:
        raise RuntimeError(f"{command} wrote only {written} of {messages} records")
    first, last = min(commits), max(commits)
    return (last - first) / (commits[last] - commits[first])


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
    parser.add_argument("--quix-python", help="a Python that has Quix Streams (default: one is set up)")
    options = parser.parse_args()
    ours: list[float] = []
    theirs: dict[int, list[float]] = {size: [] for size in QUIX_BATCH_SIZES}
    with tempfile.TemporaryDirectory() as folder, new_bench() as bench:
        quix = [options.quix_python or install_quix(Path(folder, "quix")), "-Wignore", str(HERE / "quix_counter.py")]
        source = bench.new_topic()
        bench.publish(source, islice(interleave(service_chats(options.shared), options.at_once, 1), options.messages))
        for _ in range(options.rounds):
            names = bench.new_pipeline(source)
            ours.append(rate(bench, names, bench.worker(names), options.messages))
            for size, rates in theirs.items():
                names = bench.new_pipeline(source)
                rates.append(rate(bench, names, [*quix, *bench.arguments(names), str(size), folder], options.messages))
    print(f"{'messages a second':40}{'median':>10}   rounds")
    for name, rates in {"streamer run": ours, **{f"Quix, {size:,} a commit": r for size, r in theirs.items()}}.items():
        print(f"{name:40}{median(rates):10,.0f}   {'  '.join(f'{one:,.0f}' for one in rates)}")
    print(f"{'streamer / the faster Quix':40}{median(ours) / max(map(median, theirs.values())):10.2f}")


if __name__ == "__main__":
    main()
