import json
import stat

import pytest

from streamer import Annotator, Decision, InvalidState, StreamerError
from streamer.processing.redaction.key import KEY_VARIABLE
from streamer.processing.redaction.redactor import Redactor


class Plain:
    def decide(self, history, message):
        return Decision("STATEMENT")


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "a key for the tests alone")


def redacting():
    return Annotator(Plain(), redact=True)


def said(text, speaker="Maria López", **fields):
    return {"conversation_id": "c", "speaker": speaker, "text": text, **fields}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("write to jo.b+shop@mail.example.co.uk.", "write to [EMAIL]."),
        ("邮箱是１２３４５６＠ｑｑ．ｃｏｍ谢谢", "邮箱是[EMAIL]谢谢"),
        ("jo (at) example (dot) org", "[EMAIL]"),
        ("(415) 555-2671 or +44 7911 123456", "[PHONE] or [PHONE]"),
        ("张三１３８　１２３４　５６７８北京", "张三[PHONE]北京"),
        ("1.13812345678", "1.[PHONE]"),
        ("13812345678 13987654321", "[PHONE] [PHONE]"),
        ("order 55501234, 13812345678", "order 55501234, [PHONE]"),
        ("4111 1111 1111 1111 12/27", "[CARD] 12/27"),
        ("my card is 4111 1111 1111 1112", "my card is [CARD]"),
        ("to DE89 3704 0044 0532 0130 00 by noon", "to [IBAN] by noon"),
        ("11010519491231002x，对吗", "[ID]，对吗"),
        ("it's 536-90-4399", "it's [ID]"),
        ("maria lopez here, or Ms López", "[NAME] here, or Ms [NAME]"),
    ],
)
def test_personal_data_becomes_its_placeholder(text, expected):
    assert redacting().annotate(said(text))["text"] == expected


@pytest.mark.parametrize(
    "text",
    [
        "order number is 4155552671",
        "订单号：13812345678",
        "112-4155552-2671234 came on 2024-05-12 10:30 for $1,299.00",
        "tracking 9400 1118 9922 3197 4284 90",
        "a score of 0.1062781234",
        "SF1381234567890",
        "4111 1111 1111 1112",
        "I bought it at shop.com, thanks @shop.help",
        "Marianne's parcel",
    ],
)
def test_other_numbers_and_words_stay(text):
    assert redacting().annotate(said(text))["text"] == text


@pytest.mark.parametrize(
    ("speaker", "text", "expected"),
    [
        ("Will Price", "Will you check the price? Thanks, Will", "Will you check the price? Thanks, [NAME]"),
        ("May", "Hi May, it ships May 5 and may be late", "Hi [NAME], it ships May 5 and may be late"),
        ("王小明", "王先生您好，是王小明吗？小明，国王", "[NAME]先生您好，是[NAME]吗？[NAME]，国王"),
        ("客服小美", "客服小美为您服务", "客服[NAME]为您服务"),
        ("happy_kat92", "@happy_kat92 happy to help", "@[NAME] happy to help"),
        ("Support Team", "our support team", "our support team"),
    ],
)
def test_a_speaker_is_found_in_what_others_say_later(speaker, text, expected):
    annotator = redacting()
    annotator.annotate(said("hello", speaker))
    assert annotator.annotate(said(text, "agent"))["text"] == expected
    assert annotator.annotate(said(text, "agent", conversation_id="another"))["text"] == text


def test_every_field_is_covered_and_the_state_holds_nothing_personal():
    event = said(
        "I am Maria, on 415-555-2671. Where is it?",
        "u17",
        conversation_id="whatsapp:+14155552671",
        message_id="<4155552671.maria@example.com>",
        timestamp=1715500000,
        sender={"name": "Maria López", "phone": 4155552671, "tags": ["maria@example.com"]},
        seen={"maria@example.com": True},
        payload=json.dumps({"note": "López\n4155552671"}),
        order_id=2125550123,
    )
    annotator = redacting()
    result = annotator.annotate(event)
    everything = f"{result} {annotator.snapshot(event['conversation_id'])}".lower()
    assert [word for word in ("maria", "pez", "2671", "u17") if word in everything] == []
    assert (result["timestamp"], result["order_id"]) == (1715500000, 2125550123)
    assert result["annotation"]["segments"][-1]["end"] == len(result["text"])
    assert redacting().annotate(result) == result


