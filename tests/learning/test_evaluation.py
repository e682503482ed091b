"""Scores against small examples worked by hand."""

import pytest

from streamer.cli.inputs import labelled_chats
from streamer.core.annotation import Annotation
from streamer.files.pipeline import FileRun
from streamer.files.read import Settings
from streamer.learning.evaluation import calibration_error, score
from streamer.learning.records import chats_from
from streamer.processing.counts import Counts
from tests.support import corpus_events, streamer, write_jsonl


def message(role, *labels, **fields):
    return {"conversation_id": 1, "role": role, "text": "x", "labels": list(labels)} | fields


def said(position, act, parent, waiting=()):
    return Annotation(position, 0, 0, act, 0.9, parent, None, 0.9, "model", "m", [], [], list(waiting))


def test_scores_of_a_worked_example():
    chats = chats_from(
        [
            message("customer", {"act": "REQUEST", "parents": [], "waits": True}),
            message("agent", {"act": "STATEMENT", "parents": [0]}),
            message("system"),
            message("agent", {"act": "STATEMENT", "parents": [0], "settles": [0]}, {"parents": [1]}),
        ]
    )
    predictions = [said(0, "REQUEST", None, [0]), said(1, "REQUEST", None, [0]), said(2, None, None, [0])]
    report = score("m", chats, [[*predictions, said(3, "STATEMENT", 0, [0])]])
    assert report.links.accuracy == pytest.approx((1 + 0 + 0.5) / 3)
    assert report.links.previous_message_rule == pytest.approx((1 + 1 + 0.5) / 3)
    assert (report.acts.accuracy, report.acts.macro_f1, report.acts.majority_act_rule) == pytest.approx((2 / 3,) * 3)
    assert report.acts.confusions["STATEMENT"] == {"REQUEST": 1, "STATEMENT": 1}
    assert (report.open.model.precision, report.open.model.recall) == (0.5, 1)
    assert report.open.any_reply_rule.recall == 0


def test_calibration_error_weighs_each_bin_by_its_size():
    assert calibration_error([(0.95, 1), (0.95, 0), (0.55, 1)]) == pytest.approx((0.9 + 0.45) / 3)


def test_label_positions_follow_the_file_past_redeliveries_and_rejects(tmp_path):
    events = [message("customer", message_id=1)] * 2 + [message("customer", text=None), message("customer")]
    events.append(message("agent", {"parents": [3]}, {"parents": [1]}, {"parents": [2]}, {"parents": [9]}))
    files = FileRun([str(write_jsonl(tmp_path / "c.jsonl", events))], Settings(), Counts(), print)
    assert [label.parents for label in labelled_chats(files)[0][2].labels] == [[1], [0], None, None]


def test_label_positions_follow_annotations_where_there_are_some():
    events = [
        message("customer", annotation={"position": 40}),
        message("agent", {"parents": [40]}, annotation={"position": 41}),
    ]
    assert chats_from(events)[0][1].labels[0].parents == [0]


def test_the_report_for_people_names_the_rules(tmp_path):
    shown = streamer("evaluate", write_jsonl(tmp_path / "c.jsonl", corpus_events(3))).stdout
    assert all(words in shown for words in ("previous message", "always STATEMENT", "macro-F1", "Precision"))
