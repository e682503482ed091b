"""Exactly-once while workers and brokers fail."""

import signal
import sys
import time
from concurrent.futures import Future
from contextlib import suppress

import pytest
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from kafka import KafkaProducer

from streamer.kafka.cluster import Unreachable
from tests.broker import LocalCluster
from tests.kafka import faulty
from tests.kafka.chaos import Chaos, traffic
from tests.kafka.rig import Rig, message, wait_for
from tests.support import corpus_chats


def test_a_short_chaos_run_does_no_harm(own_broker, compiled, tmp_path):
    faults = ["kill amid-records", "join", "freeze after-offsets", "restart broker", "kill after-commit", "leave"]
    with own_broker() as broker, Rig(broker.address, tmp_path) as rig:
        harm = Chaos(broker, rig, seed=1, workers=2).run(traffic(corpus_chats(), 7000, seed=1), faults)
        assert not any(harm.values()), harm
        assert len(rig.read(rig.output, isolation="read_uncommitted")) > 7000


@pytest.mark.usefixtures("own_broker", "compiled")
def test_losing_the_transaction_coordinator_of_three_brokers_does_no_harm(tmp_path):
    with LocalCluster() as cluster, Rig(cluster.address, tmp_path) as rig:
        chaos = Chaos(cluster, rig, seed=1, workers=1)
        harm = chaos.run(traffic(corpus_chats(), 1000, seed=1), ["fail transaction coordinator"])
        assert not any(harm.values()), harm


@pytest.mark.usefixtures("own_broker", "compiled")
def test_a_worker_goes_on_when_the_group_coordinator_that_its_producer_knows_has_left(tmp_path):
    """librdkafka waits for that broker for ever, unless it happens to connect to another, as it now and then does."""
    with LocalCluster() as cluster, Rig(cluster.address, tmp_path) as rig:
        trap, events = tmp_path / "trap", [message(f"c{number}") for number in range(12)]
        rig.create(partitions=3)
        worker = rig.start(program=faulty.program(trap), session_timeout_ms=60_000).ready()
        rig.send(*events)
        rig.annotated(12)
        cluster.nodes[coordinator := rig.leader_of("__consumer_offsets")].stop()
        rig.drop_producer()
        wait_for(lambda: coordinator not in rig.admin.list_topics(timeout=30).brokers, "the broker to be fenced")

        # By this point the producer has made all its connections.
        faulty.set_trap(trap, "after-records", signal.SIGSTOP)
        rig.send(*events)
        wait_for(lambda: faulty.victim(trap, [worker]), "the worker to freeze")
        time.sleep(0.5)
        worker.process.send_signal(signal.SIGCONT)

        assert rig.positions(24) == {event["conversation_id"]: [0, 1] for event in events}
        worker.stop()


@pytest.mark.usefixtures("own_broker")
def test_a_partitions_end_is_never_made_up_while_its_leader_is_down(tmp_path):
    with LocalCluster() as cluster, Rig(cluster.address, tmp_path) as rig:
        rig.create()
        rig.send(message("c"), message("c"))
        cluster.nodes[rig.leader_of(rig.input)].stop()

        def end():
            with suppress(KafkaException):
                return rig.cluster.high_watermarks(rig.input, [0])

        assert wait_for(end, "another broker to lead") == {0: 2}


@pytest.mark.parametrize(("flaw", "harm"), [("no-restore", "annotated differently"), ("no-transactions", "doubled")])
def test_the_chaos_check_fails_without_a_safeguard(rig, flaw, harm):
    chaos = Chaos(None, rig, seed=1, flaw=flaw, workers=1)
    assert chaos.run(traffic(corpus_chats(), 600, seed=1), ["kill after-records"])[harm] > 0


def freeze_in_mid_transaction(rig, **settings):
    trap = rig.folder / "trap"
    rig.create()
    rig.send(message("c"))
    worker = rig.start(program=faulty.program(trap), **settings)
    wait_for(rig.committed, "the first commit")
    faulty.set_trap(trap, "after-records", signal.SIGSTOP)
    rig.send(message("c"))
    return wait_for(lambda: faulty.victim(trap, [worker]), "the worker to freeze")


