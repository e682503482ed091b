import math

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from streamer.core.state import Message
from streamer.learning.records import chats_from
from streamer.models.papers.binary_features import FEATURES, text_flags
from streamer.models.papers.fitting import lda
from streamer.models.papers.fitting.dialogues import dialogue_from
from streamer.models.papers.fitting.likelihood import fit_coefficients, link_data, loss_and_gradient
from streamer.models.papers.links import TERMS, Coefficients, link_probabilities, observe, terms
from streamer.models.papers.topics import Topics, Vocabulary, typed_words


def seen(role, text, phi=None, speaker=None):
    observed = observe(Message(0, speaker or role, role, text, None, None), None)
    return observed._replace(phi=phi and np.array(phi))


def data_from(chats, topics=None):
    return link_data((d, [observe(m, topics) for m in d.messages]) for d in map(dialogue_from, chats))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I ordered a lamp", ""),
        ("where is my order", "question"),
        ("can you check", "question"),
        ("Yes, twice", "answer"),
        ("nothing is known", ""),
        ("see https://shop.example/a?b=1", "link"),
        ("receipt.PNG", "image"),
        ("", "image"),
        ("thanks :)", "emoticon"),
        ("at 10:30 (order:PX1)", ""),
        ("我买了一盏灯", ""),
        ("什么时候发货", "question"),
        ("有没有红色", "question"),
        ("发货了？", "question"),
        ("好的亲😊", "answer emoticon"),
        ("那就ok了", "answer"),
        ("看www.shop.example这个能退吗", "question link"),
        ("[图片]", "image"),
    ],
)
def test_the_binary_features(text, expected):
    assert [name for name, on in zip(FEATURES[1:], text_flags(text), strict=True) if on] == expected.split()


def test_things_are_replaced_by_their_type():
    assert typed_words("东西寄到北京了吗[图片]😊https://shop.example/1") == [
        *("东西", "寄", "到", "<place>", "了", "吗", "<image>", "<emoticon>", "<link>")
    ]
    assert typed_words("It’s in New York :)") == ["it's", "in", "<place>", "<emoticon>"]


def test_only_the_most_frequent_words_are_kept(gensim):
    messages = [[f"w{n}" for n in range(5400)]] * 2 + [["once"]]
    vocabulary = lda.fit_topics(messages).vocabulary
    assert len(vocabulary.known) == 5400
    assert vocabulary.count(["once", "never", "w0"]) == {0: 2, 1: 1}


def test_probabilities_worked_by_hand():
    coefficients = np.zeros(TERMS)
    eta, tau, pi, w = Coefficients.of(coefficients)
    customer, question, answer = range(3)
    eta[answer, question, 1, 1], eta[customer, customer, 0, 1] = 2.0, 0.5
    tau[:3] = 0.1, 1.0, 0.3
    pi[answer, 1], w[...] = -1.0, 0.5
    history = [
        seen("customer", "Is it in stock?", [0.8, 0.2]),
        seen("customer", "The blue one", [0.5, 0.5]),
        seen("agent", "Yes", [0.75, 0.25]),
    ]
    exponents = np.exp(
        [
            0.1 - 1.0 + 0.5 * (0.75 * math.log(0.75) + 0.25 * math.log(0.25)),
            1.0 + 0.5 + 0.5 * math.log(0.5),
            0.3 + 0.5 + 2.0 + 0.5 * (0.75 * math.log(0.8) + 0.25 * math.log(0.2)),
        ]
    )
    assert link_probabilities(coefficients, history) == pytest.approx(exponents / exponents.sum())

    exponents = np.exp([-0.9, 1.5, 2.8])
    without_topics = [observed._replace(phi=None) for observed in history]
    assert link_probabilities(coefficients, without_topics) == pytest.approx(exponents / exponents.sum())


def test_the_candidates_are_the_message_and_five_before_it():
    assert len(terms([seen("agent", "hi")])) == 1
    assert len(terms([seen("agent", "hi")] * 9)) == 6


def test_without_roles_identity_tells_ones_own_messages_from_others():
    ann, bob = seen(None, "hi", speaker="ann"), seen(None, "hi", speaker="bob")
    assert (terms([ann, bob]) == terms([bob, ann])).all()
    assert (terms([ann, bob]) != terms([bob, bob])).any()


def test_the_gradient_is_the_numerical_one_and_fitting_makes_it_vanish(chats, papers_model):
    data = data_from([chats[0], chats[-1]], papers_model.decider.parts.topics)
    point = np.random.default_rng(0).normal(0, 0.3, TERMS)
    gradient = loss_and_gradient(point, data)[1]
    assert gradient == pytest.approx(approx_fprime(point, lambda x: loss_and_gradient(x, data)[0], 1e-6), abs=1e-3)
    assert np.abs(gradient).max() > 1 > 0.05 > np.abs(loss_and_gradient(fit_coefficients(data), data)[1]).max()


def test_votes_are_shared_and_distances_skip_system_messages():
    events = [{"conversation_id": 1, "role": "system" if n == 6 else "agent", "text": "x"} for n in range(8)]
    events[7]["labels"] = [{"parents": [5, 4]}, {"parents": [], "weight": 2}, {"parents": [0]}]
    assert data_from(chats_from(events)).chosen.tolist() == [[0.5, 0.125, 0.125, 0, 0, 0]]


def test_topics_are_gensims_but_repeatable(chats, gensim):
    messages = [typed_words(example.event.text) for chat in chats for example in chat]
    vocabulary = Vocabulary(sorted({word for message in messages for word in message}))
    model = lda.fit_lda(messages, vocabulary, seed=0)
    topics = Topics(vocabulary, model.expElogbeta)

    class EvenStart:
        def gamma(self, shape, scale, size):
            return np.ones(size)

    model.random_state = EvenStart()
    gamma = model.inference([list(vocabulary.count(message).items()) for message in messages])[0]
    ours = np.array([topics.infer(message) for message in messages])
    assert ours == pytest.approx(gamma / gamma.sum(axis=1, keepdims=True), abs=1e-4)
    assert len(set(ours.argmax(axis=1))) > 5
    assert (ours[::-1] == [topics.infer(message) for message in reversed(messages)]).all()
    assert topics.infer([]) == pytest.approx(np.full(20, 0.05))
