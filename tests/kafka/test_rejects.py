"""Records that cannot be read or published."""

import json

from kafka import KafkaProducer

from streamer.kafka.headers import CAUSE, PART, PLACE
from tests.kafka.rig import home_of, message, wait_for


def encoded(event):
    return json.dumps(event).encode()


def test_bad_records_are_set_aside_once_with_bytes_place_and_cause(rig):
    bad = [b"", b'{"text": "where is my', b"[1,2]", b"\xff\xfe\x00"]
    keyed_only = b'{"role": "agent", "text": "\\u597d\\u7684\\ud83d"}'
    rig.create()
    rig.send_raw((None, encoded(message("c"))), (b"k", None), *((b"k", value) for value in bad), (b"c", keyed_only))
    worker = rig.start()

    assert [(event["conversation_id"], event["text"]) for event in rig.annotated(2)][1] == ("c", "好的\ufffd")
    rejects = rig.read(rig.rejects, 4)
    assert [(record.key, record.value) for record in rejects] == [(b"k", value) for value in bad]
    assert [dict(record.headers)[PLACE].decode() for record in rejects] == [f"{rig.input}/0/{n}" for n in range(2, 6)]
    assert b"not UTF-8" in dict(rejects[-1].headers)[CAUSE]
    wait_for(lambda: worker.metric("streamer_skipped_total", reason="tombstone") == 1)
    worker.stop()
    assert "where is my" not in worker.log.read_text()

    rig.send(message("c"))
    rig.start()
    assert rig.positions(3) == {"c": [0, 1, 2]}
    assert len(rig.read(rig.rejects)) == 4


def test_each_event_near_the_size_limit_is_published_or_rejected(rig):
    rig.create(partitions=2)
    rig.create(rig.output, max_message_bytes=4000)
    events = [message("c", "x" * size) for size in range(3000, 4100, 20)] + [message("c")] * 200
    away = 1 - home_of("c", 2)
    rig.send(*events, partition=away)
    worker = rig.start()

    wait_for(lambda: worker.metric("streamer_records_total") == 2 * len(events), "each to be re-keyed and settled")
    published, rejects = rig.annotated(200), rig.read(rig.rejects, 1)
    offsets = [int(dict(record.headers)[PLACE].decode().removeprefix(f"{rig.input}/{away}/")) for record in rejects]
    assert sorted([event["annotation"]["position"] for event in published] + offsets) == list(range(len(events)))
    assert [json.loads(record.value) for record in rejects] == [events[offset] for offset in offsets]
    assert all(b"max.message.bytes" in dict(record.headers)[CAUSE] for record in rejects)
    assert len(published) > 200


def test_an_event_that_just_fits_the_input_fits_the_topics_that_the_worker_makes(rig):
    rig.create(partitions=2, max_message_bytes=2_000_000)
    rig.send(message("c", "x" * 1_999_800), partition=1 - home_of("c", 2))
    rig.start()
    assert rig.positions(1) == {"c": [0]}


def test_a_record_too_large_even_for_the_rejects_goes_in_parts(rig):
    rig.create(max_message_bytes=10_000)
    value = encoded(message("c", "la " * 60_000))
    producer = KafkaProducer(bootstrap_servers=rig.address, compression_type="gzip")
    producer.send(rig.input, value).get()
    producer.close()
    rig.start()
    parts = rig.read(rig.rejects, 3)
    assert [dict(record.headers)[PART] for record in parts] == [b"1/3", b"2/3", b"3/3"]
    assert b"".join(record.value for record in parts) == value


def test_a_new_group_that_can_read_nothing_stops_with_nothing_committed(rig):
    rig.create(partitions=3)
    rig.send_raw(*((b"%d" % n, encoded({"sender_id": n, "event": "user", "text": "Hi"})) for n in range(100)))
    assert "--format" in rig.start().refusal()
    assert (rig.committed(), rig.read(rig.rejects)) == ({}, [])

    rig.start("--format", "rasa")
    assert len(rig.annotated(100)) == 100


def test_that_stop_can_be_waived(rig):
    rig.create()
    rig.send_raw(*[(None, b"junk")] * 100)
    rig.start("--accept-rejects")
    assert len(rig.read(rig.rejects, 100)) == 100


def test_rejects_stop_no_group_that_has_read_one_record(rig):
    junk = (None, b"junk")
    rig.create()
    rig.send_raw(*[junk] * 99, (None, encoded(message("c"))), *[junk] * 150)
    worker = rig.start()
    rig.read(rig.rejects, 249)
    worker.stop()
    rig.send_raw(*[junk] * 150, (None, encoded(message("c"))))
    rig.start()
    assert rig.positions(2) == {"c": [0, 1]}


def test_a_lone_bad_first_record_is_rejected_without_waiting_for_a_hundred(rig):
    rig.create()
    rig.send_raw((None, b"junk"))
    worker = rig.start()
    assert len(rig.read(rig.rejects, 1)) == 1
    rig.send_raw(*[(None, b"junk")] * 99)
    assert "the first 100 records" in worker.refusal()


def test_a_partition_of_junk_stops_no_worker_of_a_group_that_reads_another(rig):
    rig.create(partitions=2)
    workers = [rig.start(), rig.start()]
    wait_for(lambda: all(worker.events("restored") for worker in workers), "both workers to have a partition")
    rig.send(message("c"))
    rig.annotated(1)
    rig.send_raw(*[(None, b"junk")] * 100, partition=1 - home_of("c", 2))
    assert len(rig.read(rig.rejects, 100)) == 100
