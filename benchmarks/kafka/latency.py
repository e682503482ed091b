"""Delay from produce to committed read at a steady rate: one worker beside a bare transactional copy loop."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median, quantiles

import msgspec
from confluent_kafka import Consumer, Producer, TopicPartition

from benchmarks.kafka.harness import PARTITIONS, Bench, check_running, new_bench, parser_for, running, service_chats
from streamer.kafka.records import PRODUCER_DEFAULTS, take
from streamer.kafka.topics import Names
from tests.traffic import Event, interleave

WARM_UP_SECONDS = 5


class Stamp(msgspec.Struct):
    due: float


def delays(
    bench: Bench, names: Names, command: list[str], events: Iterator[Event], rate: int, seconds: int
) -> list[float]:
    """In milliseconds, from when each message was due to be sent, so that a stalled sender hides nothing."""
    producer = bench.settings.client(Producer, PRODUCER_DEFAULTS | {"linger.ms": 0})
    subscribing = {"group.id": "subscriber", "enable.auto.commit": False, "isolation.level": "read_committed"}
    read_stamp = msgspec.json.Decoder(Stamp).decode
    with running(command) as process, closing(bench.settings.client(Consumer, subscribing)) as subscriber:
        bench.publish(names.input, (next(events) | {"due": 0} for _ in range(100)))
        while bench.progress(names) < 100:
            check_running(process)
            time.sleep(0.1)
        subscriber.assign([TopicPartition(names.output, number, 0) for number in range(PARTITIONS)])
        start, sent, total = time.perf_counter(), 0, (WARM_UP_SECONDS + seconds) * rate
        first_counted = start + WARM_UP_SECONDS
        found: list[float] = []
        while len(found) < seconds * rate:
            check_running(process)
            while sent < total and (due := start + sent / rate) <= time.perf_counter():
                event = next(events)
                producer.produce(names.input, msgspec.json.encode(event | {"due": due}), event["conversation_id"])
                sent += 1
            producer.poll(0)
            records, now = take(subscriber, 1000, 0.001), time.perf_counter()
            stamps = (read_stamp(record.value() or b"") for record in records)
            found += [1000 * (now - stamp.due) for stamp in stamps if stamp.due >= first_counted]
    return found


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rate", type=int, default=1000)
    parser.add_argument("--seconds", type=int, default=15)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    chats = service_chats(options.shared)
    percentiles: dict[str, list[list[float]]] = {"copy loop": [], "streamer run": []}
    with new_bench() as bench:
        for number in range(options.rounds + 1):
            for name, rounds in percentiles.items():
                names = bench.new_pipeline()
                copy_loop = [sys.executable, "-m", "benchmarks.kafka.copy_loop", *bench.arguments(names)]
                command = copy_loop if name == "copy loop" else bench.worker(names)
                found = delays(bench, names, command, interleave(chats, 5000, 1), options.rate, options.seconds)
                if number:  # The first round is for the broker's compiler.
                    rounds.append(quantiles(found, n=100))
    p99 = {name: median(one[98] for one in rounds) for name, rounds in percentiles.items()}
    print(f"{'milliseconds':24}{'p50':>8}{'p99':>8}   p99 by round")
    for name, rounds in percentiles.items():
        each = "  ".join(f"{one[98]:.1f}" for one in rounds)
        print(f"{name:24}{median(one[49] for one in rounds):8.1f}{p99[name]:8.1f}   {each}")
    print(f"{'streamer / copy loop':32}{p99['streamer run'] / p99['copy loop']:8.2f}")


if __name__ == "__main__":
    main()
