import csv
import io

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from streamer.core.errors import StreamerError
from streamer.files.pipeline import FileRun
from streamer.files.read import Settings
from streamer.files.write import workbook
from streamer.files.write.files import write_file
from streamer.processing.counts import Counts
from tests.files.reading import links, read
from tests.support import ROOT, corpus_events, streamer, write_jsonl

FORMULAS = ['=HYPERLINK("http://example.com")', "+86 138", "-5", "@all", "\t=1", " =1"]


def write(path, model, events):
    log = write_jsonl(path.with_name("events.jsonl"), events)
    write_file(FileRun([str(log)], Settings(), Counts(), print).messages(model), path)
    return path


def chat(*texts, **fields):
    return [{"conversation_id": "c", "role": "customer", "text": text, **fields} for text in texts]


def csv_rows(path):
    return list(csv.DictReader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


def test_formulas_stay_text_in_csv(tmp_path, default_model):
    events = chat(*FORMULAS, speaker="=cmd", conversation_id=-100123, **{"=x": "=y"})
    rows = csv_rows(write(tmp_path / "out.csv", default_model, events))
    assert [row["text"] for row in rows] == [f"'{text}" for text in FORMULAS]
    assert (rows[0]["speaker"], rows[0]["'=x"], rows[0]["conversation_id"]) == ("'=cmd", "'=y", "-100123")


def test_formulas_and_ids_stay_text_in_a_workbook(tmp_path, default_model):
    path = write(tmp_path / "out.xlsx", default_model, chat(*FORMULAS, conversation_id=12345678901234567890))
    rows = list(openpyxl.load_workbook(path).active.iter_rows(min_row=2))
    assert [(row[4].data_type, row[4].value) for row in rows] == [("s", text) for text in FORMULAS]
    assert rows[0][0].value == "12345678901234567890"


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@given(texts=st.lists(st.text("a好😀'=-\" ,;\t\n\x1b<>_x0r/\u2028", min_size=1), min_size=1, max_size=5))
@example(texts=[*FORMULAS, "'=1", "<r><t>x</t></r>", "_x0041_", "text", " ", "😀" * 40_000, "a" * 16_383 + "'=1"])
def test_any_text_comes_back(tmp_path_factory, default_model, suffix, texts):
    path = write(tmp_path_factory.getbasetemp() / f"any{suffix}", default_model, chat(*texts))
    assert read(path).texts == texts


def test_rows_go_on_in_the_next_sheet(tmp_path, default_model, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 2)
    path = write(tmp_path / "out.xlsx", default_model, chat(*"abcde"))
    assert (len(openpyxl.load_workbook(path).sheetnames), read(path).texts) == (3, list("abcde"))


def test_other_fields_come_back_and_the_models_links_are_not_the_platforms(tmp_path, default_model):
    question, answer = chat("Is it in stock?", message_id="m0"), chat("Yes", role="agent", queue="sales", act="mine")
    ending = {"conversation_id": "c", "role": "system", "closed": True}
    path = write(tmp_path / "out.csv", default_model, [*question, *answer, ending])
    assert csv_rows(path)[1]["parent_id"] == "m0"
    _, answer, ending = read(path).messages
    assert answer.keys() == {"conversation_id", "role", "text", "queue", "act (field)", "labels"}
    assert ending["closed"] is True


@pytest.mark.parametrize("block_bytes", [1, 2**16])
def test_a_field_that_only_some_messages_have_stays_in_its_rows(tmp_path, default_model, monkeypatch, block_bytes):
    monkeypatch.setattr("streamer.files.write.columns._BLOCK_BYTES", block_bytes)
    events = [*chat("a", early="=1"), *chat("b"), *chat("c", late=-7, user_id=-7)]
    rows = csv_rows(write(tmp_path / "out.csv", default_model, events))
    cells = [[row[name] for name in ("position", "text", "early", "late", "user_id")] for row in rows]
    assert cells == [["0", "a", "'=1", "", ""], ["1", "b", "", "", ""], ["2", "c", "", "'-7", "-7"]]


def test_a_stored_table_still_opens_after_a_spreadsheet_sorted_it(save):
    stored = (ROOT / "tests/fixtures/table-1.csv").read_text("utf-8-sig")
    header, *rows = stored.splitlines()
    shuffled = save("sorted.csv", "\n".join([header, rows[2], rows[0], rows[1]]))
    assert links(shuffled) == {"Is it in stock?": [], "+2 left": ["Is it in stock?"], "Thanks": ["+2 left"]}
    with pytest.raises(StreamerError, match="version 2"):
        read(save("new.csv", f"{header}\n{rows[0][:-1]}2"))


def test_a_corrected_workbook_goes_straight_into_train(tmp_path):
    table, model = tmp_path / "chats.xlsx", tmp_path / "my.model"
    assert streamer("annotate", write_jsonl(tmp_path / "in.jsonl", corpus_events(2)), "-o", table).returncode == 0
    book = openpyxl.load_workbook(table)
    book.active["F4"], book.active["G4"] = "downplayer", 0
    book.save(table)
    assert read(table).messages[2]["labels"] == [{"act": "DOWNPLAYER", "parents": [0]}]
    trained = streamer("train", table, "-o", model)
    assert (trained.returncode, model.exists()) == (0, True), trained.stderr
