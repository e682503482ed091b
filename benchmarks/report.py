"""How far the counts of `streamer report` agree with labels, item by item, on chats that the model has not seen."""

import argparse
from pathlib import Path
from typing import get_args

import msgspec
from scipy.stats import binomtest

from streamer.analytics.trust import MEASURED, Accuracy, Agreement, Measurement
from streamer.analytics.waits import ChatMessage, Fate, Item, items_by_labels, items_by_model
from streamer.core.decisions import Model
from streamer.learning.evaluation import predict
from streamer.learning.labels import has_waiting_labels
from streamer.learning.records import chats_from
from streamer.models import load_model
from training.markdown import figure, print_table
from training.public import NeedsAccount, records

_SETS = {"English": ("en-logs", "en-service", "en-social"), "Chinese": ("zh-logs", "zh-service", "zh-social")}

Items = dict[tuple[str, int, int], Item[ChatMessage]]  # By the set, the chat's number and the item's position.


def both_views(model: Model, name: str) -> tuple[Items, Items]:
    chats = list(filter(has_waiting_labels, chats_from(records(name, for_measuring=True))))
    by_model: Items = {}
    by_labels: Items = {}
    for number, (chat, annotations) in enumerate(zip(chats, predict(model, chats), strict=True)):
        messages = map(ChatMessage.of, (example.event for example in chat), annotations)
        by_model |= {(name, number, item.message.position): item for item in items_by_model(messages)}
        by_labels |= {(name, number, item.message.position): item for item in items_by_labels(chat)}
    return by_model, by_labels


def agreement(views: tuple[Items, Items], *fates: Fate, chats: bool = False) -> Agreement:
    """Of the items with these fates. With `chats`, it is of the chats that have such an item, whichever it is."""
    said, true = ({key[: 2 if chats else 3] for key, item in view.items() if item.fate in fates} for view in views)
    return Agreement(len(said), len(true), len(said & true))


def accuracy(views: tuple[Items, Items]) -> Accuracy:
    said, true = ({key: item.answer.position for key, item in view.items() if item.answer} for view in views)
    same = [said[key] == true[key] for key in said.keys() & true.keys()]
    return Accuracy(
        items=agreement(views, *get_args(Fate)),
        answered=agreement(views, "answered"),
        unanswered=agreement(views, "unanswered"),
        left_chats=agreement(views, "unanswered", "doubtful", chats=True),
        same_answer=round(sum(same) / len(same), 3),
    )


def _with_interval(count: Agreement) -> str:
    if not count.by_model:
        return "none listed"
    low, high = binomtest(count.by_both, count.by_model).proportion_ci(method="wilson")
    return f"{count.by_both} of {count.by_model} ({figure(low)} to {figure(high)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    parser.add_argument("--save", action="store_true", help="keep the figures for reports to quote")
    options = parser.parse_args()
    model, by_language, totals, listed = load_model(options.model), {}, [], []
    for language, names in _SETS.items():
        by_model: Items = {}
        by_labels: Items = {}
        for name in names:
            try:
                views = both_views(model, name)
            except NeedsAccount as error:
                print(f"Without {name}: {error}")
                continue
            by_model |= views[0]
            by_labels |= views[1]
            items, chats = agreement(views, "unanswered"), agreement(views, "unanswered", chats=True)
            listed.append([f"`{name}`", str(items.by_labels), _with_interval(items), _with_interval(chats)])
        scores = by_language[language] = accuracy((by_model, by_labels))
        counts = {
            "items": scores.items,
            "answered": scores.answered,
            "chats with an unanswered or doubtful item": scores.left_chats,
        }
        for name, count in counts.items():
            cells = f"{count.by_model:,}", f"{count.by_labels:,}", figure(count.precision), figure(count.recall)
            totals.append([f"{language}: {name}", *cells])
        print(f"{language}: the same answer for {figure(scores.same_answer)} of answered items")
    print(model.name)
    print_table(["Count", "By the model", "By the labels", "Precision", "Recall"], totals)
    print_table(["Set", "Unanswered by the labels", "Listed items that agree", "Listed chats that agree"], listed)
    if options.save:
        encoded = msgspec.json.encode(Measurement(model.name, by_language))
        Path(str(MEASURED)).write_bytes(msgspec.json.format(encoded) + b"\n")


if __name__ == "__main__":
    main()
