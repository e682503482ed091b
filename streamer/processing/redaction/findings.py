"""What is found in a text, and the form of the text in which it is looked for."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple

Kind = Literal["EMAIL", "PHONE", "CARD", "IBAN", "ID", "NAME"]

# A UUID, or a long hexadecimal number that does not start as an IBAN or a phone number does.
_RANDOM_ID = re.compile(
    r"(?<![0-9a-f])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?![0-9a-f])|(?![a-f]{0,2}\d{10})[0-9a-f]{24,})", re.I
)


class Finding(NamedTuple):
    """`start` and `end` count code points, and `end` is exclusive."""

    start: int
    end: int
    kind: Kind


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category in ("Zs", "Cf") or character == "\t":
            plain = " "
        elif category == "Pd" or character == "−":
            plain = "-"
        elif category == "Nd":
            plain = str(unicodedata.digit(character))
        else:
            plain = unicodedata.normalize("NFKC", character)
        plain = self[code] = plain if len(plain) == 1 else character
        return plain


_FOLDING = _Folding()


def folded(text: str) -> str:
    """The text with plain digits, letters, spaces and dashes. Each character keeps its place."""
    return text if text.isascii() and text.isprintable() else text.translate(_FOLDING)


def without_random_ids(text: str) -> str:
    """The text with those struck out. By chance, a piece of one may look like a phone number or a short name."""
    return _RANDOM_ID.sub(lambda found: "~" * len(found[0]), text)


def blanked(text: str, findings: list[Finding]) -> str:
    """The text with the findings struck out, so that nothing more is found in them."""
    if not findings:
        return text
    characters = list(text)
    for start, end, _ in findings:
        characters[start:end] = "~" * (end - start)
    return "".join(characters)


def replaced(text: str, findings: Iterable[Finding]) -> str:
    """The text with a placeholder for each finding. Of those that overlap, the one that starts first names them all."""
    pieces, done = [], 0
    for start, end, kind in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        if start >= done:
            pieces += [text[done:start], f"[{kind}]"]
        done = max(done, end)
    return "".join((*pieces, text[done:])) if pieces else text