@pytest.mark.parametrize("given", ["/home/ana/dm-ana-bo:1", r"C:\ana\1", "Chat with Ana", "+14155552671", "王小明"])
def test_only_a_personal_conversation_id_becomes_a_pseudonym(given):
    results = redacting().annotate_batch(said("hi", conversation_id=name) for name in (given, given, "t-17", 17))
    assert results[0]["conversation_id"].startswith("id-") and results[1]["annotation"]["position"] == 1
    assert [result["conversation_id"] for result in results[2:]] == ["t-17", 17]


@pytest.mark.parametrize(
    "given",
    [
        "6fc484db-cc2b-48b3-85dd-dd4155552671",
        "D9949350-7169-4872-84EA-D0387DFC4C4E",
        "SM8eb36cc4111111111111111a7361f60a",
        "0c1f6a52-3ed4-4b7a-9c11-5a7e90b3c2d8",
    ],
)
def test_a_random_id_stays_whatever_its_pieces_look_like(given):
    event = said(f"Ed here: is {given} mine?", "Ed", conversation_id=given, message_id=given, ticket=given)
    result = redacting().annotate(event)
    assert [result[name] for name in ("conversation_id", "message_id", "ticket")] == [given] * 3
    assert result["text"] == f"[NAME] here: is {given} mine?"


def test_what_is_personal_in_or_beside_a_random_id_is_still_found():
    user = "0c1f6a52-3ed4-4b7a-9c11-5a7e90b3c2d8"
    text = f"AD1200012030200359100100, {user}@example.com, {user[:-1]}9 415-555-2671"
    result = redacting().annotate(said(text, user, user_id=user))
    assert (result["text"], result["user_id"]) == (f"[IBAN], [EMAIL], {user[:-1]}9 [PHONE]", "[NAME]")


def test_names_outlast_the_window_and_a_restart():
    first, second = redacting(), redacting()
    first.annotate_batch([said("hello"), *[said("one moment", "Sam")] * 20])
    second.restore("c", first.snapshot("c"))
    assert second.annotate(said("Bye Maria", "Sam"))["text"] == "Bye [NAME]"
    second.forget("c")
    assert second.annotate(said("Bye Maria", "Sam"))["text"] == "Bye Maria"


def test_state_from_before_redaction_is_redacted_as_it_is_restored():
    before, after = Annotator(Plain()), redacting()
    before.annotate(said("I am on 415-555-2671"))
    after.restore("c", before.snapshot("c"))
    assert after.annotate(said("Maria again"))["annotation"]["turn"] == 0
    assert b"2671" not in after.snapshot("c") and b"Maria" not in after.snapshot("c")


def test_a_redelivery_is_known_though_a_name_was_learned_since():
    greeting = said("Hi Maria", "Sam", message_id=1)
    assert redacting().annotate_batch([greeting, said("hi", message_id=2), greeting])[2] is None


def test_pseudonyms_depend_on_the_key_and_another_key_is_refused(monkeypatch):
    first = redacting()
    pseudonym = first.annotate(said("hi"))["speaker"]
    assert redacting().annotate(said("hi", conversation_id=2))["speaker"] == pseudonym
    monkeypatch.setenv(KEY_VARIABLE, "quite another key for the tests")
    assert redacting().annotate(said("hi"))["speaker"] != pseudonym
    with pytest.raises(InvalidState, match=KEY_VARIABLE):
        redacting().restore("c", first.snapshot("c"))
    monkeypatch.setenv(KEY_VARIABLE, "short")
    with pytest.raises(StreamerError, match="could be guessed"):
        redacting()


def test_without_the_variable_a_private_key_file_is_made_once(monkeypatch, tmp_path):
    monkeypatch.delenv(KEY_VARIABLE)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    assert redacting().annotate(said("hi")) == redacting().annotate(said("hi"))
    (path,) = tmp_path.rglob("redaction.key")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_sealed_record_opens_only_with_its_key():
    sealed = Redactor(b"one").seal(b"Maria")
    assert b"Maria" not in sealed and Redactor(b"one").unseal(sealed) == b"Maria"
    with pytest.raises(StreamerError, match="another key"):
        Redactor(b"two").unseal(sealed)
