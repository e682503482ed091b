"""Fit Du's coefficients: the conditional likelihood of the labelled links, with L2 regularisation, by L-BFGS."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from streamer.models.papers import WINDOW, Floats
from streamer.models.papers.fitting.dialogues import Dialogue
from streamer.models.papers.links import CLASSES, TERMS, Coefficients, Observed, terms

L2 = 1.0  # The paper does not say.


class LinkData(NamedTuple):
    """By message and distance: the terms, whether a candidate is there, and the share of labellers who chose it."""

    terms: Floats
    exists: NDArray[np.bool_]
    chosen: Floats


def link_data(dialogues: Iterable[tuple[Dialogue, Sequence[Observed]]]) -> LinkData:
    """A labeller's several parents share their vote, and parents beyond the window teach nothing."""
    lessons = []
    for dialogue, observed in dialogues:
        for i, votes in enumerate(dialogue.parent_votes()):
            chosen = np.zeros(CLASSES)
            for distances, weight in votes:
                if near := [distance for distance in distances if distance <= WINDOW]:
                    chosen[near] += weight / len(near) / sum(vote.weight for vote in votes)
            if chosen.any():
                lessons.append((observed[max(i - WINDOW, 0) : i + 1], chosen))
    shape = len(lessons), CLASSES
    data = LinkData(np.zeros((*shape, TERMS)), np.zeros(shape, bool), np.zeros(shape))
    for at, (history, chosen) in enumerate(lessons):
        data.terms[at, : len(history)], data.exists[at, : len(history)], data.chosen[at] = terms(history), True, chosen
    return data


def loss_and_gradient(coefficients: Floats, data: LinkData) -> tuple[float, Floats]:
    """−Σ_ij chosen_ij log p(c_i = j) + L2 ‖coefficients‖² / 2."""
    rows = data.terms.reshape(-1, TERMS)
    log_p = log_softmax(np.where(data.exists, (rows @ coefficients).reshape(-1, CLASSES), -np.inf), axis=1)
    loss = L2 * (coefficients @ coefficients) / 2 - data.chosen[data.exists] @ log_p[data.exists]
    excess = np.exp(log_p) * data.chosen.sum(axis=1, keepdims=True) - data.chosen
    return float(loss), excess.ravel() @ rows + L2 * coefficients


def fit_coefficients(data: LinkData) -> Floats:
    start = np.zeros(TERMS)
    if not len(data.chosen):
        Coefficients.of(start).tau[1] = 1e-6  # Nothing to learn from: Rule 1, with the confidence of chance.
        return start
    return minimize(loss_and_gradient, start, args=(data,), jac=True, method="L-BFGS-B").x
