"""A pipeline under test: its topics, its workers as real processes, and kafka-python as producer and subscriber."""

import json
import os
import signal
import subprocess
import time
import urllib.error
import urllib.request
import uuid
from collections import defaultdict

from confluent_kafka import ConsumerGroupTopicPartitions
from confluent_kafka.admin import (
    AclBinding,
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
)
from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.partitioner.default import murmur2
from prometheus_client.parser import text_string_to_metric_families

from streamer import Annotator
from streamer.kafka.cluster import Cluster
from streamer.kafka.settings import ClientSettings
from streamer.kafka.topics import Names
from tests.broker import free_port
from tests.support import ROOT, STREAMER

PATIENCE_SECONDS = 90


def wait_for(condition, what="a condition", seconds=PATIENCE_SECONDS, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return result


def home_of(conversation_id, partitions):
    """By kafka-python's murmur2, not the worker's."""
    return (murmur2(str(conversation_id).encode()) & 0x7FFFFFFF) % partitions


def message(conversation_id, text="Where is my order?", **fields):
    return {"conversation_id": conversation_id, "role": "customer", "text": text, **fields}


def by_conversation(events):
    chats = defaultdict(list)
    for event in events:
        chats[event["conversation_id"]].append(event)
    return dict(chats)


def annotated_by_library(events, model="default"):
    return by_conversation(filter(None, Annotator(model).annotate_batch(events)))


def spawn(command, log, environment):
    with log.open("wb") as file:
        return subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | environment, cwd=ROOT)