def test_a_replaced_worker_cannot_commit_the_transaction_it_still_has_open(rig):
    zombie = freeze_in_mid_transaction(rig, session_timeout_ms=6000, transaction_timeout_ms=200_000)
    successor = rig.start()
    wait_for(lambda: successor.events("assigned"), "the group to go on")
    zombie.process.send_signal(signal.SIGCONT)
    wait_for(lambda: zombie.metric("streamer_recoveries_total"), "the zombie to find out")
    rig.send(message("c"))
    assert rig.positions(3) == {"c": [0, 1, 2]}


def test_a_worker_replaced_while_it_restores_does_not_take_its_successors_progress_for_a_gap(rig):
    trap = rig.folder / "trap"
    rig.create()
    rig.send(message("c"))
    first = rig.start()
    rig.annotated(1)
    first.stop()
    faulty.set_trap(trap, "before-restore", signal.SIGSTOP)
    zombie = rig.start(program=faulty.program(trap), session_timeout_ms=3000)
    wait_for(lambda: faulty.victim(trap, [zombie]), "the worker to freeze")
    successor = rig.start()
    rig.send(message("c"))
    rig.annotated(2)
    successor.stop()

    zombie.process.send_signal(signal.SIGCONT)
    zombie.ready()
    rig.send(message("c"))
    assert rig.positions(3) == {"c": [0, 1, 2]}


def test_a_worker_whose_transaction_timed_out_neither_skips_nor_repeats_that_batch(rig):
    worker = freeze_in_mid_transaction(rig, session_timeout_ms=120_000, transaction_timeout_ms=2000)
    wait_for(lambda: rig.cluster.high_watermarks(rig.output, [0])[0] >= 4, "the broker's abort marker")
    worker.process.send_signal(signal.SIGCONT)
    rig.send(message("c"))
    assert rig.positions(3) == {"c": [0, 1, 2]}
    assert len(rig.read(rig.output, isolation="read_uncommitted")) > 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports a process's open files")
def test_a_worker_that_starts_again_lets_go_of_its_old_connections(rig):
    rig.create()
    worker = rig.start().ready()
    files = []
    for recoveries in range(1, 4):
        rig.grow(rig.input, 1 + recoveries)
        wait_for(lambda due=recoveries: worker.metric("streamer_recoveries_total") >= due, "the worker to start again")
        files.append(worker.ready().metric("process_open_fds"))
    assert files[-1] < 1.5 * files[0], files


def test_state_committed_behind_anothers_open_transaction_is_restored(rig):
    rig.create()
    first = rig.start().ready()
    other = KafkaProducer(bootstrap_servers=rig.address, transactional_id=rig.input, transaction_timeout_ms=200_000)
    other.init_transactions()
    other.begin_transaction()
    other.send(rig.state, b"never committed", b"c").get()
    rig.send(message("c"), message("c"))
    rig.annotated(2)
    first.stop()

    rig.send(message("c"))
    second = rig.start()
    wait_for(lambda: second.events("assigned"), "the assignment")
    with pytest.raises(AssertionError):
        wait_for(lambda: second.get("/readyz")[0] != 503, seconds=1.5)
    assert second.get("/healthz")[0] == 200
    other.abort_transaction()
    other.close()
    assert rig.positions(3) == {"c": [0, 1, 2]}


def test_an_administrative_request_is_not_awaited_for_ever(rig, monkeypatch):
    """These two are asked between batches, where a `KafkaException` is let pass."""
    rig.create()
    topic = rig.cluster.describe(rig.input)
    with monkeypatch.context() as patch:
        patch.setattr("streamer.kafka.cluster._OVERDUE_SECONDS", 0.01)
        for request in "describe_topics", "delete_records":
            patch.setattr(AdminClient, request, lambda *_, **__: {topic.name: Future()})
        with pytest.raises(Unreachable, match="unanswered"):
            rig.cluster.has_changed(topic)
        with pytest.raises(Unreachable, match="unanswered"):
            rig.cluster.delete_before(topic.name, {0: 0})
