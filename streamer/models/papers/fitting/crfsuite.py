"""Train a chain with CRFsuite, and take its weights out: CRFsuite crashes on a damaged file of its own."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pycrfsuite

from streamer.models.papers.act_features import Item
from streamer.models.papers.chain import Chain

# A dialogue's items, each with its act, which is empty where it is unlabelled.
Lesson = Sequence[tuple[Item, str]]

CRF = {"c2": 0.5, "max_iterations": 100}


def fit_chain(lessons: Iterable[Lesson], algorithm: str = "lbfgs", settings: Mapping[str, float] = CRF) -> Chain:
    """At least one item must be labelled. An unlabelled one breaks the chain, so that no transition spans it."""
    trainer = pycrfsuite.Trainer(algorithm, {**settings, "feature.possible_transitions": True}, verbose=False)
    # CRFsuite is given numbers for names, since its weights come back through a text dump that has no escapes.
    attributes: dict[str, int] = {}
    acts: dict[str, int] = {}
    for lesson in lessons:
        for labelled, run in groupby(lesson, lambda pair: bool(pair[1])):
            if labelled:
                items, labels = zip(*run, strict=True)
                trainer.append(
                    [{b"%d" % attributes.setdefault(a, len(attributes)): v for a, v in x.items()} for x in items],
                    [str(acts.setdefault(act, len(acts))) for act in labels],
                )
    with TemporaryDirectory() as folder:
        path = str(Path(folder) / "chain.crfsuite")
        trainer.train(path)
        tagger = pycrfsuite.Tagger()
        with tagger.open(path):
            dump = tagger.info()
    states, transitions = np.zeros((len(attributes), len(acts))), np.zeros((len(acts), len(acts)))
    for matrix, weights in (states, dump.state_features), (transitions, dump.transitions):
        for (row, column), weight in weights.items():
            matrix[int(row), int(column)] = weight
    return Chain(list(acts), attributes, states, transitions)
