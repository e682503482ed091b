import pytest

from streamer import Annotator, InvalidEvent
from streamer.errors import InvalidState
from streamer.state import REMEMBERED_IDS
from tests.support import corpus_chats


@pytest.fixture
def annotator(default_model):
    return Annotator(default_model)


@pytest.fixture
def say(annotator):
    def say(role, text, **fields):
        result = annotator.annotate({"conversation_id": "c", "role": role, "text": text} | fields)
        return result and result["annotation"]

    return say


def test_every_field_comes_back_and_the_input_is_untouched(annotator):
    event = {"conversation_id": 42, "role": "Customer", "text": "Hi", "extra": {"big": 10**30}, "timestamp": "never"}
    result = annotator.annotate(event)
    assert "annotation" not in event
    assert result == event | {"annotation": result["annotation"]}
    assert annotator.ignored == {"timestamp": 1}


def test_an_integer_and_its_string_are_one_conversation(say):
    say("customer", "Hello", conversation_id=42)
    assert say("agent", "Hi", conversation_id="42")["position"] == 1


def test_turns_count_runs_of_one_speaker(say):
    assert [say("agent", "Hello", speaker=name)["turn"] for name in "aabca"] == [0, 0, 1, 2, 3]


def test_a_system_message_takes_a_position_and_is_nobodys_parent(say):
    say("agent", "Did it arrive?")
    notice = say("system", "Mei joined", message_id="n")
    assert (notice["position"], notice["act"], notice["parent"], notice["segments"]) == (1, None, None, [])
    assert say("customer", "yes it did")["parent"] == 0
    assert say("customer", "who is that", reply_to="n")["parent"] is None


def test_closing_clears_what_waits(say):
    assert say("customer", "When will my order ship?")["open"] == [0]
    closing = say("system", None, closed=True)
    assert (closing["open"], closing["answers"]) == ([], [])
    assert say("customer", "hello")["position"] == 2


def test_a_redelivery_needs_the_same_id_and_text(say, annotator):
    assert say("customer", "hello", message_id=1)
    assert say("customer", "hello", message_id="1") is None
    assert say("customer", "hello", message_id=2)
    assert say("customer", "hello there", message_id=1)
    assert say("customer", "hello")
    assert say("customer", "hello")
    assert annotator.skipped == {"redelivery": 1}


def test_redeliveries_are_known_for_the_last_32_messages(say):
    for number in range(REMEMBERED_IDS + 1):
        say("customer", "hello", message_id=number)
    assert say("customer", "hello", message_id=1) is None
    assert say("customer", "hello", message_id=0)


def test_the_platforms_reply_wins_even_beyond_the_window(say):
    say("customer", "Is it in stock?", message_id="q")
    for number in range(20):
        say("agent", "One moment", message_id=number)
    reply = say("agent", "Yes", reply_to="q")
    assert [reply[f] for f in ("parent", "parent_id", "parent_source", "thread")] == [0, "q", "platform", 0]


def test_a_reply_to_an_unknown_id_keeps_it_and_one_to_itself_has_no_parent(say):
    say("customer", "Is it in stock?")
    unknown, itself = say("agent", "Yes", reply_to="gone"), say("agent", "Two left", message_id="x", reply_to="x")
    assert (unknown["parent"], unknown["parent_id"], unknown["thread"]) == (None, "gone", 1)
    assert (itself["parent"], itself["parent_id"]) == (None, None)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"conversation_id": None}, "conversation_id is missing"),
        ({"conversation_id": True}, "string or an integer"),
        ({"conversation_id": "x" * 2000}, "at most 1024"),
        ({"text": None}, "text is missing"),
        ({"text": ["a"]}, "text must be a string"),
        ({"role": "wizard"}, "who wrote it"),
    ],
)
def test_an_invalid_event_names_its_cause(annotator, fields, cause):
    with pytest.raises(InvalidEvent, match=cause):
        annotator.annotate({"conversation_id": "c", "role": "agent", "text": "Hi"} | fields)


def test_an_invalid_event_in_a_batch_loses_nothing(annotator):
    good = {"conversation_id": "c", "role": "agent", "text": "Hi"}
    with pytest.raises(InvalidEvent, match=r"events\[1\]"):
        annotator.annotate_batch([good, [1, 2], good])
    rejected = []
    results = annotator.annotate_batch([good, [1, 2], good], on_reject=lambda index, _: rejected.append(index))
    assert [result and result["annotation"]["position"] for result in results] == [0, None, 1]
    assert rejected == [1]


def test_attachments_and_half_an_emoji_are_annotated(say):
    assert say("customer", None, attachments=[{"type": "image"}])["act"]
    assert say("customer", "好的\ud83d", message_id="\ud83d")["act"]


def test_more_conversations_than_the_cache_holds_keep_their_context(default_model, annotator):
    chat = corpus_chats()[0]
    crowd = [{"conversation_id": n, "role": "customer", "text": "hi"} for n in range(20_000)]
    results = annotator.annotate_batch([*chat[:9], *crowd, *chat[9:]])
    assert results[:9] + results[-len(chat[9:]) :] == Annotator(default_model).annotate_batch(chat)
    assert annotator.live_conversations == 20_001


@pytest.mark.parametrize(("state", "cause"), [(b"\x81\xa7version\x63", "upgrade"), (b"junk", "not a conversation")])
def test_foreign_state_is_refused(annotator, state, cause):
    with pytest.raises(InvalidState, match=cause):
        annotator.restore("c", state)
