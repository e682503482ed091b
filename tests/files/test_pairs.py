import pytest

from streamer.analytics.pairs import PairFinder, Selection, Side
from streamer.core.annotator import EventAnnotator
from streamer.learning.records import chats_from
from streamer.processing.outcomes import Accepted
from tests.support import corpus_events, parse_jsonl, streamer

# The platform gives every link, so that these tests hold for any model.
CHAT = [
    {"conversation_id": 1, "message_id": n, "role": role, "text": text, "reply_to": parent}
    for n, (role, text, parent) in enumerate(
        [
            ("customer", "Where is my parcel?", 0),
            ("customer", "Can I pay by card?", 1),
            ("agent", "What is the order number?", 0),
            ("agent", "Yes, you can", 1),
            ("customer", "It is 4471", 2),
            ("customer", "I think", 4),
            ("agent", "It arrives on Friday", 4),
            ("customer", "", 6),
        ]
    )
]


@pytest.fixture
def pairs(save):
    def run(*options):
        done = streamer("pairs", save("chat.jsonl", CHAT), *options)
        assert done.returncode == 0, done.stderr
        return parse_jsonl(done.stdout)

    return run


def positions(pairs):
    return [
        tuple(pair[part]["position"] for part in ("context", "message", "response") if part in pair) for pair in pairs
    ]


def test_pairs_follow_the_links_not_the_order(pairs):
    found = pairs()
    assert positions(found) == [(0, 2), (1, 3), (2, 4), (4, 6)]
    assert (found[1]["message"]["text"], found[1]["response"]["text"]) == ("Can I pay by card?", "Yes, you can")


def test_triples_and_filters(pairs):
    assert positions(pairs("--triples", "--same-speaker")) == [(0, 2, 4), (2, 4, 5), (2, 4, 6)]
    assert positions(pairs("--message-act", "yesno_question,thanks", "--response-role", "Agent")) == [(1, 3)]


def test_in_openais_form_the_agent_is_the_assistant(pairs):
    (triple,) = pairs("--as", "openai", "--triples")
    assert triple["messages"] == [
        {"role": "assistant", "content": "What is the order number?"},
        {"role": "user", "content": "It is 4471"},
        {"role": "assistant", "content": "It arrives on Friday"},
    ]


def test_answers_only_drops_a_response_that_settles_nothing(pairs):
    settles = dict(zip(positions(found := pairs()), (pair["settles"] for pair in found), strict=True))
    assert settles[1, 3] is True and settles[0, 2] is False
    assert positions(pairs("--answers-only")) == [pair for pair in settles if settles[pair]]


def test_an_unknown_act_is_refused(save):
    done = streamer("pairs", save("chat.jsonl", CHAT), "--message-act", "QUESTION")
    assert done.returncode == 2 and "OPEN_QUESTION" in done.stderr


def test_a_pair_is_made_for_each_confident_link_however_long_the_chat(default_model):
    one_chat = [event | {"conversation_id": 1} for event in corpus_events()]
    events = [example.event for example in chats_from(one_chat)[0]]
    annotations = EventAnnotator(default_model).annotate(events)
    messages = [Accepted(0, {}, event, b"", annotation) for event, annotation in zip(events, annotations, strict=True)]
    selection = Selection(0.8, same_speaker=True, response=Side(roles=["agent"]))
    found = [(pair.message.position, pair.response.position) for pair in PairFinder(selection).pairs(messages)]
    linked = [a for e, a in zip(events, annotations, strict=True) if a.parent is not None and e.role == "agent"]
    assert found == [(a.parent, a.position) for a in linked if a.parent_confidence >= 0.8]
    assert 0 < len(found) < len(linked) and len(events) > 256
