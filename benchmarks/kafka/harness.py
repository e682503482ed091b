"""What the Kafka benchmarks share."""

import os
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
from confluent_kafka import Consumer, Producer, TopicPartition

from streamer.kafka.cluster import Cluster
from streamer.kafka.records import BY_KEY, NOW, PRODUCER_DEFAULTS, send, take
from streamer.kafka.settings import ClientSettings
from streamer.kafka.topics import Names
from tests.broker import LocalBroker
from tests.traffic import Event

PARTITIONS = 4
HERE = Path(__file__).parent


class Bench:
    def __init__(self, broker: LocalBroker) -> None:
        self.broker, self.address = broker, broker.address
        self.settings = ClientSettings(broker.address)
        self.cluster = Cluster(self.settings)
        self.producer = self.settings.client(Producer, PRODUCER_DEFAULTS)

    def new_topic(self) -> str:
        name = uuid.uuid4().hex[:12]
        self.cluster.create(name, PARTITIONS, {})
        self.cluster.describe(name, PARTITIONS)
        return name

    def new_pipeline(self, source: str | None = None) -> Names:
        return Names.derive(source or self.new_topic(), self.new_topic(), uuid.uuid4().hex[:12])

    def publish(
        self,
        topic: str,
        events: Iterable[Event],
        encode: Callable[[Event], bytes] = msgspec.json.encode,
        salt: str = "",
    ) -> None:
        """With a `salt` in their keys, most records miss their home partition."""
        for event in events:
            value, key = encode(event), (salt + event["conversation_id"]).encode()
            send(self.producer, [(topic, value, key, BY_KEY, None, None, NOW, None)])
            self.producer.poll(0)
        self.producer.flush()

    def progress(self, names: Names) -> int:
        return sum(self.cluster.committed(names.group, names.input, PARTITIONS).values())

    def transactions(self) -> int:
        """How many have committed offsets. Each leaves a marker, which takes an offset that no record has."""
        config = {"group.id": "counter", "enable.partition.eof": True, "isolation.level": "read_uncommitted"}
        with closing(self.settings.client(Consumer, config)) as reader:
            reader.assign([TopicPartition("__consumer_offsets", 0, 0)])
            records = 0
            while True:
                for record in take(reader, 10_000, 1):
                    if record.error():
                        return record.offset() - records
                    records += 1

    def arguments(self, names: Names) -> list[str]:
        """For the programs that the worker is compared with."""
        return [self.address, names.input, names.output, names.group]

    def worker(self, names: Names, log_level: str = "warning") -> list[str]:
        topics = ["--input", names.input, "--output", names.output, "--group", names.group]
        return [sys.executable, "-m", "streamer", "run", "--brokers", self.address, *topics, "--log-level", log_level]


@contextmanager
def new_bench() -> Iterator[Bench]:
    with LocalBroker(jvm=("-Xms1g", "-Xmx1g", "-XX:+UseParallelGC")) as broker:
        yield Bench(broker)


@contextmanager
def running(command: list[str], stderr: int | None = None) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stderr=stderr) as process:
        try:
            yield process
        finally:
            process.kill()


def check_running(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is not None:
        raise RuntimeError(f"{process.args!r} exited with status {process.returncode}")


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
