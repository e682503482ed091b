"""How often a worker commits and how much at once, on a quiet stream and under a quota."""

import time

import pytest
from confluent_kafka import ThrottleEvent

from streamer.kafka.pacing import Pacing
from tests.kafka.chaos import traffic
from tests.kafka.rig import Rig, annotated_by_library, by_conversation, message, wait_for
from tests.support import corpus_chats


def test_the_limit_grows_only_while_full_batches_are_quick():
    pacing = Pacing(2000)
    pacing.note_commit(100, 0.01)
    pacing.note_commit(512, 3)
    assert pacing.records == 512
    for _ in range(10):
        pacing.note_commit(pacing.records, 0.01)
    assert pacing.records == 2000


def test_slow_commits_shrink_the_limit_but_only_timeouts_bring_it_to_one():
    pacing = Pacing(2000)
    pacing.records = 2000
    for _ in range(10):
        pacing.note_commit(pacing.records, 6)
    assert pacing.records == 512
    for _ in range(3):
        pacing.note_timeout(pacing.records)
    assert pacing.records == 1
    pacing.note_commit(1, 0.01)
    assert pacing.records == 2


def test_a_timeout_under_a_quota_is_extended_unless_the_operator_set_it():
    ours, theirs = Pacing(2000), Pacing(2000, given_timeout=5)
    for pacing in (ours, theirs):
        pacing.note_throttle(ThrottleEvent("broker", 1, 4.0))
        pacing.note_timeout(500)
    assert (ours.timeout_seconds, theirs.timeout_seconds) == (30, 5)


def test_without_a_quota_only_timeouts_in_a_row_extend_it():
    pacing = Pacing(2000)
    pacing.note_timeout(500)
    pacing.note_commit(1, 0.01)
    pacing.note_timeout(500)
    assert pacing.timeout_seconds == 10
    pacing.note_timeout(50)
    assert pacing.timeout_seconds == 30


def test_a_trickle_is_committed_no_more_often_than_the_interval(rig):
    rig.create()
    worker = rig.start("--commit-interval-ms", "500").ready()
    began = time.monotonic()
    for _ in range(40):
        rig.send(message("c"))
        time.sleep(0.03)
    wait_for(lambda: worker.metric("streamer_records_total") == 40, "all to be committed")
    assert worker.metric("streamer_batch_seconds_count") <= (time.monotonic() - began) / 0.5 + 2
    assert rig.positions(40) == {"c": list(range(40))}


def test_a_trickle_is_fetched_many_records_at_a_time(rig):
    rig.create()
    worker = rig.start("--log-level", "debug", debug="protocol").ready()
    rig.send(message("c"))
    rig.annotated(1)
    began, logged = time.monotonic(), len(worker.log.read_text())
    for _ in range(300):
        rig.send(message("c"))
    fetches = worker.log.read_text()[logged:].count("Sent FetchRequest")
    assert 0 < fetches <= (time.monotonic() - began) / 0.02 + 10
    assert rig.positions(301) == {"c": list(range(301))}


@pytest.mark.parametrize(
    ("options", "settings"), [(["--commit-interval-ms", "0"], {}), ([], {"fetch_wait_max_ms": 500})]
)
def test_the_broker_gathers_nothing_for_those_who_want_the_least_delay_or_set_their_own_wait(rig, options, settings):
    rig.create()
    worker = rig.start("--log-level", "debug", *options, debug="conf", **settings).ready()
    logged = worker.log.read_text()
    assert "fetch.wait.max.ms" in logged
    assert "fetch.min.bytes" not in logged


def test_a_backlog_gets_through_a_quota_that_it_would_outlast_as_one_batch(own_broker, compiled, tmp_path):
    """The quota's window and the timeout are both below their defaults, to keep this short."""
    events = [event | {"padding": "x" * 1000} for event in traffic(corpus_chats(), 6000, seed=3)]
    with own_broker(settings={"quota.window.num": 3}) as broker, Rig(broker.address, tmp_path) as rig:
        broker.limit_producer("streamer", 2**20)
        rig.create()
        rig.send(*events)
        worker = rig.start(transaction_timeout_ms=4000)
        assert by_conversation(rig.annotated(len(events))) == annotated_by_library(events)
        wait_for(lambda: worker.metric("streamer_throttled_seconds_total"), "the quota to be reported")
