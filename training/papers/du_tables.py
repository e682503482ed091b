"""Du's Table 1, and what the paper says of its labellers."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from statistics import fmean, stdev

import numpy as np

from streamer.models.papers.fitting.dialogues import Dialogue
from training.markdown import figure, p_value, table
from training.papers import published
from training.papers.du import METHODS
from training.papers.scoring import agreement, links_right, randomisation_test, weighted_f1
from training.papers.store import Store


def link_tables(name: str, dialogues: Sequence[Dialogue], store: Store) -> Iterator[str]:
    rows: list[list[str]] = []
    totals = []
    for method, predict in METHODS.items():
        distances = store.get(method, partial(predict, dialogues))
        right = links_right(dialogues, distances)
        totals.append(np.array([sum(dialogue) for dialogue in right]))
        p = p_value(randomisation_test(totals[-1], totals[0])) if rows else ""
        scores = figure(fmean(chain(*right))), figure(weighted_f1(dialogues, distances))
        rows.append([method, *scores, p, *published.TABLE_1[method].split()])
    yield table(
        f"Du's Table 1 on {name}",
        f"{sum(map(len, right)):,} labelled messages in {len(dialogues):,} chats. "
        f"Between the two equations, p is {p_value(randomisation_test(*totals[-2:]))}.",
        ["", "Accuracy", "Weighted F1", "p against Rule 1", "Paper's accuracy", "Paper's F1"],
        rows,
    )
    votes = (votes for dialogue in dialogues for votes in dialogue.parent_votes())
    if items := [[vote.distances[0] for vote in several] for several in votes if len(several) > 1]:
        yield _labellers(name, items)


def _labellers(name: str, items: Sequence[Sequence[int]]) -> str:
    unanimous, at_least_two, kappa, each, upper_bound = agreement(items)
    against_the_others = f"{figure(fmean(each))} ± {figure(stdev(each))}"
    ours = figure(unanimous), figure(at_least_two), figure(kappa), against_the_others, figure(upper_bound)
    return table(
        f"Agreement between labellers on {name}",
        f"The {len(items):,} messages that have several link labels.",
        ["", "Here", "Paper"],
        [[row, here, paper] for (row, paper), here in zip(published.LABELLERS.items(), ours, strict=True)],
    )
