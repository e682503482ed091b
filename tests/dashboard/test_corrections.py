import sqlite3
from contextlib import closing

import msgspec
import pytest

from streamer.dashboard.database import CannotStore, Database
from streamer.dashboard.desk import Desk, Feed
from streamer.dashboard.store import ChatStore
from streamer.dashboard.views import transcript_of
from streamer.learning.labels import Label, has_waiting_labels
from streamer.learning.records import chats_from
from tests.dashboard.rig import ScriptedServer, annotated, put, say, two_questions
from tests.support import ROOT, streamer, write_jsonl


def start_chat(server, chat):
    return server.post(
        say(chat, "system", "Omar joined"),
        say(chat, "agent", "Shall I cancel it?", message_id="m1"),
        say(chat, "customer", "ok", reply_to="m1"),
        say(chat, "agent", "Done"),
    )


def labels_of(events):
    return [event.get("labels") for event in events]


def test_only_what_a_person_set_becomes_a_label(server, chat):
    start_chat(server, chat)
    assert server.exported(chat) == []
    server.edit("PUT", "labels/1", chat, {"act": "REQUEST"}).raise_for_status()
    server.edit("PUT", "labels/3", chat, {"parents": [1]}).raise_for_status()
    [trained_on] = chats_from(server.exported(chat))
    assert [example.labels for example in trained_on] == [[], [Label("REQUEST")], [], [Label(parents=[1])]]
    assert [example.event.text for example in trained_on] == ["Omar joined", "Shall I cancel it?", "ok", "Done"]


def test_confirming_keeps_corrections_and_stops_at_what_was_seen(server, chat):
    answers = start_chat(server, chat)
    server.edit("PUT", "labels/2", chat, {"act": "THANKS"})
    server.edit("POST", "confirmation", chat, {"through": 2})
    assert labels_of(server.exported(chat)) == [
        None, [{"act": answers[1]["annotation"]["act"], "parents": []}], [{"act": "THANKS", "parents": [1]}], None
    ]  # fmt: skip
    assert not server.conversation(chat)["confirmed"]


def test_removing_the_last_label_removes_the_stored_text(server, chat):
    start_chat(server, chat)
    server.edit("PUT", "labels/1", chat, {"act": "REQUEST"})
    assert server.listed(list="corrected", search=chat) == [chat]
    server.edit("DELETE", "labels/1", chat)
    assert server.exported(chat) == server.listed(list="corrected", search=chat) == []


@pytest.mark.parametrize(
    ("position", "change"),
    [
        (0, {"act": "THANKS"}),
        (9, {"act": "THANKS"}),
        (2, {"act": "SHOUT"}),
        (2, {}),
        *((2, {"parents": [parent]}) for parent in (-1, 0, 2, 3)),
    ],
)
def test_impossible_corrections_are_refused(server, chat, position, change):
    start_chat(server, chat)
    assert server.edit("PUT", f"labels/{position}", chat, change).status_code == 422
    assert server.exported(chat) == []


def test_corrections_survive_a_crash_stay_with_their_chat_and_train(tmp_path):
    with ScriptedServer(tmp_path) as server:
        start_chat(server, "c")
        edition = server.conversation("c")["edition"]
        server.edit("PUT", "labels/2", "c", {"act": "THANKS"}).raise_for_status()
    with ScriptedServer(tmp_path) as server:
        stored = server.conversation("c")
        assert stored["stored"] and stored["labels"] == {"2": {"act": "THANKS"}} and len(stored["lines"]) == 4

        server.post(*(say("c", "customer", text) for text in ("Another", "chat", "altogether")))
        assert server.conversation("c")["labels"] == {}
        stale = server.http.put("api/labels/2", params={"chat": "c", "edition": edition}, json={"act": "REQUEST"})
        assert stale.status_code == 409
        server.edit("PUT", "labels/1", "c", {"parents": []})
        server.edit("PUT", "waits/0", "c", {"answered_by": 2})
        server.edit("PUT", "labels/3", "c", {"act": "STATEMENT"}, sheet=1)
        exported = server.exported()
    assert [[example.labels for example in chat] for chat in chats_from(exported)] == [
        [[Label(waits=True, partial=True)], [Label(parents=[])], [Label(settles=[0], partial=True)]],
        [[], [], [Label("THANKS")], [Label("STATEMENT")]]
    ]  # fmt: skip
    result = streamer("train", write_jsonl(tmp_path / "corrections.jsonl", exported), "-o", tmp_path / "m")
    assert result.returncode == 0 and "7 read, 0 skipped, 0 rejected\n" in result.stderr


def exported(desk):
    return msgspec.json.Decoder().decode_lines(b"".join(desk.corrections.export()))


def confirm(desk, chat):
    desk.relabel(chat, lambda copy: copy.confirm(chat.messages))


def test_a_chat_joined_midway_exports_positions_from_zero_and_no_unseen_parent(desk):
    put(desk.store, 0, *two_questions()[1:], annotated(say("order", "customer", "Thanks"), 4, parent=3, act="THANKS"))
    confirm(desk, chat := desk.store.live.get("order"))
    desk.correct_wait(chat, 1, answered_by=3)
    assert [labels[0].get("parents") for labels in labels_of(exported(desk))] == [[], [0], None, [2]]
    assert [labels[0].get("settles") for labels in labels_of(exported(desk))] == [None, None, [0], None]
    assert desk.corrections.is_confirmed(chat)


