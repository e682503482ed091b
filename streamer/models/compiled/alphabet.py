"""Each character's normal form and kind. The table is stored in the model, so Unicode updates change no answer."""

import unicodedata
from collections.abc import Callable, Iterable

import numpy as np

from streamer.core.kernels.jit import Array, kernel, signed

# SILENT characters vanish, so that "don't" and "dont" are one word. IDEOGRAPHs are a token each.
# A SIGIL starts a handle or a signature, as in @acme and ^Jo.
LETTER, DIGIT, SILENT, SPACE, IDEOGRAPH, MARK, EMOJI, SIGIL = range(8)

_PLANE = 0x10000
_KIND_SHIFT = 24


def code_points(texts: Iterable[str]) -> Array:
    return np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)


def build_alphabet(simplify: Callable[[str], str] = str) -> Array:
    """The table for the Basic Multilingual Plane. `simplify` maps a character to the variant that stands for it."""
    alphabet = np.zeros(_PLANE, np.uint32)
    for code in range(_PLANE):
        normal = unicodedata.normalize("NFKC", chr(code)).casefold()[0]
        kind = _kind(normal)
        alphabet[code] = ord(simplify(normal)[0] if kind == IDEOGRAPH else normal) | kind << _KIND_SHIFT
    return alphabet


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace() or category == "Cc":
        return SPACE
    if character in "'’" or category in ("Cf", "Mn"):
        return SILENT
    if character in "@^":
        return SIGIL
    if category == "Nd":
        return DIGIT
    if category[0] in "LM":
        return IDEOGRAPH if unicodedata.east_asian_width(character) == "W" else LETTER
    return EMOJI if category == "So" else MARK


@kernel
def look_up(alphabet: Array, code: int) -> tuple[int, int]:
    """A code point's normal form and kind."""
    if code >= _PLANE:
        return signed(code), (EMOJI if 0x1F000 <= code < 0x20000 else IDEOGRAPH)
    entry = signed(alphabet[code])
    return entry & (1 << _KIND_SHIFT) - 1, entry >> _KIND_SHIFT
