"""The precision of `streamer pairs` on the service sets, beside pairing each message with the one before it."""

import argparse
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import prod
from statistics import fmean

from streamer.analytics.pairs import PairFinder, Selection, Side
from streamer.cli.pairs import DEFAULT_MIN_CONFIDENCE
from streamer.core.acts import ASKING
from streamer.core.annotation import Annotation
from streamer.core.events import CUSTOMER, SYSTEM
from streamer.learning.evaluation import link_agreement, predict
from streamer.learning.labels import LabelledChat, has_waiting_labels
from streamer.learning.records import chats_from
from streamer.models import load_model
from streamer.processing.outcomes import Accepted
from training.markdown import print_table
from training.public import records

_SETS = ("zh-service", "en-service")
_THRESHOLDS = (0.0, 0.5, 0.7, 0.9)

# The positions of a pair or a triple, oldest first.
Chain = Sequence[int]


def neighbours(chat: LabelledChat, length: int) -> Iterator[Chain]:
    """Messages in a row, of which the last two have different speakers, as in the command's default."""
    spoken = [position for position, example in enumerate(chat) if example.event.role != SYSTEM]
    for end in range(length, len(spoken) + 1):
        if chat[spoken[end - 2]].event.speaker != chat[spoken[end - 1]].event.speaker:
            yield spoken[end - length : end]


def linked(chat: LabelledChat, annotations: Sequence[Annotation], selection: Selection) -> Iterator[Chain]:
    messages = (Accepted(0, {}, example.event, None, said) for example, said in zip(chat, annotations, strict=True))
    for pair in PairFinder(selection).pairs(messages):
        yield [said.position for said in (pair.context, pair.message, pair.response) if said]


def precision(chats: Sequence[LabelledChat], chains: Sequence[Iterator[Chain]]) -> tuple[str, str]:
    """How many there are, and the share whose every link a labeller drawn at random accepts."""
    rights = []
    for chat, found in zip(chats, chains, strict=True):
        for chain in found:
            agreements = [link_agreement(chat[child], parent) for parent, child in pairwise(chain)]
            if None not in agreements:
                rights.append(prod(agreement or 0.0 for agreement in agreements))
    return f"{len(rights):,}", f"{fmean(rights):.3f}" if rights else ""


def settling(annotated: Sequence[tuple[LabelledChat, Sequence[Annotation]]], answers_only: bool) -> tuple[str, str]:
    """How many pairs start with a customer's question or request, and the share whose response settles an item."""
    selection = Selection(DEFAULT_MIN_CONFIDENCE, message=Side(ASKING, [CUSTOMER]), answers_only=answers_only)
    settles = [
        any(label.settles for label in chat[response].labels)
        for chat, annotations in annotated
        if has_waiting_labels(chat)
        for _, response in linked(chat, annotations, selection)
    ]
    return f"{len(settles):,}", f"{fmean(settles):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    model, rows, answers = load_model(options.model), [], []
    for name in _SETS:
        chats = chats_from(records(name, for_measuring=True))
        annotated = list(zip(chats, predict(model, chats), strict=True))
        cells = [cell for length in (2, 3) for cell in precision(chats, [neighbours(chat, length) for chat in chats])]
        rows.append([name, "Neighbours", *cells])
        for threshold in _THRESHOLDS:
            selections = Selection(threshold), Selection(threshold, triples=True)
            found = [[linked(*both, selection) for both in annotated] for selection in selections]
            rows.append([name, f"Links ≥ {threshold}", *(cell for each in found for cell in precision(chats, each))])
        answers.append([name, *settling(annotated, answers_only=False), *settling(annotated, answers_only=True)])
    print(model.name)
    print_table(["Set", "Method", "Pairs", "Precision", "Triples", "Precision"], rows)
    print_table(["Set", "Question pairs", "Settling", "With `--answers-only`", "Settling"], answers)


if __name__ == "__main__":
    main()
