import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from streamer.learning.records import chats_from
from streamer.models.papers.fitting.dialogues import dialogue_from
from tests.support import ROOT, corpus_chats, write_jsonl
from training.papers import published
from training.papers.du import rule_1, rule_2
from training.papers.folds import cross_validate
from training.papers.kim import FILTERED, GOLD, PREDICTED, ActExperiments, Setting
from training.papers.scoring import agreement, links_right, randomisation_test, weighted_f1


def experiments(*arguments):
    command = [sys.executable, "-m", "training.papers.experiments", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=ROOT, timeout=900)


def test_each_conversation_is_predicted_by_a_model_that_saw_the_other_folds():
    predictions = cross_validate(16, 8, lambda training: lambda at: (at, at in training, len(training)))
    assert predictions == [(at, False, 14) for at in range(16)]


def test_the_rules_and_their_scores_worked_by_hand():
    roles = "customer", "agent", "system", "agent", "customer"
    votes = [[]], [[0], [0]], [], [[0], [1]], [[1, 3]]
    events = (
        {"conversation_id": 1, "role": role, "text": "x", "labels": [{"parents": parents} for parents in labels]}
        for role, labels in zip(roles, votes, strict=True)
    )
    dialogues = [dialogue_from(chat) for chat in chats_from(events)]
    assert (rule_1(dialogues), rule_2(dialogues)) == ([[0, 1, 1, 1]], [[0, 1, 0, 0]])
    assert links_right(dialogues, rule_1(dialogues)) == [[1, 1, 0.5, 1]]
    # Class 0: one label, found. Class 1: 2.5 labels, all found, in 3 predictions. Class 2: half a label, missed.
    assert weighted_f1(dialogues, rule_1(dialogues)) == pytest.approx((1 + 2.5 * (2 * 2.5 / 5.5)) / 4)


def test_agreement_worked_by_hand():
    found = agreement([[0, 0, 0], [1, 1, 0], [0, 1, 2], [1, 1, 1]])
    observed, by_chance = (1 + 1 / 3 + 0 + 1) / 4, (25 + 36 + 1) / 144
    assert found.kappa == pytest.approx((observed - by_chance) / (1 - by_chance))
    assert (found.unanimous, found.at_least_two, found.against_the_others) == (0.5, 0.75, [0.625, 0.625, 0.5])
    assert found.upper_bound == pytest.approx(0.75)


def test_the_randomisation_test_comes_near_the_exact_p():
    assert randomisation_test(np.ones(5), np.zeros(5)) == pytest.approx(2 / 32, abs=0.01)
    assert randomisation_test(np.zeros(4), np.array([1.0, 1, 1, -1])) == pytest.approx(10 / 16, abs=0.02)
    assert randomisation_test(np.ones(5), np.ones(5)) == 1


def test_only_the_gold_decoding_sees_a_held_out_chats_labels():
    """Every chat has the same text, and keeps to one act, so nothing but a gold label can tell which."""
    events = (
        {"conversation_id": chat, "role": "agent", "text": "x", "labels": [{"act": "AB"[chat % 2]}]}
        for chat in range(32)
        for _ in range(6)
    )
    decoded = ActExperiments([dialogue_from(chat) for chat in chats_from(events)]).run(Setting(dependencies=("P",)))
    right = {
        decoding: Counter(act == "AB"[chat % 2] for chat, acts in enumerate(chats) for act in acts)[True] / 192
        for decoding, chats in decoded.items()
    }
    assert right[GOLD] == 1
    assert max(right[PREDICTED], right[FILTERED]) <= 0.5


def test_the_full_run_prints_every_table_and_resumes(tmp_path, gensim):
    events = [{**event, "labels": event["labels"] * 2} for chat in corpus_chats(4) for event in chat[:4]]
    arguments = "--full", write_jsonl(tmp_path / "chats.jsonl", events), "--runs", tmp_path / "runs"
    first = experiments(*arguments)
    assert first.returncode == 0, first.stderr
    assert all(f"Table {number}" in first.stdout for number in (1, 4, 5, 6, 7, 8, 9))
    assert all(f"| {row} |" in first.stdout for row in published.TABLE_7)
    assert "| Fleiss' κ | 1.000 |" in first.stdout

    runs = sorted((tmp_path / "runs").glob("*/*.json"))
    for run in runs[::10]:
        run.unlink()
    second = experiments(*arguments)
    assert second.stdout == first.stdout
    assert f"{len(runs)} runs, {len(runs) - len(runs[::10])} of them reused" in second.stderr


def test_too_few_conversations_are_refused(tmp_path):
    done = experiments(write_jsonl(tmp_path / "chats.jsonl", corpus_chats(1)[0]), "--runs", tmp_path)
    assert done.returncode == 1
    assert "8 folds need as many conversations with act labels, not 1" in done.stderr


def test_a_misspelt_public_set_is_refused_with_the_choices(tmp_path):
    done = experiments("--sets", "en-servise", "--runs", tmp_path)
    assert done.returncode == 1
    assert done.stderr.startswith("no set is called en-servise: choose from ")