def test_another_chat_with_the_same_id_and_words_has_no_labels_unless_it_arrived_with_them(new_desk):
    def restarted(question, now):
        desk = new_desk(follows_topic=True)
        put(desk.store, now, annotated(say("1", "customer", question), 0), annotated(say("1", "customer", "Bye"), 1))
        return desk, desk.store.live.get("1")

    confirm(*restarted("Refund?", 100))
    others = (restarted(*arrival) for arrival in (("Refund?", 100), ("Invoice?", 100), ("Refund?", 200)))
    assert [desk.corrections.is_confirmed(chat) for desk, chat in others] == [True, False, False]


def test_a_missed_question_and_a_false_answer_still_wait(server, chat):
    server.post(
        say(chat, "customer", "Where is my order?"),
        say(chat, "customer", "It was a gift"),
        say(chat, "agent", "We sell kettles"),
    )
    assert server.items(chat) == []
    for position in 0, 1:
        server.edit("PUT", f"waits/{position}", chat, {"answered_by": None}).raise_for_status()
    waiting = [("item", "Where is my order?"), ("item", "It was a gift")]
    assert server.items(chat) == server.items(chat, list="corrected") == waiting
    waits = {"waits": True, "partial": True}
    assert labels_of(server.exported(chat)) == [[waits], [waits], [{"settles": [], "partial": True}]]
    assert not has_waiting_labels(chats_from(server.exported(chat))[0])


def test_saying_what_answered_an_item_moves_the_answer_and_keeps_other_labels(server, chat):
    questions = say(chat, "customer", "Where is my order?"), say(chat, "customer", "Is it blue?")
    server.post(*questions, say(chat, "agent", "Hello"), say(chat, "agent", "Blue, and at the depot"))
    server.edit("PUT", "labels/3", chat, {"act": "YES_ANSWER"}).raise_for_status()
    server.edit("PUT", "waits/0", chat, {"answered_by": 3}).raise_for_status()
    assert {at: settled["by"] for at, settled in server.conversation(chat)["settled"].items()} == {"0": 3, "1": 3}
    assert labels_of(server.exported(chat)) == [
        [{"waits": True, "partial": True}], None, [{"settles": [], "partial": True}],
        [{"act": "YES_ANSWER", "settles": [0, 1], "partial": True}],
    ]  # fmt: skip


@pytest.mark.parametrize(("position", "answer"), [(0, None), (1, None), (9, None), (2, 2), (2, 1), (2, 9)])
def test_impossible_waits_are_refused(server, chat, position, answer):
    start_chat(server, chat)
    assert server.edit("PUT", f"waits/{position}", chat, {"answered_by": answer}).status_code == 422
    assert server.exported(chat) == []


def test_a_label_takes_the_place_of_a_mark_until_it_is_undone(desk):
    put(desk.store, 0, *two_questions())
    desk.mark_answered(chat := desk.store.live.get("order"), 1)
    undo = desk.correct_wait(chat, 1, None)
    assert (chat.marked_answered, len(chat.waits.waiting)) == ([], 1)
    undo()
    assert (chat.marked_answered, chat.waits.waiting, exported(desk)) == ([1], [], [])


def test_an_undo_leaves_a_colleagues_newer_label(server, chat):
    start_chat(server, chat)
    server.edit("PUT", "labels/1", chat, {"act": "REQUEST"}, change=chat)
    server.edit("PUT", "labels/1", chat, {"act": "THANKS"})
    assert server.http.delete(f"api/changes/{chat}").status_code == 409
    assert server.conversation(chat)["labels"] == {"1": {"act": "THANKS"}}


def test_the_file_is_private(database):
    assert database.path.stat().st_mode & 0o077 == 0


def test_a_correction_that_cannot_be_stored_says_so(database, desk):
    put(desk.store, 0, *two_questions())
    with closing(sqlite3.connect(database.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(CannotStore, match="locked"):
            confirm(desk, desk.store.live.get("order"))


def database_from(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


VERSION_1 = (ROOT / "tests/fixtures/corrections-v1.sql").read_text("utf-8")


def test_the_first_format_still_opens(tmp_path):
    with closing(Database(database_from(tmp_path / "old", VERSION_1))) as database:
        desk = Desk(ChatStore(1800, 10**9), database, Feed("kafka"))
        events, stored = exported(desk), transcript_of(desk, desk.find("live", "order", None))
        put(desk.store, 1_700_000_050, *two_questions(start=1_700_000_000))
    chat = desk.store.live.get("order")
    assert (chat.ending, chat.marked_answered, list(chat.labels)) == ("dismissed", [1], [1, 3])
    assert (stored.settled[0].by, stored.settled[0].seconds) == (3, 40)
    assert events[1]["text"] == "可以开发票吗"
    assert labels_of(events) == [None, [{"act": "REQUEST", "parents": []}], None, [{"parents": [0]}]]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"{VERSION_1}PRAGMA user_version = 2;", "upgrade streamer"),
        ("CREATE TABLE other (x);", "other program"),
        (None, "not a database"),
    ],
    ids=["newer", "foreign", "text"],
)
def test_other_files_are_refused_and_left_alone(tmp_path, script, cause):
    path = tmp_path / "file"
    database_from(path, script) if script else path.write_text("notes " * 100)
    before = path.read_bytes()
    with pytest.raises(CannotStore, match=cause):
        Database(path)
    assert path.read_bytes() == before
