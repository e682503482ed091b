"""How whole processes and calls are timed. Linux only."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.workloads import lines, traffic

REPEATS = 3
STREAMER = (sys.executable, "-m", "streamer")


class Seconds(NamedTuple):
    cpu: float
    elapsed: float


def command_seconds(*command: object, stdin: Path | None = None, repeats: int = REPEATS, **environment: str) -> Seconds:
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


def rate(work: Callable[[], object], messages: int, repeats: int = REPEATS) -> float:
    def once() -> float:
        began = time.process_time()
        work()
        return time.process_time() - began

    return messages / min(once() for _ in range(repeats))


def start_up_seconds(folder: Path) -> Seconds:
    """Those of `annotate` on one message, which it leaves in `one.jsonl`."""
    (one := folder / "one.jsonl").write_bytes(lines(traffic(), 1)[0])
    return command_seconds(*STREAMER, "annotate", one)
