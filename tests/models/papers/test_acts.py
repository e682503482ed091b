import math
from collections import Counter
from itertools import pairwise

import pycrfsuite
import pytest
from msgspec import structs

from streamer.core.state import Message
from streamer.learning.evaluation import predict
from streamer.learning.records import chats_from
from streamer.models import model_from
from streamer.models.papers.act_features import bag_of_words, dependencies
from streamer.models.papers.fitting.crfsuite import CRF, fit_chain
from streamer.models.papers.fitting.dialogues import Dialogue, dialogue_from
from streamer.models.papers.fitting.recipe import fit_acts, online_lesson
from training.papers.kim import STRUCTURE
from training.papers.learners import fit_naive_bayes, fit_passive_aggressive, viterbi
from training.papers.weighting import BOOLEAN, IG, TF, TF_IDF, information_gain, weigher


def spoken_by(speakers):
    """Each message's act is its position."""
    return [Message(n, speaker, None, "", None, None, act=str(n)) for n, speaker in enumerate(speakers)]


@pytest.fixture(scope="module")
def training(chats):
    return [dialogue_from(chat) for chat in chats[::2]]


@pytest.fixture(scope="module")
def held_out(chats):
    return [dialogue_from(chat) for chat in chats[1::2]]


@pytest.fixture(scope="module")
def chain(training):
    return fit_acts(training, punctuation=True)


@pytest.fixture(scope="module")
def crfsuite(training, tmp_path_factory):
    """The same CRF, trained and run by CRFsuite with none of our code in between."""
    trainer = pycrfsuite.Trainer("lbfgs", {**CRF, "feature.possible_transitions": True}, verbose=False)
    for dialogue in training:
        trainer.append(*zip(*online_lesson(dialogue, True), strict=True))
    trainer.train(path := str(tmp_path_factory.mktemp("crf") / "model"))
    tagger = pycrfsuite.Tagger()
    tagger.open(path)
    return tagger


def items_of(messages):
    return [item for item, _ in online_lesson(Dialogue([], messages), True)]


def test_filtering_equals_crfsuites_marginals_for_the_last_item_of_each_prefix(chain, crfsuite, held_out):
    for dialogue in held_out:
        items = items_of(dialogue.messages)
        scores = [chain.scores(item) for item in items]
        for t in range(len(items)):
            crfsuite.set(items[: t + 1])
            marginals = [crfsuite.marginal(act, t) for act in chain.acts]
            assert chain.filtered(scores[: t + 1]) == pytest.approx(marginals, abs=1e-5)


def test_served_acts_are_crfsuites_for_the_remembered_window(chain, crfsuite, held_out, papers_model):
    model = model_from(papers_model.decider.parts._replace(chain=chain).to_file("test"))
    for dialogue, annotations in zip(held_out, predict(model, [d.chat for d in held_out]), strict=True):
        said = [structs.replace(m, act=annotations[m.position].act) for m in dialogue.messages]
        for t, message in enumerate(said):
            crfsuite.set(items_of(said[max(t - 5, 0) : t + 1]))
            marginals = {act: crfsuite.marginal(act, min(t, 5)) for act in chain.acts}
            assert message.act == max(marginals, key=marginals.get)
            assert annotations[message.position].act_confidence == pytest.approx(marginals[message.act], abs=6e-4)


def test_whole_chat_decoding_equals_crfsuites(chain, crfsuite, held_out):
    for items in (items_of(dialogue.messages) for dialogue in held_out):
        assert viterbi(chain, [chain.scores(item) for item in items]) == crfsuite.tag(items)


def test_names_that_would_break_crfsuites_dump_survive():
    lesson = [({"a --> b\n\0": 1.0}, "是: x --> y"), ({"}": 1.0}, " two\nlines")]
    chain = fit_chain([lesson])
    assert viterbi(chain, [chain.scores(item) for item, _ in lesson]) == [act for _, act in lesson]


def test_no_transition_spans_an_unlabelled_message():
    assert not fit_chain([[({"x": 1.0}, "A"), ({"y": 1.0}, ""), ({"z": 1.0}, "B")]]).transitions.any()


def test_a_messages_act_is_its_labellers_majority():
    votes = [{"act": "A"}, {"act": "B"}, {"act": "B"}], [{"act": "A"}, {"act": "B", "weight": 2}], [{"parents": []}]
    [chat] = chats_from({"conversation_id": 1, "role": "agent", "text": "x", "labels": labels} for labels in votes)
    assert [message.act for message in dialogue_from(chat).messages] == ["B", "B", ""]


def test_bags_of_words():
    def bag(text, lemmas=False, orders=(1,), punctuation=False):
        counted = bag_of_words(text, lemmas=lemmas, orders=orders, punctuation=punctuation)
        return [term.removeprefix("w=") for term in counted.elements()]

    assert bag("Boxes arrived, boxes?") == ["boxes", "boxes", "arrived"]
    assert bag("Boxes arrived?", lemmas=True, punctuation=True) == ["box", "arrive", "?"]
    assert bag("you are welcome", orders=(2, 3)) == ["you are", "are welcome", "you are welcome"]
    assert bag("什么时候发货？", punctuation=True) == ["什么", "时候", "发货", "?"]


@pytest.mark.parametrize(
    ("name", "within_a_turn", "starting_a_turn"),
    [("L", "0123456", "0123456"), ("P", "6", "6"), ("A", "6", "4"), ("Pt", "56", ""), ("At", "2356", "4")],
)
def test_the_dependency_features(name, within_a_turn, starting_a_turn):
    for speaker, expected in ("a", within_a_turn), ("c", starting_a_turn):
        assert set(dependencies([name], spoken_by("acaacaa"), speaker)) == {f"{name}={act}" for act in expected}
    assert dependencies([name], [], "a") == {}


def test_the_positions_of_the_papers_fourth_utterance():
    chat = spoken_by("aacccaac" + "a" * 34)
    assert [STRUCTURE[name](chat)[3] for name in STRUCTURE] == [
        "author=c",
        "in chat=1/10",
        "position=3",
        "in turn=7/10",
    ]


def test_term_weights():
    training = [(Counter(text.split()), act) for text, act in (("a y", "Y"), ("a y z", "Y"), ("a", "N"), ("a", "N"))]
    rest = math.log(3) - 2 / 3 * math.log(2)  # The entropy of Y, N, N.
    assert information_gain(training) == pytest.approx({"a": 0, "y": math.log(2), "z": math.log(2) - 0.75 * rest})
    bag = Counter(a=1, y=3, z=1)
    assert weigher(BOOLEAN, training)(bag) == {"a": 1, "y": 1, "z": 1}
    assert weigher(TF, training)(bag) == bag
    assert weigher(TF_IDF, training)(bag) == pytest.approx({"a": 0, "y": 3 * 7 / 4, "z": 7 / 2})
    assert weigher(IG, training)(bag) == weigher(IG, training)(Counter(a=1, y=1, z=1, unseen=1))


def test_naive_bayes_worked_by_hand():
    chain = fit_naive_bayes([[({"bias": 1, word: 1}, act) for word, act in ("yY", "yY", "nN")]])
    yes, no = 2 / 3 * 3 / 4, 1 / 3 * 1 / 3
    assert chain.filtered([chain.scores({"bias": 1, "y": 1})]) == pytest.approx([yes / (yes + no), no / (yes + no)])


def test_passive_aggressive_training_repeats(training):
    lessons = [online_lesson(dialogue, True) for dialogue in training]
    for first, second in pairwise(fit_passive_aggressive(lessons) for _ in range(3)):
        assert first.states.any()
        assert (first.states == second.states).all()
