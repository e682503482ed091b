"""Kim's three learners, each giving a `Chain`, and decoding with one."""

import ctypes
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from streamer.models.papers import Floats
from streamer.models.papers.act_features import BIAS
from streamer.models.papers.chain import Chain
from streamer.models.papers.fitting.crfsuite import Lesson, fit_chain

CRF, PASSIVE_AGGRESSIVE, NAIVE_BAYES = "CRF", "PA", "NB"


def fit_passive_aggressive(lessons: Sequence[Lesson]) -> Chain:
    """CRFsuite's averaged PA-I: a max-margin sequence learner, in the place of the paper's SVM-HMM."""
    ctypes.CDLL(None).srand(0)  # CRFsuite shuffles with C's rand(), and has no setting for the seed.
    return fit_chain(lessons, "pa", {"max_iterations": 20})


def fit_naive_bayes(lessons: Sequence[Lesson]) -> Chain:
    """Multinomial, with add-one smoothing: a chain without transitions, whose bias is the log prior."""
    labelled = [(item, act) for lesson in lessons for item, act in lesson if act]
    column = {act: at for at, act in enumerate(dict.fromkeys(act for _, act in labelled))}
    counts: defaultdict[str, list[float]] = defaultdict(lambda: [0.0] * len(column))
    for item, act in labelled:
        for attribute, value in item.items():
            counts[attribute][column[act]] += value
    prior = np.array(counts.pop(BIAS)) / len(labelled)
    smoothed = np.array(list(counts.values())).reshape(-1, len(column)) + 1
    states = np.log(np.vstack([prior, smoothed / smoothed.sum(axis=0)]))
    return Chain(list(column), [BIAS, *counts], states, np.zeros((len(column), len(column))))


LEARNERS: dict[str, Callable[[Sequence[Lesson]], Chain]] = {
    CRF: fit_chain,
    PASSIVE_AGGRESSIVE: fit_passive_aggressive,
    NAIVE_BAYES: fit_naive_bayes,
}


def best_path_step(chain: Chain, best: Floats | None, scores: Floats) -> Floats:
    """The score of the best labelling so far that ends in each act."""
    return scores if best is None else scores + (best[:, None] + chain.transitions).max(axis=0)


def viterbi(chain: Chain, dialogue: Sequence[Floats]) -> list[str]:
    """The best labelling of a whole dialogue, from its items' scores. It looks ahead."""
    steps: list[Floats] = []
    for scores in dialogue:
        steps.append(best_path_step(chain, steps[-1] if steps else None, scores))
    path = [int(steps.pop().argmax())]
    for best in reversed(steps):
        path.append(int((best + chain.transitions[:, path[-1]]).argmax()))
    return [chain.acts[act] for act in reversed(path)]
