"""The compiled core: what is kept between chunks, and what a model of one's own may ask of it."""

import multiprocessing
import random
from unicodedata import normalize

import msgspec
import pytest

from streamer import Annotator, Decision, InvalidState
from streamer.core import snapshots
from streamer.core.annotation import Segment
from streamer.core.chunk import Chunk
from streamer.core.errors import InvalidModel
from streamer.core.events import MAX_ID_CHARS
from streamer.core.state import MAX_WAITING, clip
from tests.support import corpus_events

ODD_TEXTS = ["", "😀 ok? 𠀀", "Is it late? " * 40, normalize("NFD", "Thanks José! Is the café open?")]


def mixed_events(count):
    """A few conversations with every kind of speaker, id, link and time, and with redeliveries and closings."""
    generator, events = random.Random(1), []
    texts = [event["text"] for event in corpus_events(2)] + ODD_TEXTS * 5
    for number in range(count):
        pick = generator.choice
        ids = [None, number - pick(range(40)), f"é{pick(range(50))}"]
        event = {"conversation_id": pick("abc"), "role": pick(["customer", "customer", "agent", "bot", "system"])}
        event |= {"text": pick(texts), "speaker": pick([None, "李雷", "x" * MAX_ID_CHARS]), "message_id": pick(ids)}
        event |= {"reply_to": pick([None] * 5 + ids), "timestamp": pick([None, 1e9 + number])}
        event |= {"role": "system", "closed": True} if number % 150 == 149 else {}
        events.append(pick(events[-20:]) if number % 17 == 16 else event)
    return events


def test_one_long_batch_gives_what_single_events_do_with_a_restart_before_each(default_model):
    events, singly, results = mixed_events(4500), Annotator(default_model), []
    for event in events:
        if snapshot := singly.snapshot(event["conversation_id"]):
            singly.restore(event["conversation_id"], snapshot)
        results.append(singly.annotate(event))
    together = Annotator(default_model)
    assert together.annotate_batch(events) == results
    assert [together.snapshot(name) for name in "abc"] == [singly.snapshot(name) for name in "abc"]
    assert together.skipped["redelivery"] > 100


def test_a_snapshot_has_what_was_said(default_model):
    annotator, long = Annotator(default_model), "é𠀀" * 200
    said = [("customer", "customer", long, 5.5, 7), ("李雷", "agent", "", None, "7a"), ("", None, "ok", None, None)]
    names = "speaker", "role", "text", "timestamp", "message_id"
    annotator.annotate_batch([dict(zip(names, values, strict=True), conversation_id="c") for values in said])
    annotator.annotate({"conversation_id": "c", "role": "system", "text": "Mei left"})
    conversation = snapshots.unpack(annotator.snapshot("c"))
    kept = [(one.speaker, one.role, one.text, one.time, one.id) for one in conversation.messages]
    assert kept == [(speaker, role, clip(text), time, name) for speaker, role, text, time, name in said]
    assert (conversation.length, conversation.turn, conversation.speaker) == (4, 3, "system")


@pytest.mark.parametrize("damage", [{"speaker": "x" * 70_000}, {"deliveries": {-1: None}}])
def test_a_snapshot_that_would_not_fit_the_kernels_records_is_refused(default_model, damage):
    annotator = Annotator(default_model)
    annotator.annotate({"conversation_id": "c", "role": "agent", "text": "Hi"})
    with pytest.raises(InvalidState, match="damaged"):
        annotator.restore("c", msgspec.msgpack.encode(msgspec.msgpack.decode(annotator.snapshot("c")) | damage))


def test_an_interruption_while_the_model_is_ahead_changes_nothing(default_model, monkeypatch):
    events, annotator = mixed_events(5000), Annotator(default_model)
    first = annotator.annotate_batch(events[:100])

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Chunk, "results", interrupt)
        annotator.annotate_batch(events[100:])
    assert first + annotator.annotate_batch(events[100:]) == Annotator(default_model).annotate_batch(events)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_goes_on_without_its_parents_thread(default_model):
    events, annotator = mixed_events(10_000), Annotator(default_model)
    annotator.annotate_batch(events[:5000])
    child = multiprocessing.get_context("fork").Process(target=annotator.annotate_batch, args=(events[5000:],))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


class Always:
    def __init__(self, decision, window=8):
        self.decision, self.window = decision, window

    def decide(self, history, message):
        return self.decision


def say(model, count=1):
    events = [{"conversation_id": 1, "role": "customer", "text": "ab", "timestamp": 1 + n} for n in range(count)]
    return Annotator(model).annotate_batch(events)[-1]["annotation"]


def test_the_oldest_item_gives_way():
    last = say(Always(Decision("REQUEST", act_confidence=0.25), window=1), MAX_WAITING + 2)
    assert (last["open"], last["waiting_since"]) == (list(range(2, MAX_WAITING + 2)), 3)
    assert (last["open_confidence"], last["answers"]) == ([0.25] * MAX_WAITING, [])


def test_a_models_own_acts_and_segments_come_back():
    last = say(Always(Decision("MINE", segments=[Segment(0, 1, "OTHER"), Segment(1, 2, "MINE")])), 3)
    assert last["segments"] == [{"start": 0, "end": 1, "act": "OTHER"}, {"start": 1, "end": 2, "act": "MINE"}]


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (Always(Decision("REQUEST", open_confidence=[0.5] * 20)), "one open_confidence for each item"),
        (Always(Decision("REQUEST"), window=-5), "a window of 1 to"),
    ],
)
def test_a_model_that_breaks_the_rules_is_refused(model, cause):
    with pytest.raises(InvalidModel, match=cause):
        say(model)
