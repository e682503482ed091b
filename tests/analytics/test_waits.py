import pytest

from streamer.analytics.waits import ChatMessage, Waits, items_by_labels, items_by_model
from streamer.learning.labels import Label
from streamer.learning.records import chats_from

ASKS = "OPEN_QUESTION"


def said(position, role, act="STATEMENT", text="…", speaker=None, **annotation):
    """Messages are ten seconds apart."""
    return ChatMessage(position, speaker or role, role, text, 100 + 10 * position, act=act, **annotation)


def close(position):
    return said(position, "system", None, closed=True)


def following(*messages):
    waits = Waits()
    for message in messages:
        waits.follow(message)
    return waits


def positions(messages):
    return [getattr(message, "message", message).position for message in messages]


QUESTION = said(0, "customer", ASKS, open=(0,))


def test_an_item_has_a_first_reply_and_then_an_answer():
    [item] = items_by_model([QUESTION, said(1, "bot", open=(0,)), said(2, "agent", speaker="Omar", answers=(0,))])
    assert (item.fate, item.answer.speaker) == ("answered", "Omar")
    assert (item.seconds_to_first_reply, item.seconds_to_answer) == (10, 20)


@pytest.mark.parametrize(
    ("role", "speaker", "fate"), [("customer", "a", "withdrawn"), (None, "a", "withdrawn"), (None, "b", "answered")]
)
def test_a_withdrawal_is_no_answer(role, speaker, fate):
    [item] = items_by_model([said(0, role, ASKS, speaker="a", open=(0,)), said(1, role, speaker=speaker, answers=(0,))])
    assert (item.fate, item.seconds_to_answer) == (fate, 10 if fate == "answered" else None)


@pytest.mark.parametrize(
    ("role", "confidence", "reply", "fate"),
    [
        ("customer", 0.71, {}, "unanswered"),
        ("customer", 0.7, {}, "doubtful"),
        ("agent", 0.8, {"parent": 0}, "unanswered"),
        ("agent", 0.6, {"parent": 0}, "doubtful"),
        ("agent", 0.8, {"parent": 1, "answers": (1,)}, "unanswered"),
        ("agent", 0.8, {"parent": 1}, "doubtful"),
    ],
)
def test_a_left_item_is_unanswered_only_if_the_model_is_sure_and_can_place_its_reply(role, confidence, reply, fate):
    last = said(2, role, open=(0,), open_confidence=(confidence,), **reply)
    waits = following(QUESTION, said(1, "customer", ASKS, open=(0, 1)), last)
    assert not waits.items[0].is_doubtful
    waits.follow(close(3))
    assert (waits.items[0].fate, waits.items[0].confidence) == (fate, confidence)


def test_an_item_that_gives_way_to_newer_ones_is_still_counted():
    waits = following(*(said(at, "customer", ASKS, open=tuple(range(at + 1))[-8:]) for at in range(9)))
    assert [item.fate for item in waits.items.values()] == ["unanswered", *["waiting"] * 8]
    assert waits.awaiting_reply[0].position == 0


@pytest.mark.parametrize(
    ("late", "fates"),
    [
        (said(3, "agent"), ["unanswered", "answered"]),
        (said(3, "bot", parent=0), ["answered", "unanswered"]),
        (said(3, "bot"), ["unanswered", "unanswered"]),
        (said(3, "agent", "CONVENTIONAL_CLOSING"), ["unanswered", "unanswered"]),
    ],
)
def test_an_answer_after_a_close_counts(late, fates):
    items = items_by_model([QUESTION, said(1, "customer", ASKS, open=(0, 1)), close(2), late])
    assert [item.fate for item in items] == fates


def test_an_answer_in_a_reopened_chat_settles_nothing_from_before_the_close():
    [item] = items_by_model([QUESTION, close(1), said(2, "customer"), said(3, "agent")])
    assert item.fate == "unanswered"


