from collections import Counter

import pytest

from streamer.learning.labels import has_waiting_labels
from streamer.learning.records import chats_from
from training import corpus_format
from training.corpus_format import read_chats_file, read_pairs_file, written
from training.measure.crossing import crossing

LANGUAGES = "zh", "en"


def saved(path, *lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_label_points_backwards_and_settles_something_that_waits(language):
    checked, seen, conversation_id = 0, set(), None
    for event in written(language):
        if event["conversation_id"] != conversation_id:
            conversation_id, position, waiting = event["conversation_id"], 0, set()
            assert conversation_id not in seen
            seen.add(conversation_id)
        (label,) = event["labels"]
        settled = set(label.get("settles", ()))
        assert all(parent < position for parent in label["parents"]), (conversation_id, position)
        assert settled <= waiting, (conversation_id, position)
        waiting = waiting - settled | ({position} if label.get("waits") else set())
        position, checked = position + 1, checked + 1
    assert checked > 25_000


def test_a_chat_has_times_line_breaks_and_waiting_labels(tmp_path):
    path = saved(tmp_path / "shop.chats", "# 1", r"0 c 0 WHQ - w|Hi,\nwhere is it?", "1 a2 9 STAT 0 s0|Here | there")
    question, answer = read_chats_file(path)
    assert (question["text"], answer["text"]) == ("Hi,\nwhere is it?", "Here | there")
    assert (answer["conversation_id"], answer["speaker"], answer["role"]) == ("shop/1", "agent2", "agent")
    assert answer["timestamp"] - question["timestamp"] == 9
    assert answer["labels"] == [{"act": "STATEMENT", "parents": [0], "waits": False, "settles": [0]}]


def test_a_file_can_leave_out_times_and_waiting_labels(tmp_path):
    path = saved(tmp_path / "shop.chats", "! no waiting labels", "# 1", "0 c - WHQ -|where is it?")
    (event,) = read_chats_file(path)
    assert "timestamp" not in event
    assert not has_waiting_labels(chats_from([event])[0])


def test_a_pair_is_a_chat_whose_answer_settles_its_question(tmp_path):
    path = saved(tmp_path / "shop.pairs", r"WHQ STAT|when?|Friday.\nSorry!", "", "YNQ NO|in red?|Only blue")
    first, second = chats_from(read_pairs_file(path))
    assert [(one.event.role, one.event.text) for one in first] == [("customer", "when?"), ("agent", "Friday.\nSorry!")]
    labels = [(label.act, label.parents, label.waits, label.settles) for one in second for label in one.labels]
    assert labels == [("YESNO_QUESTION", [], True, []), ("NO_ANSWER", [0], False, [0])]


@pytest.mark.parametrize(
    ("name", "lines", "complaint"),
    [
        ("a.chats", ["# 1", "1 c 0 WHQ -|where?"], "a.chats:2: expected `0 who"),
        ("a.chats", ["! no waiting labels", "# 1", "0 c 0 WHQ - w|where?"], "a.chats:3: a waiting label"),
        ("a.pairs", ["WHQ STAT|when?|Friday", "WHQ|when?|Friday"], "a.pairs:2: expected `QUESTION_ACT"),
    ],
)
def test_a_bad_line_is_named(tmp_path, monkeypatch, name, lines, complaint):
    monkeypatch.setattr(corpus_format, "CORPUS", tmp_path)
    saved(tmp_path / "en" / name, *lines)
    with pytest.raises(ValueError, match=complaint):
        list(written("en"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_crossing_set_has_every_kind_of_reply(language):
    replies = Counter(tuple(reply.labels[0].settles) for _, _, reply in chats_from(crossing(language)))
    assert replies.keys() == {(0,), (1,), (0, 1), ()}
    assert replies.total() == 200
