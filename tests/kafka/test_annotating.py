"""What a subscriber sees when nothing fails."""

import json
import time
import zlib

import confluent_kafka
import msgpack
from kafka import KafkaProducer

from streamer.kafka.headers import PLACE
from tests.kafka.rig import annotated_by_library, by_conversation, home_of, message, wait_for
from tests.support import corpus_events


def test_chats_come_out_as_the_library_annotates_them_across_a_restart(rig):
    events = sorted(corpus_events(), key=lambda event: event["timestamp"])
    half = len(events) // 2
    rig.create(partitions=3)
    rig.send(*events[:half])
    worker = rig.start()
    rig.annotated(half)
    worker.stop()
    rig.send(*events[half:])
    rig.start("--batch-size", "50")

    records = rig.read(rig.output, len(events))
    assert by_conversation(json.loads(record.value) for record in records) == annotated_by_library(events)
    for record in records:
        assert record.key.decode() == json.loads(record.value)["conversation_id"]
        assert record.partition == home_of(record.key.decode(), 3)
    assert rig.read(rig.rekey) == []
    assert all(record.partition == home_of(record.key.decode(), 3) for record in rig.read(rig.state) if record.key)


def test_crc32_murmur2_and_keyless_producers_write_to_one_conversation(rig):
    rig.create(partitions=4)
    name = next(name for name in map("会话{}".format, range(99)) if zlib.crc32(name.encode()) % 4 != home_of(name, 4))
    crc32 = confluent_kafka.Producer({"bootstrap.servers": rig.address})
    elsewhere = (home_of(name, 4) + 1) % 4

    def by_crc32(event):
        crc32.produce(rig.input, json.dumps(event), name)
        crc32.flush()

    routes = [
        by_crc32,
        rig.send,
        lambda event: rig.send(event, keyed=False, partition=elsewhere),
        lambda event: rig.send_raw((b"another key", json.dumps(event).encode()), partition=elsewhere),
        rig.send,
        by_crc32,
    ]
    workers = [rig.start(), rig.start()]
    wait_for(lambda: all(worker.events("restored") for worker in workers), "both workers to have partitions")
    events = [event | {"conversation_id": name} for event in corpus_events()[: len(routes)]]
    for count, (route, event) in enumerate(zip(routes, events, strict=True), 1):
        route(event)
        seen = rig.annotated(count)

    assert by_conversation(seen) == annotated_by_library(events)
    wait_for(lambda: sum(worker.metric("streamer_records_total", outcome="rekeyed") for worker in workers) == 4)


def test_rekeyed_records_are_purged_once_read(rig):
    rig.create(partitions=2)
    rig.send(message("c"), partition=1 - home_of("c", 2))
    rig.start()
    rig.annotated(1)
    wait_for(lambda: not rig.read(rig.rekey), "the purge")


def test_headers_and_record_times_pass_through_directly_and_by_the_rekey_topic(rig):
    rig.create(partitions=2)
    headers = [("trace", b"\x00\xff"), ("trace", b"again"), (PLACE, b"the sender's own")]
    then = int(time.time() - 3600) * 1000
    for partition in (0, 1):
        rig.send(message("c"), partition=partition, headers=headers, timestamp_ms=then)
    rig.start()
    assert [(record.headers, record.timestamp) for record in rig.read(rig.output, 2)] == [(headers, then)] * 2


def test_a_record_time_that_the_output_would_refuse_costs_no_message(rig):
    rig.create(partitions=2, message_timestamp_after_max_ms=2**62)
    rig.create(rig.output, message_timestamp_after_max_ms=3_600_000)
    for partition in (0, 1):
        rig.send(message("c"), partition=partition, timestamp_ms=int(time.time() + 86_400) * 1000)
    rig.start()
    assert [record.timestamp / 1000 <= time.time() for record in rig.read(rig.output, 2)] == [True, True]


