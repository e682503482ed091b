"""What any default model must get right."""

import pytest

from streamer import Annotator
from streamer.analytics.questions import commonest
from streamer.learning.evaluation import evaluate
from streamer.learning.records import chats_from
from streamer.models import model_path
from training.measure.crossing import crossing


@pytest.fixture
def chat(default_model):
    """Annotations for lines such as "c: Hello", where c is the customer and a the agent."""

    def chat(*lines):
        roles = {"c": "customer", "a": "agent"}
        events = [{"conversation_id": 1, "role": roles[line[0]], "text": line[3:]} for line in lines]
        return [result["annotation"] for result in Annotator(default_model).annotate_batch(events)]

    return chat


@pytest.mark.parametrize(
    ("before", "reply", "act"),
    [
        ("Shall I cancel it?", "ok", "YES_ANSWER"),
        ("It left the depot today", "ok", "RESPONSE_ACK"),
        ("Shall I cancel it?", "好的", "YES_ANSWER"),
        ("It left the depot today", "好的", "RESPONSE_ACK"),
        ("需要帮您取消吗？", "好的", "YES_ANSWER"),
        ("包裹今天已经发出了", "好的", "RESPONSE_ACK"),
    ],
)
def test_context_decides_what_ok_means(chat, before, reply, act):
    annotation = chat(f"a: {before}", f"c: {reply}")[1]
    assert (annotation["act"], annotation["parent"]) == (act, 0)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("where is order 12?", "ＷＨＥＲＥ is ORDER ９８？"),
        ("see https://a.example/x 😀", "see http://b.example/y?z=1 🙃🙃"),
        ("I don't know", "i don’t know"),
        ("请问什么时候发货", "請問什麼時候發貨"),
    ],
)
def test_spelling_that_does_not_matter_is_normalised(chat, one, other):
    first, second = (chat("a: Hello", f"c: {text}")[1] for text in (one, other))
    assert (first["act"], first["act_confidence"]) == (second["act"], second["act_confidence"])


@pytest.mark.parametrize(
    ("text", "segments"),
    [
        ("Thanks! When does it ship?", [("Thanks!", "THANKS"), ("When does it ship?", "OPEN_QUESTION")]),
        ("😀谢谢，什么时候发货？", [("😀谢谢，", "THANKS"), ("什么时候发货？", "OPEN_QUESTION")]),
        ("It costs 3.5 dollars at shop.example.com", [("It costs 3.5 dollars at shop.example.com", "STATEMENT")]),
    ],
)
def test_segments_show_each_act(chat, text, segments):
    annotation = chat("a: Your order is confirmed.", f"c: {text}")[1]
    assert [(text[s["start"] : s["end"]], s["act"]) for s in annotation["segments"]] == segments
    assert annotation["act"] == segments[-1][1]


@pytest.mark.parametrize(
    "lines",
    [
        ("c: When will my order ship?", "a: One moment, let me check.", "a: It will ship on Friday."),
        ("c: 我的订单什么时候发货", "a: 请稍等，正在为您查询", "a: 预计明天发货哦"),
    ],
)
def test_a_question_waits_through_a_holding_reply(chat, lines):
    assert [(a["open"], a["answers"]) for a in chat(*lines)] == [([0], []), ([0], []), ([], [0])]


@pytest.mark.parametrize(
    "text",
    [
        "Wann wird meine Bestellung endlich verschickt?",
        "Где мой заказ?",
        "注文はいつ届きますか",
        "주문이 언제 오나요",
        "¿Cuándo llegará mi pedido?",
    ],
)
def test_an_unknown_language_gets_low_confidence(chat, text):
    annotation = chat("a: Hello", f"c: {text}")[1]
    assert annotation["act_confidence"] < 0.5
    assert annotation["parent_confidence"] < 0.7


def test_it_fits_in_the_wheel():
    assert model_path("default").stat().st_size < 36e6


@pytest.mark.parametrize("language", ["zh", "en"])
def test_it_knows_which_question_is_being_answered(default_model, language):
    report = evaluate(default_model, chats_from(crossing(language)))
    assert report.links.accuracy >= 0.85
    assert report.open.exactly_right >= 0.72
    assert report.open.empty_while_waiting <= 0.04


@pytest.mark.parametrize(
    ("questions", "reply", "answered"),
    [
        (("When will my order ship?", "Also, can I pay by invoice?"), "Yes, you can pay by invoice.", 1),
        (("When will my order ship?", "Also, can I pay by invoice?"), "It leaves our warehouse on Friday.", 0),
        (("什么时候发货", "可以开发票吗"), "今天下午就给您寄出", 0),
    ],
)
def test_a_reply_settles_the_one_question_that_it_answers(chat, questions, reply, answered):
    last = chat(*(f"c: {question}" for question in questions), f"a: {reply}")[2]
    assert (last["parent"], last["answers"], last["open"]) == (answered, [answered], [1 - answered])


@pytest.mark.parametrize("text", ["talk to a human", "agent", "refund", "转人工", "退款"])
def test_a_bare_request_waits(chat, text):
    assert chat("a: Hi! How can I help?", f"c: {text}")[1]["open"] == [1]


def test_a_message_that_asks_two_things_waits_for_both(chat):
    lines = (
        "c: When will my order ship? And can I pay by invoice?",
        "a: It ships on Friday.",
        "a: Yes, invoices are fine.",
    )
    assert [annotation["open"] for annotation in chat(*lines)] == [[0], [0], []]


def test_a_long_message_takes_its_act_from_its_sentences(chat):
    reply = (
        "@jo_k So sorry about that, it's not what we aim for. Please reach out to us here: https://example.com/x ^Al"
    )
    assert chat("c: @acme my parcel came crushed again", f"a: {reply}")[1]["act"] == "REQUEST"


@pytest.mark.parametrize("text", ["", " "])
def test_a_message_without_words_is_a_statement(chat, text):
    assert chat(f"c: {text}")[0]["act"] == "STATEMENT"


@pytest.mark.parametrize(
    "lines", [("c: where is my parcel", "c: never mind, found it"), ("c: 快递到哪了", "c: 不用了，收到了")]
)
def test_a_customer_can_withdraw_an_item(chat, lines):
    assert chat(*lines)[1]["open"] == []


def test_its_word_vectors_group_other_wordings(default_model):
    texts = ["I want a refund", "什么时候发货", "Please refund my money", "多久能发货呢"]
    assert sorted(group.members for group in commonest(texts, default_model.topics, limit=5)) == [[0, 2], [1, 3]]
