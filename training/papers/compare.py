"""Score the two bundled models, and put the table into docs/papers.md."""

import argparse
import re
import sys
from pathlib import Path

from streamer.core.errors import StreamerError
from streamer.learning.evaluation import evaluate
from streamer.learning.records import chats_from
from streamer.models import load_model
from training.markdown import figure, quoted, table
from training.public import records

PAGE = Path(__file__).parents[2] / "docs" / "papers.md"
CORPORA = ("zh-service", "en-service", "irc-pairs-test", "oasis-test")

_BLOCK = re.compile(r"(?<=<!-- compare -->\n).*?(?=<!-- /compare -->)", re.DOTALL)


def comparison() -> str:
    models, rows = [load_model("papers"), load_model("default")], []
    for name in CORPORA:
        chats = chats_from(records(name, for_measuring=True))
        ours, default = (evaluate(model, chats) for model in models)
        if ours.links and default.links:
            links = ours.links.previous_message_rule, ours.links.accuracy, default.links.accuracy
            rows.append([f"Links, {name}", *map(figure, links)])
        if ours.acts and default.acts:
            acts = ours.acts.majority_act_rule, ours.acts.accuracy, default.acts.accuracy
            rows.append([f"Acts, {name}", *map(figure, acts)])
    note = "Accuracy as `streamer evaluate` gives it. The rule is the previous message, or the majority act."
    return table("The bundled models", note, ["", "Rule", *(quoted(model.name) for model in models)], sorted(rows))


def main() -> None:
    argparse.ArgumentParser(prog="python -m training.papers.compare", description=__doc__).parse_args()
    try:
        block = comparison()
    except StreamerError as error:
        sys.exit(str(error))
    print(block)
    PAGE.write_text(_BLOCK.sub(lambda _: block, PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
