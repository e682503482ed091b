"""Files, standard input and the library, beside the baseline and a standard-library JSON copy, in CPU time."""

import argparse
import importlib.util
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.workloads import WORKLOADS, lines
from streamer import Annotator
from training.markdown import print_table

_REPEATS = 3
_BASELINE_MESSAGES = 4000
_LIBRARY_MESSAGES = 50_000
_STREAMER = (sys.executable, "-m", "streamer")


def train_baseline(shared: Path) -> Callable[[list[bytes]], float]:
    """The baseline's messages a second on some lines, by its own timing function."""
    spec = importlib.util.spec_from_file_location("baseline", shared / "tools/baseline.py")
    assert spec and spec.loader
    baseline: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(baseline)
    names = ("zh-written", "en-written", "en-abcd")
    chats = [chat for name in names for chat in baseline.load(shared / f"corpora/train/{name}.jsonl.gz")]
    return partial(baseline.messages_per_second, links=baseline.Links().fit(chats), acts=baseline.Acts().fit(chats))


def command_seconds(*command: object, stdin: Path | None = None, repeats: int = _REPEATS, **environment: str) -> float:
    """The least CPU time, user and system, of some runs of a whole process."""

    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def once() -> float:
        before = spent()
        subprocess.run(
            list(map(str, command)),
            input=stdin.read_bytes() if stdin else b"",
            capture_output=True,
            check=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment,
        )
        return spent() - before

    return min(once() for _ in range(repeats))


def rate(work: Callable[[], object], messages: int) -> float:
    def once() -> float:
        began = time.process_time()
        work()
        return time.process_time() - began

    return messages / min(once() for _ in range(_REPEATS))


def _copy_json(some: list[bytes]) -> None:
    for line in some:
        json.dumps(json.loads(line), ensure_ascii=False).encode()


def _one_at_a_time(annotator: Annotator, events: Sequence[dict[str, Any]]) -> None:
    for event in events:
        annotator.annotate(event)


def _in_batches(annotator: Annotator, events: Sequence[dict[str, Any]]) -> None:
    for start in range(0, len(events), 500):
        annotator.annotate_batch(events[start : start + 500])


def throughput(shared: Path, folder: Path, start_up: float) -> None:
    baseline, source, model, rows = train_baseline(shared), folder / "in.jsonl", Annotator().model, []
    for workload in WORKLOADS:
        some = lines(shared / "corpora", workload)
        source.write_bytes(b"".join(some))
        few = some[:_LIBRARY_MESSAGES]
        events = list(map(json.loads, few))
        slow = max(baseline(some[:_BASELINE_MESSAGES]) for _ in range(_REPEATS))
        rates = (
            len(some) / (command_seconds(*_STREAMER, "annotate", source, "-o", folder / "out.jsonl") - start_up),
            len(some) / (command_seconds(*_STREAMER, "annotate", "-", stdin=source) - start_up),
            rate(lambda: _in_batches(Annotator(model), events), len(few)),  # noqa: B023
            rate(lambda: _one_at_a_time(Annotator(model), events), len(few)),  # noqa: B023
            rate(partial(_copy_json, few), len(few)),
        )
        rows.append([workload, f"{slow:,.0f}", f"{rates[0]:,.0f}", *(f"{figure / slow:.0f}×" for figure in rates)])
    interfaces = ["File to file", "Standard input", "`annotate_batch`", "`annotate`", "JSON copy"]
    print_table(["", "Baseline msg/s", "File msg/s", *interfaces], rows)


def commands(shared: Path, folder: Path, one: Path, start_up: float) -> None:
    floor = command_seconds(sys.executable, "-c", "import numba")
    labelled = shared / "corpora/measure/zh-service.jsonl.gz"
    seconds = {
        '`python -c "import numba"`': floor,
        "`--help`": command_seconds(*_STREAMER, "--help"),
        "`annotate`, one message": start_up,
        "The same, first run (compiles)": command_seconds(
            *_STREAMER, "annotate", one, repeats=1, NUMBA_CACHE_DIR=str(folder / "cache")
        ),
        "`annotate`, 4,201 messages": command_seconds(*_STREAMER, "annotate", labelled),
        "`pairs`, the same": command_seconds(*_STREAMER, "pairs", labelled),
        "`evaluate`, the same": command_seconds(*_STREAMER, "evaluate", labelled),
        "`train`, the same": command_seconds(*_STREAMER, "train", labelled, "-o", folder / "m.model"),
    }
    rows = ([name, f"{spent:.2f}", f"{spent / floor:.1f}×"] for name, spent in seconds.items())
    print_table(["Whole process", "CPU seconds", "Against importing Numba"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds corpora/ and tools/baseline.py")
    shared = parser.parse_args().shared
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (one := folder / "one.jsonl").write_bytes(lines(shared / "corpora", "English service chats", 1)[0])
        start_up = command_seconds(*_STREAMER, "annotate", one)
        throughput(shared, folder, start_up)
        commands(shared, folder, one, start_up)


if __name__ == "__main__":
    main()
