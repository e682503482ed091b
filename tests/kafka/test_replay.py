import json

from streamer.kafka.headers import REPLAYED
from streamer.kafka.replay import Pace
from tests.kafka.rig import by_conversation, home_of, message
from tests.support import corpus_events, streamer, write_jsonl


def replay(rig, events, *options):
    file = write_jsonl(rig.folder / "chats.jsonl", events)
    return streamer("replay", file, "--brokers", rig.address, "--topic", rig.input, *options)


def test_each_replay_is_marked_and_continues_no_other_chat(rig):
    events = [*corpus_events(3), message(42, order=10**30)]
    assert [replay(rig, events, "--partitions", "3").returncode for _ in range(2)] == [0, 0]
    records = rig.read(rig.input)
    replay_ids = {dict(record.headers)[REPLAYED].decode() for record in records}
    expected = [
        event | {"conversation_id": f"replay-{replay_id}-{event['conversation_id']}"}
        for replay_id in replay_ids
        for event in events
    ]
    assert len(replay_ids) == 2
    assert by_conversation(json.loads(record.value) for record in records) == by_conversation(expected)
    assert all(record.partition == home_of(record.key.decode(), 3) for record in records)


def test_kept_ids_continue_a_live_chat_and_the_mark_reaches_subscribers(rig):
    rig.create(partitions=2)
    rig.send(message("c"))
    assert replay(rig, [message("c")], "--keep-ids", "--speed", "100").returncode == 0
    rig.start()
    assert rig.positions(2) == {"c": [0, 1]}
    assert [REPLAYED in dict(record.headers) for record in rig.read(rig.output)] == [False, True]


def test_bad_and_oversized_lines_are_reported_and_the_rest_is_published(rig):
    rig.create(max_message_bytes=2000)
    done = replay(rig, [*[message("c")] * 50, {"text": "whose?"}, message("c", "x" * 2000), message("c")])
    assert done.returncode == 1
    assert "chats.jsonl:51: conversation_id is missing" in done.stderr
    assert "chats.jsonl:52: at 2," in done.stderr
    assert len(rig.read(rig.input)) == 51


def test_the_pace_follows_timestamps_but_not_backwards_or_for_ever():
    sleeps = []
    pace = Pace(speed=2, max_gap=60, clock=lambda: sum(sleeps), sleep=sleeps.append)
    for timestamp in (100, 110, 50, 54, 10**10, None, 70, 71):
        pace.wait(timestamp)
    assert sleeps == [5, 2, 30, 1, 1, 0.5]
