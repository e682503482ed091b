"""What marks a private note in a table or a record whose fields have the usual names. Any one mark is enough."""

import re
from collections.abc import Callable
from functools import lru_cache

from streamer.flags import is_no, is_yes
from streamer.formats.usual import KIND_NAMES, plain_name

NoteTest = Callable[[object], bool]

_PRIVATE_FLAG = re.compile(
    r"(comment|message)?(is)?(private|internal)(notes?|comments?)?|isnote|(是否为?)?(私密|内部|內部)(备注|備註|留言)?"
)
_PUBLIC_FLAG = re.compile(r"(comment|message)?(is)?public(comment)?|(是否)?公[开開]")
_NOTE_KIND = re.compile(
    r"private|internal|whisper|agents?only|(private|internal)?note|(private|internal)comment|internalmessage"
    r"|私密|内部|內部|(私密|内部|內部)?(备注|備註)|(内部|內部)(留言|消息)"
)
_LONGEST_KIND = 32  # Longer values stay out of the cache.


def is_note(record: object) -> bool:
    if isinstance(record, dict):
        for name, value in record.items():
            if (test := note_test(name)) and test(value):
                return True
    return False


@lru_cache(4096)
def note_test(name: str) -> NoteTest | None:
    """How a value under this name shows a private note, if it can."""
    plain = plain_name(str(name))
    if _PUBLIC_FLAG.fullmatch(plain):
        return says_not_public
    if _PRIVATE_FLAG.fullmatch(plain):
        return says_private
    return says_note if plain in KIND_NAMES else None


def is_note_flag(name: str) -> bool:
    """Such a column is never copied, since it may hold the notes themselves."""
    return note_test(name) in (says_private, says_not_public)


def says_private(value: object) -> bool:
    return is_yes(value) or says_note(value)


def says_not_public(value: object) -> bool:
    return is_no(value) or says_note(value)


def says_note(value: object) -> bool:
    return isinstance(value, str) and len(value) <= _LONGEST_KIND and _names_a_note(value)


@lru_cache(1024)
def _names_a_note(kind: str) -> bool:
    return _NOTE_KIND.fullmatch(plain_name(kind)) is not None
