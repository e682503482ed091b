from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from streamer.codecs.arrow import ANNOTATION_SCHEMA
from streamer.core.annotation import Annotation
from streamer.core.errors import StreamerError
from streamer.core.simple_model import POSITIONS_ONLY
from streamer.files.pipeline import FileRun
from streamer.files.read import Settings
from streamer.files.write import parquet
from streamer.files.write.files import write_file
from streamer.processing.counts import Counts
from tests.files.reading import links, read
from tests.files.samples import NOTE, openai, sharegpt

TABLE = pa.table(
    {
        "ticket": [7, 7, 7],
        "id": [2**60 + 2, 2**60 + 1, 2**60],
        "reply_to": [2**60, None, None],
        "role": pa.array(["agent", "agent", "user"]).dictionary_encode(),
        "body": pa.array([b"Friday", NOTE.encode(), "什么时候发货".encode()]),
        "posted": pa.array(
            [1710324002_000000001, 1710324001_000000000, 1710324000_000000000], pa.timestamp("ns", "UTC")
        ),
        "private": [False, True, False],
        "score": [float("nan"), 1.0, 0.5],
        "price": [None, None, Decimal("9.90")],
        "tags": [[], [], ["late"]],
    }
)
QUESTION = {"conversation_id": 7, "message_id": 2**60, "role": "customer", "text": "什么时候发货"}
MESSAGES = [
    QUESTION | {"timestamp": "2024-03-13T10:00:00Z", "score": 0.5, "price": "9.90", "tags": ["late"]},
    {"conversation_id": 7, "message_id": 2**60 + 2, "reply_to": 2**60, "role": "agent", "text": "Friday"}
    | {"timestamp": "2024-03-13T10:00:02Z"},
]


def written(source, path):
    write_file(FileRun([str(source)], Settings(), Counts(), print).messages(POSITIONS_ONLY), path)
    return pq.read_table(path)


def test_a_table_keeps_its_types(tmp_path):
    pq.write_table(TABLE, path := tmp_path / "chat.bin", row_group_size=2)
    result = read(path)
    assert (result.messages, result.counts.skipped) == (MESSAGES, {"private note": 1})


def test_a_folder_of_parts_is_one_table(tmp_path):
    for number in range(3):
        (part := tmp_path / "chats" / "ticket=7" / f"part-{number}.parquet").parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(TABLE.slice(number, 1).drop_columns("ticket"), part)
    assert read(tmp_path / "chats").messages == MESSAGES


@pytest.mark.parametrize(
    "chat", [openai(("user", "Hi"), ("assistant", "Yes")), sharegpt(("human", "Hi"), ("gpt", "Yes"))]
)
def test_a_chat_on_each_row(tmp_path, chat):
    pq.write_table(pa.Table.from_pylist([chat]), path := tmp_path / "train.parquet")
    result = read(path)
    assert (result.texts, result.column("role")) == (["Hi", "Yes"], ["customer", "agent"])


def test_a_damaged_file_is_named(tmp_path):
    pq.write_table(TABLE, path := tmp_path / "chat.parquet")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(StreamerError, match=r"chat\.parquet is not Parquet that can be read"):
        read(path)


def test_the_annotation_is_typed_columns_that_can_be_trained_on(tmp_path):
    assert set(ANNOTATION_SCHEMA.names) == set(Annotation.__struct_fields__)
    pq.write_table(TABLE, source := tmp_path / "chat.parquet")
    table = written(source, path := tmp_path / "out.parquet")
    assert table.select(ANNOTATION_SCHEMA.names).schema.equals(ANNOTATION_SCHEMA)
    question, answer = table.to_pylist()
    assert question.items() >= (QUESTION | {"timestamp": datetime(2024, 3, 13, 10, tzinfo=UTC), "score": 0.5}).items()
    assert (answer["position"], answer["parent"], answer["parent_id"]) == (1, 0, str(2**60))
    assert links(path)["Friday"] == ["什么时候发货"]


def test_a_field_that_comes_late_or_changes_its_type(save, tmp_path, monkeypatch):
    monkeypatch.setattr("streamer.files.write.columns._BLOCK_BYTES", 1)
    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES", 1)
    first = {"conversation_id": 1, "role": "agent", "text": "Hi", "n": 1, "big": 10**30, "timestamp": "soon"}
    log = save("log.jsonl", [first, first | {"conversation_id": "a", "n": 1.5, "act": {"a": 1}, "timestamp": None}])
    columns = written(log, path := tmp_path / "out.parquet").to_pydict()
    assert (columns["conversation_id"], columns["n"], columns["big"][0]) == (["1", "a"], [1.0, 1.5], str(10**30))
    assert (columns["act (field)"], columns["timestamp (unreadable)"]) == ([None, '{"a":1}'], ["soon", None])
    assert pq.ParquetFile(path).num_row_groups == 2


def test_an_unreadable_time_joins_those_of_an_earlier_run(save, tmp_path):
    said = {"conversation_id": 1, "role": "agent", "text": "Hi"}
    log = save("log.jsonl", [said | {"timestamp (unreadable)": "soon"}, said | {"timestamp": "later"}])
    assert written(log, tmp_path / "out.parquet")["timestamp (unreadable)"].to_pylist() == ["soon", "later"]
