"""A linear chain over dialogue acts: a CRF's weights, outside CRFsuite, and forward filtering."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import softmax

from streamer.models.papers import Floats
from streamer.models.papers.act_features import Item


class Chain:
    """A labelling y of items x scores  Σ_t x_t · states[:, y_t] + transitions[y_t-1, y_t]."""

    def __init__(self, acts: Sequence[str], attributes: Iterable[str], states: Floats, transitions: Floats) -> None:
        self.acts = acts
        self.rows = {attribute: row for row, attribute in enumerate(attributes)}
        self.states = states
        self.transitions = transitions

    def scores(self, item: Item) -> Floats:
        """Each act's score from one item. Attributes that training never saw add nothing."""
        known = [attribute for attribute in item if attribute in self.rows]
        values = np.array([item[attribute] for attribute in known])
        scores: Floats = values @ self.states[[self.rows[attribute] for attribute in known]]
        return scores

    def forward(self, alpha: Floats | None, scores: Floats) -> Floats:
        """One step in logarithms:  α_t(y) = scores(y) + log Σ_y' exp(α_t-1(y') + transitions[y', y])."""
        return scores if alpha is None else scores + np.logaddexp.reduce(alpha[:, None] + self.transitions, axis=0)

    def filtered(self, prefix: Sequence[Floats]) -> Floats:
        """p(y_t | x_1 … x_t), from the scores of items 1 to t."""
        alpha = prefix[0]
        for scores in prefix[1:]:
            alpha = self.forward(alpha, scores)
        return softmax(alpha)
