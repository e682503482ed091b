"""Kim's four term weights (section 4.1), from the training folds alone."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import entr

from streamer.models.papers.act_features import Item

WEIGHTINGS = BOOLEAN, TF, TF_IDF, IG = "Boolean", "TF", "TF·IDF", "IG"

Bag = Counter[str]


def weigher(weighting: str, training: Sequence[tuple[Bag, str]]) -> Callable[[Bag], Item]:
    """IDF and IG are scaled to a mean of one over the training utterances' terms, so one regulariser suits all."""
    if weighting == BOOLEAN:
        return lambda bag: dict.fromkeys(bag, 1.0)
    if weighting == TF:
        return lambda bag: {term: float(count) for term, count in bag.items()}
    frequency = Counter(term for bag, _ in training for term in bag)
    if weighting == TF_IDF:
        weights = {term: math.log(len(training) / count) for term, count in frequency.items()}
    else:
        weights = information_gain(training)
    scale = frequency.total() / (sum(weights[term] * count for term, count in frequency.items()) or 1)
    return lambda bag: {
        term: scale * weights[term] * (count if weighting == TF_IDF else 1)
        for term, count in bag.items()
        if term in weights
    }


def information_gain(training: Sequence[tuple[Bag, str]]) -> dict[str, float]:
    """IG(t) = H(act) − H(act | whether t occurs), in nats."""
    totals = Counter(act for _, act in training)
    column = {act: at for at, act in enumerate(totals)}
    counts: defaultdict[str, list[int]] = defaultdict(lambda: [0] * len(totals))
    for bag, act in training:
        for term in bag:
            counts[term][column[act]] += 1
    prior = np.array(list(totals.values())) / len(training)
    present = np.array(list(counts.values())).reshape(-1, len(totals)) / len(training)
    conditional = sum(entr(joint).sum(axis=1) - entr(joint.sum(axis=1)) for joint in (present, prior - present))
    return dict(zip(counts, np.maximum(entr(prior).sum() - conditional, 0).tolist(), strict=True))
