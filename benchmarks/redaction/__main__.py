"""Print the tables of docs/redaction.md."""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast, get_args

from benchmarks.timing import rate
from streamer import Annotator
from streamer.core.simple_model import POSITIONS_ONLY
from streamer.processing.redaction.findings import Finding, Kind
from training.markdown import print_table

KINDS = get_args(Kind)
LANGUAGES = ("English", "Chinese")
_MARK = re.compile(rf"\{{({'|'.join(KINDS)}):(.*?)\}}")
_PLACEHOLDER = re.compile(rf"\[({'|'.join(KINDS)})\]")


class Marked(NamedTuple):
    event: dict[str, str]
    language: str
    personal: list[Finding]


def read(path: Path) -> Iterator[Marked]:
    for number, chat in enumerate(path.read_text(encoding="utf-8").strip().split("\n\n")):
        language = LANGUAGES[bool(re.search("[一-鿿]", chat))]
        for line in chat.split("\n"):
            speaker, _, text = line.partition("> ")
            personal = []
            while mark := _MARK.search(text):
                personal.append(Finding(mark.start(), mark.start() + len(mark[2]), cast(Kind, mark[1])))
                text = text[: mark.start()] + mark[2] + text[mark.end() :]
            yield Marked({"conversation_id": str(number), "speaker": speaker, "text": text}, language, personal)


def taken_from(text: str, published: str, personal: list[Finding]) -> list[Finding]:
    """What each placeholder stands for, worked out from the two texts. Marks part two that stand together."""
    pieces = _PLACEHOLDER.split(published)
    anything = "|".join([*(re.escape(text[start:end]) for start, end, _ in personal), ".+"])
    match = re.fullmatch(f"({anything})".join(map(re.escape, pieces[::2])), text)
    assert match, "redaction changed something other than what it replaced"
    return [Finding(*match.span(number), cast(Kind, kind)) for number, kind in enumerate(pieces[1::2], 1)]


def score(messages: list[Marked], *, show_errors: bool = False) -> Counter[tuple[str, ...]]:
    """An item is found only if none of its letters or digits is left. A false hit touches no marked item."""
    counts: Counter[tuple[str, ...]] = Counter()
    results = Annotator(POSITIONS_ONLY, redact=True).annotate_batch(message.event for message in messages)
    for (event, language, personal), result in zip(messages, results, strict=True):
        assert result
        text = event["text"]
        taken = taken_from(text, result["text"], personal)
        kind_at = {at: kind for start, end, kind in taken for at in range(start, end)}
        errors = []
        for start, end, kind in personal:
            kinds = {kind_at.get(at) for at in range(start, end) if text[at].isalnum()}
            counts["marked", kind, language] += 1
            counts["found", kind, language] += None not in kinds
            counts["mistyped", kind] += None not in kinds and kinds != {kind}
            errors += ["missed" if None in kinds else "mistyped"] * (kinds != {kind})
        for start, end, kind in taken:
            if not any(start < item.end and item.start < end for item in personal):
                counts["false", kind] += 1
                errors.append("false hit")
        if errors and show_errors:
            print(f"{', '.join(errors)}: {text}  →  {result['text']}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", default="held-out", choices=("held-out", "tuning"))
    parser.add_argument("--errors", action="store_true", help="show each message that went wrong")
    options = parser.parse_args()
    messages = list(read(Path(__file__).with_name(f"{options.set}.txt")))
    counts = score(messages, show_errors=options.errors)
    plain = [message.event["text"] for message in messages if not message.personal]
    print(f"{len(messages)} messages: {dict(Counter(message.language for message in messages))}")
    print(
        f"{len(plain)} hold nothing personal, and {sum(any(map(str.isdigit, t)) for t in plain)} of those have digits\n"
    )
    rows = []
    for name, kinds in (*((f"`[{kind}]`", (kind,)) for kind in KINDS), ("All", KINDS)):
        found, marked = (
            [sum(counts[what, k, one] for k in kinds) for one in LANGUAGES] for what in ("found", "marked")
        )
        shares = (f"{part} of {whole}" for part, whole in zip(found, marked, strict=True))
        others = (str(sum(counts[what, kind] for kind in kinds)) for what in ("mistyped", "false"))
        rows.append([name, *shares, f"{sum(found) / sum(marked):.3f}", *others])
    print_table(["Kind", *LANGUAGES, "Recall", "Under another placeholder", "False hits"], rows)
    events = [message.event for message in messages] * 10
    for redact in (False, True):
        annotator = Annotator(redact=redact)
        speed = rate(lambda: annotator.annotate_batch(events), len(events))  # noqa: B023
        print(f"redact={redact}: {speed:,.0f} messages a CPU second")


if __name__ == "__main__":
    main()