@pytest.mark.parametrize(
    ("last", "awaits"),
    [
        (said(1, "customer"), True),
        (said(1, "customer", "CONVENTIONAL_OPENING", "在吗"), True),
        (said(1, "customer", "THANKS", "Thanks, and the invoice?"), True),
        (said(1, "customer", "THANKS", "Thanks. It is still broken.", other_acts=("STATEMENT",)), True),
        (said(1, "customer", "THANKS", "Thanks a lot, " * 6), True),
        (said(1, "customer", "THANKS", "Thanks for nothing"), True),
        (said(1, "customer", "THANKS", "麻烦尽快处理谢谢"), True),
        (said(1, "customer", "THANKS", "Thanks, but no"), True),
        (said(1, "customer", "THANKS", "Thanks, I am pleased"), False),
        (said(1, "customer", "THANKS", "还是谢谢你"), False),
        (said(1, "customer", "NO_ANSWER", "No, nothing else, thanks!"), False),
        (said(1, "customer", "NO_ANSWER", "没有了，谢谢", other_acts=("THANKS",)), False),
        (said(1, "customer", "NO_ANSWER", "没有，谢谢"), True),
        (said(1, "customer", "NO_ANSWER", "That's all, thanks. Cancel it."), True),
        (said(1, "customer", "THANKS", "Great, thanks!", other_acts=("EXPRESSIVE",)), False),
        (said(1, "customer", "EXPRESSIVE", "😡"), True),
        (said(1, "customer", "EXPRESSIVE", "👍🏽"), False),
        (said(1, "agent"), False),
    ],
)
def test_the_customers_last_word_awaits_a_reply_unless_it_is_a_courtesy(last, awaits):
    waits = following(said(0, "agent"), last, said(2, "system", None))
    assert positions(waits.awaiting_reply) == [1] * awaits
    waits.follow(said(3, "agent"))
    assert waits.awaiting_reply == []


def test_a_follow_up_belongs_to_the_item_that_it_links_to_or_the_latest():
    both = {"open": (0, 1)}
    waits = following(
        QUESTION, *(said(at, "customer", ASKS, parent=parent, **both) for at, parent in ((1, None), (2, 0), (3, None)))
    )
    assert [positions(item.follow_ups) for item in waits.waiting] == [[2], [3]]


@pytest.mark.parametrize("marked_after", [0, 1])
def test_a_follow_up_outlives_the_mark_on_its_item_and_takes_its_answer(marked_after):
    waits = Waits()
    for message in QUESTION, said(1, "customer", "REQUEST", open=(0,)), said(2, "agent", open=(0,)):
        waits.follow(message)
        if message.position == marked_after:
            waits.mark_answered(0)
    assert positions(waits.waiting) == [1]
    waits.follow(said(3, "agent", answers=(0,)))
    assert [(item.marked, item.seconds_to_answer) for item in waits.items.values()] == [(True, None), (False, 20)]


def test_a_label_overrules_the_model_for_its_own_message_only():
    waits = Waits()
    waits.follow(QUESTION, Label(waits=True))
    waits.follow(said(1, "customer", ASKS, open=(0, 1)))
    waits.follow(said(2, "agent", answers=(0,), open=(1,)), Label(settles=[]))
    assert positions(waits.waiting) == [0, 1]


def test_an_ending_that_is_no_close_can_be_taken_back():
    waits = following(QUESTION)
    waits.end()
    assert (waits.waiting, waits.items[0].fate) == ([], "unanswered")
    waits.resume()
    assert positions(waits.waiting) == [0]


def test_an_answer_counts_after_a_chat_has_idled_and_then_closed():
    waits = following(QUESTION)
    waits.end()
    for message in close(1), said(2, "agent"):
        waits.follow(message)
    assert waits.items[0].fate == "answered"


def test_labels_alone_give_the_same_account():
    rows = [
        ("customer", {"waits": True}), ("customer", {"waits": True}), ("customer", {"waits": True}),
        ("agent", {}), ("agent", {"settles": [0]}), ("customer", {"settles": [1]}),
    ]  # fmt: skip
    [chat] = chats_from(
        {"conversation_id": 1, "role": role, "text": "…", "timestamp": 100 + at, "labels": [label]}
        for at, (role, label) in enumerate(rows)
    )
    assert [(item.fate, item.seconds_to_first_reply, item.seconds_to_answer) for item in items_by_labels(chat)] == [
        ("answered", 3, 4), ("withdrawn", 2, None), ("unanswered", 1, None)
    ]  # fmt: skip