class Worker:
    def __init__(self, command, log, environment, launch=spawn):
        self.log, self.port = log, free_port()
        log.touch()
        self.process = launch([*map(str, command), "--metrics-port", str(self.port)], log, environment)

    def events(self, name):
        lines = self.log.read_text().split("\n")[:-1]
        return [entry for line in lines if line.startswith("{") and (entry := json.loads(line))["event"] == name]

    def get(self, path):
        """The status and the body; no status if nothing listens."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, ""
        except OSError:
            return None, ""

    def metric(self, name, **labels):
        """The sum of the samples with these labels."""
        samples = (one for family in text_string_to_metric_families(self.get("/metrics")[1]) for one in family.samples)
        return sum(one.value for one in samples if one.name == name and labels.items() <= one.labels.items())

    def ready(self):
        wait_for(lambda: self.process.poll() is not None or self.get("/readyz")[0] == 200, "the worker to be ready")
        assert self.process.poll() is None, self.log.read_text()
        return self

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE_SECONDS) == 0, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def refusal(self):
        """The one line with which it stops."""
        status = self.process.wait(PATIENCE_SECONDS)
        lines = [line for line in self.log.read_text().splitlines() if not line.startswith("{")]
        assert (status, len(lines)) == (2, 1), (status, self.log.read_text())
        return lines[0]


class Rig:
    def __init__(self, address, folder, patience=PATIENCE_SECONDS):
        self.address, self.folder, self.patience = address, folder, patience
        stem = f"test-{uuid.uuid4().hex[:8]}"
        self.input, self.output, self.rejects = f"{stem}-in", f"{stem}-out", f"{stem}-out.rejects"
        self.names = Names.derive(self.input, self.output)
        self.rekey = f"{self.names.internal}.rekey"
        self.admin = AdminClient({"bootstrap.servers": address, "log_level": 0, "allow.auto.create.topics": False})
        self.cluster = Cluster(ClientSettings(address))
        self.workers = []
        self._producer = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()
        self.drop_producer()

    @property
    def state(self):
        (name,) = (name for name in self.cluster.topic_names() if name.startswith(f"{self.names.internal}.state"))
        return name

    def create(self, topic=None, partitions=1, **config):
        topic, config = topic or self.input, {name.replace("_", "."): str(value) for name, value in config.items()}
        self.admin.create_topics([NewTopic(topic, partitions, config=config)])[topic].result()
        self.cluster.describe(topic, partitions)

    def alter(self, topic, name, value):
        entry = ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", topic, incremental_configs=[entry])
        self.admin.incremental_alter_configs([resource])[resource].result()

    def grow(self, topic, partitions):
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result()
        self.cluster.describe(topic, partitions)
        self.drop_producer()

    def delete(self, topic):
        self.admin.delete_topics([topic])[topic].result()
        wait_for(lambda: topic not in self.cluster.topic_names(), "the topic to go")
        self.drop_producer()

    def leader_of(self, topic):
        """The id of the broker that leads its first partition."""
        return self.admin.list_topics(topic, 30).topics[topic].partitions[0].leader

    def move_group(self, offset):
        group = self.names.group
        self.admin.alter_consumer_group_offsets([ConsumerGroupTopicPartitions(group, [offset])])[group].result()

    def allow(self, kind, prefix, *operations):
        """Let the user `worker` do these things to resources whose names start so."""
        rights = [AclBinding(kind, prefix, "PREFIXED", "User:worker", "*", one, "ALLOW") for one in operations]
        for granted in self.admin.create_acls(rights).values():
            granted.result()

    def start(self, *options, program=STREAMER, launch=spawn, **settings):
        """A worker. `settings` are librdkafka's, with underscores for dots."""
        command = [*program, "run", "--brokers", self.address, "--input", self.input, "--output", self.output, *options]
        environment = {f"STREAMER_KAFKA_{name.upper()}": str(value) for name, value in settings.items()}
        self.workers.append(Worker(command, self.folder / f"worker-{len(self.workers)}.log", environment, launch))
        return self.workers[-1]

    def send(self, *events, keyed=True, **options):
        """Events as JSON, keyed by conversation unless told otherwise."""
        keys = [str(event["conversation_id"]).encode() if keyed else None for event in events]
        values = [json.dumps(event, ensure_ascii=False).encode() for event in events]
        self.send_raw(*zip(keys, values, strict=True), **options)

    def send_raw(self, *keys_and_values, topic=None, **options):
        self._producer = self._producer or KafkaProducer(
            bootstrap_servers=self.address.split(","), max_request_size=2**24
        )
        sent = [self._producer.send(topic or self.input, value, key, **options) for key, value in keys_and_values]
        self._producer.flush()
        for receipt in sent:
            receipt.get()

    def read(self, topic, at_least=0, isolation="read_committed"):
        """All that the topic holds, once that is at least so many records."""
        wait_for(lambda: topic in self.cluster.topic_names(), f"topic {topic}")
        partitions = [TopicPartition(topic, n) for n in range(self.cluster.describe(topic).partitions)]
        consumer = KafkaConsumer(
            bootstrap_servers=self.address.split(","),
            isolation_level=isolation,
            auto_offset_reset="earliest",
            fetch_max_wait_ms=50,
            max_poll_records=10_000,
        )
        records = []

        def has_all():
            while batch := consumer.poll(100):
                records.extend(record for some in batch.values() for record in some)
            if len(records) < at_least:
                assert not self.workers or any(worker.process.poll() is None for worker in self.workers)
                return False
            return all(consumer.position(at) >= end for at, end in consumer.end_offsets(partitions).items())

        try:
            consumer.assign(partitions)
            wait_for(has_all, f"{at_least} records in {topic}", self.patience)
        except AssertionError as error:
            raise AssertionError(f"{error}; {len(records)} came\n{self.logs()}") from None
        finally:
            consumer.close()
        return records

    def annotated(self, at_least):
        return [json.loads(record.value) for record in self.read(self.output, at_least)]

    def positions(self, at_least):
        chats = by_conversation(self.annotated(at_least))
        return {name: [event["annotation"]["position"] for event in chat] for name, chat in chats.items()}

    def stored(self):
        """The state topic as compaction would leave it, without its checkpoints."""
        latest = {record.key: record.value for record in self.read(self.state)}
        return {key.decode(): value for key, value in latest.items() if key and value is not None}

    def committed(self, topic=None):
        topic = topic or self.input
        return self.cluster.committed(self.names.group, topic, self.cluster.describe(topic).partitions)

    def logs(self):
        return "\n".join(worker.log.read_text()[-2000:] for worker in self.workers)

    def drop_producer(self):
        if self._producer:
            self._producer.close(timeout=1)
        self._producer = None
