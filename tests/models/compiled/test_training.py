import json
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from streamer import Annotator
from streamer.core.acts import ACTS
from streamer.learning.labels import has_waiting_labels
from streamer.learning.records import chats_from
from streamer.models import model_path
from streamer.models.compiled.architecture import LAYERS, WORD_ARRAYS
from streamer.models.compiled.fitting.augment import merge_bursts
from streamer.models.compiled.fitting.trainer import Schedule, Trainer, blank_model
from streamer.models.compiled.vector import WIDTH
from tests.support import corpus_events, streamer, write_jsonl
from training.measure.crossing import crossing

CAUTION = 1e4


def relabelled(events, change):
    return [event | {"labels": [change(event["labels"][0])]} for event in events]


def trained(tmp_path, events, *options, name="custom.model"):
    done = streamer("train", write_jsonl(tmp_path / "train.jsonl", events), "-o", tmp_path / name, *options)
    assert done.returncode == 0, done.stderr
    return tmp_path / name, done


def scores(tmp_path, events, model):
    return json.loads(
        streamer("evaluate", write_jsonl(tmp_path / "e.jsonl", events), "--model", model, "--json").stdout
    )


def test_gradients_match_finite_differences():
    chats, random = chats_from(corpus_events(1)), np.random.default_rng(0)
    schedule = Schedule(ngram_dropout=0, rarity_dropout=0, hidden_dropout=0, min_count=1, embedding_caution=CAUTION)
    blank = blank_model(ACTS, 8, seed=0)
    keys = np.unique(Trainer(blank, chats, schedule, seed=0).model("").arrays["keys"])  # A word's key is its unigram's.
    known = keys, np.zeros(len(keys), np.uint8), random.integers(-99, 99, (len(keys), 2, WIDTH), np.int8)
    trainer = Trainer(
        replace(blank, arrays=blank.arrays | dict(zip(WORD_ARRAYS, known, strict=True))), chats, schedule, 0
    )
    embeddings, words, data = trainer.lexicon.vectors, trainer.words(), trainer.dataset(chats[:1])
    embeddings[1:] = random.normal(0, 0.3, embeddings[1:].shape)
    trainer.accumulate(data, data.excerpts, words, pace=0)
    gradients, before = trainer.gradients.copy(), embeddings.copy()
    # Embeddings move at once. With so much caution, Adagrad's step is a fixed multiple of the gradient.
    trainer.accumulate(data, data.excerpts, words, pace=1)
    moved, embeddings[:] = (before - embeddings) * CAUTION**0.5 / schedule.embedding_rate, before
    layers = {name: (trainer.parameters["weights"][name], gradients[name]) for name in LAYERS}
    for name, (weights, gradient) in (layers | {"embeddings": (embeddings, moved)}).items():
        original, slope, losses = weights.copy(), np.linalg.norm(gradient), []
        assert slope > 0, name
        step = 0.003 / slope  # Small enough that the predicted history stays the same.
        for sign in (1, -1):
            weights[:] = original + sign * step * gradient / slope
            losses.append(trainer.accumulate(data, data.excerpts, words, pace=0))
        weights[:] = original
        assert (losses[0] - losses[1]) / (2 * step) == pytest.approx(slope, rel=0.03), name


def test_the_same_chats_and_seed_give_the_same_model(tmp_path):
    models = [trained(tmp_path, corpus_events(4), "--seed", seed)[0].read_bytes() for seed in (1, 1, 2)]
    assert models[0] == models[1] != models[2]


def test_adapting_learns_a_teams_convention_and_prints_before_and_after(tmp_path):
    swapped = {"THANKS": "EXPRESSIVE"}
    events = relabelled(corpus_events(60), lambda label: {"act": swapped.get(label["act"], label["act"])})
    model, done = trained(tmp_path, events)
    assert "Before" in done.stdout
    assert "Adapting default-" in done.stderr
    assert scores(tmp_path, events, model)["acts"]["accuracy"] > scores(tmp_path, events, "default")["acts"]["accuracy"]
    links = [scores(tmp_path, corpus_events(60), m)["links"]["accuracy"] for m in (model, "default")]
    assert links[0] > links[1] - 0.02


def test_any_act_names_work(tmp_path):
    events = relabelled(corpus_events(100), lambda label: {"act": "问" if "QUESTION" in label["act"] else "other"})
    model, _ = trained(tmp_path, events[:4000])
    report = scores(tmp_path, events[4000:], model)["acts"]
    assert set(report["per_act"]) == {"问", "other"}
    assert report["accuracy"] > report["majority_act_rule"] + 0.05


