"""Run every speed benchmark in turn, and print the tables of docs/benchmarks.md."""

import argparse
import subprocess
import sys


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    kafka = "kafka.throughput", "kafka.latency", "kafka.memory"
    for name in "files", "commands", "formats", "messagepack", *kafka, "dashboard":
        print(f"\n## benchmarks.{name}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)


main()
