"""Print the model card's tables. Sets are split by conversation: errors are studied on one half only."""

import argparse
import sys
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from streamer.core.decisions import Model
from streamer.learning import intervals
from streamer.learning.evaluation import Report, labelled_open, predict, score
from streamer.learning.intervals import Resampled, interval, resampled
from streamer.learning.labels import LabelledChat, has_waiting_labels
from streamer.learning.records import chats_from
from streamer.models import load_model
from training.default.segment_scores import segment_scores
from training.markdown import figure, print_table
from training.public import NeedsAccount, records

SERVICE_SETS = ("zh-service", "en-service")
_HALVED = (*SERVICE_SETS, "zh-social", "en-social", "zh-crossing", "en-crossing")
_WHOLE = ("irc-pairs-test", "molweni-test", "oasis-test")


def measuring_chats(name: str) -> list[LabelledChat]:
    return chats_from(records(name, for_measuring=True))


def report_half(chats: list[LabelledChat]) -> list[LabelledChat]:
    return chats[1::2]


def with_interval(scores: Resampled, name: str) -> str:
    return "{} ({}–{})".format(*map(figure, interval(scores[name]))) if name in scores else ""


def _sets() -> Iterator[tuple[str, list[LabelledChat]]]:
    for name in (*_HALVED, *_WHOLE):
        try:
            chats = measuring_chats(name)
        except NeedsAccount as reason:
            print(f"Leaving out {name}: {reason}", file=sys.stderr)
        else:
            yield name, report_half(chats) if name in _HALVED else chats


def _print_scores(scores: dict[str, Resampled], names: Sequence[str]) -> None:
    rows = ([set_name, *(with_interval(its, name) for name in names)] for set_name, its in scores.items())
    print_table(["Set", *names], (row for row in rows if any(row[1:])))


def _print_confidence(reports: dict[str, Report]) -> None:
    parts = {name: (report.links, report.acts, report.open) for name, report in reports.items() if name in _HALVED}
    rows = ([name, *(figure(part.calibration_error if part else None) for part in its)] for name, its in parts.items())
    print_table(["Calibration error", "Links", "Acts", "Items"], rows)
    curves = {
        f"{name} {kind}": scores.by_confidence
        for name in SERVICE_SETS
        for kind, scores in (("links", reports[name].links), ("acts", reports[name].acts))
        if scores
    }
    print_table(
        ["Confidence at least", *curves],
        (
            [str(row[0].threshold), *(f"{figure(cell.accuracy)} on {cell.coverage:.0%}" for cell in row)]
            for row in zip(*curves.values(), strict=True)
        ),
    )


def _second_labeller(model: Model, name: str) -> list[str]:
    """How many chats were labelled twice, and the F1 of `open` when the second labels stand in for the model's."""
    both = zip(measuring_chats(name), measuring_chats(f"{name}-second"), strict=True)
    firsts, seconds = zip(*(pair for pair in both if has_waiting_labels(pair[1])), strict=True)
    said = [
        [replace(a, open=list(items), open_confidence=[]) for a, items in zip(its, labelled_open(chat), strict=True)]
        for chat, its in zip(seconds, predict(model, seconds), strict=True)
    ]
    return [name, str(len(firsts)), with_interval(resampled(firsts, said), intervals.ITEMS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    model, sets = load_model(parser.parse_args().model), dict(_sets())
    predictions = {name: predict(model, chats) for name, chats in sets.items()}
    scores = {name: resampled(chats, predictions[name]) for name, chats in sets.items()}
    print(model.name, {name: sum(map(len, chats)) for name, chats in sets.items()}, end="\n\n")
    _print_scores(scores, (intervals.LINKS, intervals.PREVIOUS_MESSAGE, intervals.ACTS))
    _print_scores(scores, (intervals.ITEMS, intervals.SHOWN, intervals.SHOWN_RIGHTLY, intervals.EXACT, intervals.LOST))
    _print_confidence({name: score("", chats, predictions[name]) for name, chats in sets.items()})
    agreements = (_second_labeller(model, name) for name in SERVICE_SETS)
    print_table(["", "Chats labelled twice", "Second labeller's F1"], agreements)
    joined, *shares = segment_scores(model, sets["en-service"])
    headings = ["Joined pairs", "Sentences right by segment", "By the main act alone", "Main act right"]
    print_table(headings, [[str(joined), *map(figure, shares)]])


if __name__ == "__main__":
    main()
