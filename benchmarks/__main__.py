"""Run every speed benchmark in turn, and print the tables of docs/benchmarks.md."""

import argparse
import subprocess
import sys


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", help="the folder that holds corpora/ and tools/baseline.py")
    shared = parser.parse_args().shared
    for name, *arguments in (
        ("files", shared),
        ("formats",),
        ("messagepack",),
        ("kafka.throughput", shared),
        ("kafka.latency", shared),
        ("kafka.memory", shared),
        ("dashboard",),
    ):
        print(f"\n## benchmarks.{name}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)


main()
