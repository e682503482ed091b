"""Following a topic, on a real broker."""

import re
import time

import msgpack
import pytest
from playwright.sync_api import expect

from streamer.samples import CHATS
from tests.broker import LocalBroker, can_run_locally
from tests.dashboard.rig import Server, annotated, close, say, two_questions
from tests.kafka.rig import Rig, wait_for
from tests.support import streamer


@pytest.fixture
def rig(broker, tmp_path):
    with Rig(broker.address, tmp_path) as rig:
        yield rig


def following(rig, topic, *options):
    return Server(rig.folder, "--brokers", rig.address, "--topic", topic, *options)


def test_from_kafka_through_the_worker_to_the_browser(rig, page):
    rig.cluster.create(rig.input, 2, {})
    with following(rig, rig.output) as server:
        page.goto(server.url)
        expect(page.get_by_text("does not exist yet")).to_be_visible()
        rig.start().ready()
        rig.send(say("live", "customer", "什么时候发货？"))
        expect(page.locator(".row .item")).to_have_text("什么时候发货？")
        expect(page.locator("#notices")).to_be_empty()

        assert streamer("replay", CHATS, "--brokers", rig.address, "--topic", rig.input).returncode == 0
        page.get_by_role("link", name="Replayed").click()
        expect(page.locator(".row")).to_have_count(2)
        assert server.listed() == ["live"]
        assert server.http.post("events", json=say("live", "agent", "Hi")).status_code == 409


def test_the_page_shows_links_threads_doubt_and_what_waits(rig, page):
    rig.cluster.create(rig.input, 1, {})
    *first, answer = two_questions(start=time.time() - 400)
    rig.send(*first)
    with following(rig, rig.input) as server:
        page.goto(f"{server.url}?chat=order")
        expect(page.locator(".message[data-fate=waiting]")).to_have_count(2)
        rig.send(answer)
        expect(page.locator(".fate")).to_have_text(["Answered by #3 in 40s", re.compile(r"Waiting \dm \d\ds")])
        expect(page.locator(".row .item")).to_have_text(["可以开发票吗"])
        expect(page.locator(".row .timer")).to_have_attribute("data-pace", "late")
        expect(page.locator(".chip.act")).to_have_text(
            ["Open question", "Yes/no question", "Statement", "Statement? 40%"]
        )
        arcs = "paths => paths.map((p) => [+p.dataset.from, +p.dataset.to, getComputedStyle(p).strokeDasharray])"
        assert page.locator("#arcs path").evaluate_all(arcs) == [[2, 1, "none"], [3, 0, "3px, 5px"]]
        colours = page.locator(".node").evaluate_all("nodes => nodes.map((n) => getComputedStyle(n).borderColor)")
        assert colours[0] == colours[3] != colours[1] == colours[2]

        rig.send(annotated(close("order"), 4))
        page.get_by_role("link", name="Overview").click()
        expect(page.locator(".outcome b")).to_have_text(["1 of 2 · 50%", "1 of 1 · 100%"])
        expect(page.locator(".card.acts li").first).to_have_text("Statement50%")


def test_a_restart_brings_back_the_queue_with_its_corrections(rig):
    rig.cluster.create(rig.input, 2, {})
    rig.send(annotated(say("ancient", "customer", "Hi?"), 0, [0]), timestamp_ms=int(1000 * (time.time() - 3 * 3600)))
    rig.send(annotated(say("idle", "customer", "Hi?"), 0, [0]), timestamp_ms=int(1000 * (time.time() - 3600)))
    rig.send(*two_questions())
    for is_first in (True, False):
        with following(rig, rig.input) as server:
            wait_for(lambda: server.state()["overview"]["messages"] == 5 and server.listed() == ["order"], "the topic")
            assert server.listed(list="unanswered") == ["idle"]
            if is_first:
                server.edit("PUT", "labels/1", "order", {"act": "REQUEST"})
                server.edit("PUT", "answered/1", "order")
            restored = server.conversation("order")
            assert (restored["stored"], restored["labels"]) == (False, {"1": {"act": "REQUEST"}})
            assert (restored["waiting"], restored["marked_answered"]) == ([], [1])


def test_messagepack_new_partitions_and_records_that_cannot_be_shown(rig):
    rig.cluster.create(rig.input, 1, {})
    rig.send(say("raw", "customer", "secret"))
    rig.send_raw((b"k", None), (b"k", b"\xff"))
    with following(rig, rig.input) as server:
        [notice] = wait_for(lambda: [text for text in server.state()["notices"] if ": 2." in text], "the notice")
        assert f"{rig.input}/0/2" in notice and "secret" not in notice
        rig.cluster.grow(rig.input, 2)
        rig.cluster.describe(rig.input, 2)
        rig.drop_producer()
        rig.send_raw((b"order", msgpack.packb(two_questions()[0])), partition=1)
        wait_for(lambda: server.listed() == ["order"], "the new partition")


def test_a_broker_outage_is_shown_and_survived(tmp_path):
    if not can_run_locally():
        pytest.skip("this test starts a broker of its own, which needs Java 17 and Maven")
    with LocalBroker() as broker, Rig(broker.address, tmp_path) as rig:
        rig.cluster.create(rig.input, 1, {})
        with following(rig, rig.input) as server:
            broker.stop()
            wait_for(lambda: any("Cannot read" in text for text in server.state()["notices"]), "the notice")
            broker.start()
            rig.send(*two_questions())
            wait_for(lambda: server.listed() == ["order"] and not server.state()["notices"], "the queue")
