"""Cross-validation by conversation."""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

Prediction = TypeVar("Prediction")


def cross_validate(
    count: int, folds: int, fit: Callable[[Sequence[int]], Callable[[int], Prediction]]
) -> list[Prediction]:
    """A prediction for each of `count` conversations, by a predictor that `fit` made from the other folds."""
    shuffled = Random(0).sample(range(count), count)
    predictions: dict[int, Prediction] = {}
    for fold in range(folds):
        held_out = shuffled[fold::folds]
        predict = fit(sorted(set(shuffled) - set(held_out)))
        predictions |= {index: predict(index) for index in held_out}
    return [predictions[index] for index in range(count)]
