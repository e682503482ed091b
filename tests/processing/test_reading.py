"""Records that are read together, as columns, fare exactly as they do one at a time."""

import json
from collections import Counter

import msgpack
import msgspec
import pytest
from confluent_kafka import Message
from hypothesis import given
from hypothesis import strategies as st

from streamer.codecs.json import JSON_DECODER, JSON_ENCODER, MAX_NESTING
from streamer.codecs.python import PythonDecoder, PythonEncoder
from streamer.codecs.registry import VALUE_SCHEMA_HEADER
from streamer.kafka.values import RecordDecoder
from streamer.processing.outcomes import Dropped
from streamer.processing.private_notes import suspects
from streamer.processing.reading import Reader
from tests.processing.test_private_notes import MARKS

PLAIN = {"conversation_id": "c", "role": "agent", "text": "Hello"}
NESTED_NOTE = {"private": True, "text": "SECRET"}
CHANGES = [
    *MARKS,
    *({"private": value} for value in (False, None, "no", 0)),
    *({"visibility": value} for value in (True, "public", ["agents"])),
    *({"meta": value} for value in (NESTED_NOTE, [1, NESTED_NOTE], json.dumps(NESTED_NOTE), {"a": 1}, "web", [])),
    *({"internal_notes": value} for value in ("SECRET", "no")),
    *({"conversation_id": value} for value in (None, "", 7, [7])),
    *({"speaker": value} for value in ("Mei", 7, NESTED_NOTE)),
    *({"role": value} for value in ("User", None, ["agent"])),
    *({"text": value} for value in (None, 5, "好\ud83d", json.dumps(NESTED_NOTE))),
    *({"timestamp": value} for value in ("2026-03-01T10:00:00Z", "never")),
    {"role": "note", "speaker": "Mei"},
    {"annotation": {"position": 3}},
    {"message_id": 1.0, "reply_to": ""},
    {"deep": json.loads("[" * (MAX_NESTING + 1) + "]" * (MAX_NESTING + 1))},
]


def as_json(event):
    return json.dumps(event).encode()


def as_record(event, headers=None):
    return Message(value=as_json(event), key=b"by key", headers=headers)


ROUTES = {
    "JSON": (Reader(JSON_DECODER, JSON_ENCODER), as_json),
    "Python": (Reader(PythonDecoder(), PythonEncoder()), dict),
    "Kafka": (Reader(RecordDecoder(Counter()), JSON_ENCODER), as_record),
}


def assert_read_alike(reader, records):
    def shown(outcome):
        _, *rest = msgspec.structs.astuple(outcome)
        return [repr(outcome.cause), outcome.fields] if isinstance(outcome, Dropped) else rest

    together = reader.read(records, None)
    assert [outcome.origin for outcome in together] == list(range(len(records)))
    assert list(map(shown, together)) == [shown(*reader.read([record], None)) for record in records]


@pytest.mark.parametrize("route", ROUTES)
def test_one_odd_record_among_plain_ones(route):
    reader, write = ROUTES[route]
    plain = [write(PLAIN)] * 20
    assert reader.decoder.decode_all(plain)
    for change in CHANGES:
        assert_read_alike(reader, [*plain, write(PLAIN | change), *plain])


@pytest.mark.parametrize("route", ROUTES)
@given(st.lists(st.lists(st.sampled_from(CHANGES), max_size=2), max_size=5))
def test_several_odd_records(route, odd):
    reader, write = ROUTES[route]
    events = [PLAIN | {name: value for change in changes for name, value in change.items()} for changes in odd]
    assert_read_alike(reader, list(map(write, events + [PLAIN] * 20)))


def test_a_number_is_not_taken_for_the_yes_that_it_equals():
    events = [PLAIN | {"visibility": True}] * 20 + [PLAIN | {"visibility": 1}]
    assert isinstance(ROUTES["Python"][0].read(events, None)[-1], Dropped)


def test_odd_kafka_records():
    reader, traced = ROUTES["Kafka"][0], [as_record(PLAIN, [("traceparent", b"00-1")])] * 20
    assert reader.decoder.decode_all(traced)
    by_header = [as_record(PLAIN, [header]) for header in (("private", b"true"), (VALUE_SCHEMA_HEADER, b"\x01"))]
    for odd in *by_header, *(Message(value=value) for value in (None, b"", b"[1]", msgpack.packb(PLAIN))):
        assert_read_alike(reader, [*traced, odd])


def test_records_that_each_have_their_own_names_are_looked_into_only_a_few_times():
    looks = Counter()

    class Watched(dict):
        def get(self, *arguments):
            looks[id(self)] += 1
            return super().get(*arguments)

    records = [Watched(PLAIN | {f"field_{at}": NESTED_NOTE if at == 7 else at}) for at in range(500)]
    assert 7 in suspects(records)
    assert 0 < max(looks.values()) < 20