def test_a_header_name_that_is_not_utf8_costs_no_message(rig):
    class Latin1(str):
        def encode(self, *_):
            return super().encode("latin-1")

    rig.create()
    rig.send(message("c"), headers=[(Latin1("café"), b"")])
    worker = rig.start()
    assert rig.positions(1) == {"c": [0]}
    wait_for(lambda: worker.metric("streamer_ignored_fields_total", field="headers") == 1)


def test_either_encoding_comes_in_and_messagepack_goes_out(rig):
    events = corpus_events(1)
    rig.create(partitions=2)
    encoders = (msgpack.packb, lambda event: json.dumps(event).encode())
    rig.send_raw(*((None, encoders[n % 2](event)) for n, event in enumerate(events)), partition=0)
    rig.start("--output-encoding", "msgpack")
    seen = [msgpack.unpackb(record.value) for record in rig.read(rig.output, len(events))]
    assert by_conversation(seen) == annotated_by_library(events)


def test_aborted_input_is_not_annotated_and_expired_markers_are_no_gap(rig):
    rig.create()
    producer = KafkaProducer(bootstrap_servers=rig.address, transactional_id=rig.input)
    producer.init_transactions()
    for text, end in (("aborted", producer.abort_transaction), ("committed", producer.commit_transaction)):
        producer.begin_transaction()
        producer.send(rig.input, json.dumps(message("c", text)).encode()).get()
        end()
    producer.close()
    worker = rig.start()
    assert [event["text"] for event in rig.annotated(1)] == ["committed"]

    wait_for(lambda: rig.committed() == {0: 4}, "the offset to pass the last marker")
    worker.stop()
    rig.cluster.delete_before(rig.input, {0: 4})
    rig.send(message("c"))
    rig.start()
    assert rig.positions(2) == {"c": [0, 1]}


def test_two_pipelines_on_one_input_share_no_state(rig):
    rig.create()
    rig.send(message("c"), message("c"))
    rig.start()
    assert rig.positions(2) == {"c": [0, 1]}
    rig.output += "-second"
    rig.start()
    assert rig.positions(2) == {"c": [0, 1]}


def test_a_private_note_reaches_no_topic(rig):
    def chatwoot(id, content, kind="incoming", **fields):
        nested = {"id": 7, "messages": [{"id": 99, "private": True, "content": "SECRET nested"}]}
        record = {"event": "message_created", "id": id, "content": content, "message_type": kind, "private": False}
        return json.dumps(record | {"conversation": nested} | fields).encode()

    note = chatwoot(2, "SECRET note", "outgoing", private=True)
    values = [chatwoot(1, "Can I have a refund?"), note, note[:-9], chatwoot(3, "Hello?"), chatwoot(4, "x" * 9000)]
    rig.create(partitions=2)
    rig.create(rig.output, max_message_bytes=8000)
    rig.send_raw(*((None, value) for value in values), partition=1 - home_of("7", 2))
    rig.start("--format", "chatwoot")

    assert [event["text"] for event in rig.annotated(2)] == ["Can I have a refund?", "Hello?"]
    assert len(rig.read(rig.rejects, 2)) == 2
    for topic in (rig.rekey, rig.output, rig.rejects, rig.state):
        assert any(rig.cluster.high_watermarks(topic, range(rig.cluster.describe(topic).partitions)).values())
        records = rig.read(topic)
        assert "SECRET" not in repr([(record.key, record.value, record.headers) for record in records])
    assert "SECRET" not in rig.logs()


def test_rasas_repeats_are_told_from_its_redeliveries(rig):
    said = {"sender_id": "c1", "event": "bot", "timestamp": 1700000001.25, "text": "Which order is it?"}
    records = [said, said, {"sender_id": "c1", "event": "slot"}, said | {"timestamp": 1700000090.5}]
    rig.create(partitions=2)
    rig.send_raw(*((None, json.dumps(record).encode()) for record in records), partition=0)
    worker = rig.start("--format", "rasa")
    assert rig.positions(2) == {"c1": [0, 1]}
    wait_for(lambda: worker.metric("streamer_skipped_total") == 2)