def test_platform_replies_are_labels_and_are_hidden_from_the_model(tmp_path):
    events = [
        {"conversation_id": c, "role": "agent", "text": "one more thing", "message_id": n, "reply_to": n - 3}
        for c in range(100)
        for n in range(8)
    ]
    assert scores(tmp_path, events, "default")["links"]["accuracy"] < 0.5
    report = scores(tmp_path, events, trained(tmp_path, events, "--from", "none")[0])["links"]
    assert (report["labelled"], report["accuracy"]) == (500, 1)


def test_a_new_model_takes_over_a_conversation(tmp_path, default_model):
    events = relabelled(corpus_events(2), lambda label: label | {"act": "ANY"})
    old, new = Annotator(default_model), Annotator(trained(tmp_path, events, "--window", 5)[0])
    turn = old.annotate_batch(events[:11])[-1]["annotation"]["turn"]
    new.restore(events[0]["conversation_id"], old.snapshot(events[0]["conversation_id"]))
    annotation = new.annotate(events[10])["annotation"]
    assert (annotation["position"], annotation["turn"], annotation["act"]) == (11, turn, "ANY")


def test_a_misspelt_act_is_refused(tmp_path):
    events = relabelled(corpus_events(2), lambda label: {"act": label["act"].replace("THANKS", "Thankz")})
    done = streamer("train", write_jsonl(tmp_path / "c.jsonl", events), "-o", tmp_path / "m.model")
    assert done.returncode == 2
    assert "Thankz looks like a misspelt THANKS" in done.stderr


def test_a_file_without_labels_is_refused(tmp_path):
    path = write_jsonl(tmp_path / "c.jsonl", [{"conversation_id": 1, "role": "agent", "text": "Hi"}])
    done = streamer("train", path, "-o", tmp_path / "m.model")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [path])
    assert "no message has a label" in done.stderr


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[: len(content) // 2], "damaged or cut short"),
        (lambda content: content[:14] + b"\x63" + content[15:], "upgrade streamer"),
        (lambda content: b"", "not a streamer model"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, damage, cause):
    (path := tmp_path / "bad.model").write_bytes(damage(model_path("default").read_bytes()))
    done = streamer("annotate", "-", "--model", path, stdin="")
    assert done.returncode == 2
    assert cause in done.stderr


def test_merging_keeps_the_main_act_and_moves_the_links():
    lines = [("a", "Sent", "STATEMENT", []), ("c", "Thanks", "THANKS", [0]), ("c", "When?", "OPEN_QUESTION", [1])]
    lines.append(("a", "Today", "STATEMENT", [2]))
    events = [
        {"conversation_id": 1, "speaker": s, "text": t, "labels": [{"act": a, "parents": p}]} for s, t, a, p in lines
    ]
    merged = merge_bursts(chats_from(events)[0], Random(1))
    assert [(e.event.text, e.labels[0].act, e.labels[0].parents) for e in merged[1:]] == [
        ("Thanks. When?", "OPEN_QUESTION", [0]),
        ("Today", "STATEMENT", [1]),
    ]


def test_adapting_keeps_what_the_default_knows_of_crossed_questions(tmp_path):
    without_waiting = relabelled(corpus_events(100), lambda label: {"act": label["act"], "parents": label["parents"]})
    model, _ = trained(tmp_path, without_waiting)
    assert scores(tmp_path, [*crossing("zh"), *crossing("en")], model)["links"]["accuracy"] > 0.83


def test_the_report_gives_waiting_intervals_and_what_cannot_be_judged_or_learned(tmp_path):
    events = corpus_events(4)
    events[20] = events[20] | {"labels": [{"parents": [0]}]}
    _, done = trained(tmp_path, events)
    assert all(words in done.stdout for words in ("Open items F1", "95% interval", "too few to judge"))
    assert "labelled parents lie beyond the window of 8" in done.stderr


def test_corrections_of_what_waits_are_learned_and_count_no_other_item_as_labelled(tmp_path):
    def chat(number, corrected):
        lines = [("customer", "Where is my order?"), ("agent", "It ships on Friday."), ("customer", "blue heron")]
        events = [{"conversation_id": number, "role": role, "text": text} for role, text in lines]
        if corrected:
            events[1]["labels"], events[2]["labels"] = (
                [{"settles": [], "partial": True}],
                [{"waits": True, "partial": True}],
            )
        return events

    corrections = [event for number in range(60) for event in chat(number, True)]
    assert not has_waiting_labels(chats_from(corrections)[0])
    before, after = (
        Annotator(m).annotate_batch(chat(0, False)) for m in ("default", trained(tmp_path, corrections)[0])
    )
    assert before[1]["annotation"]["open"] == []
    assert [event["annotation"]["open"] for event in after] == [[0], [0], [0, 2]]
