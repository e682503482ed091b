"""Replacing the personal data in a message's fields. A redactor holds a secret key, and nothing about conversations."""

import re
from base64 import b32encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import msgspec
from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from streamer.core.accents import composed
from streamer.core.errors import StreamerError
from streamer.core.events import Event, Fields, MessageId
from streamer.core.roles import role_from
from streamer.processing.field_names import plain_name
from streamer.processing.redaction.emails import find_emails
from streamer.processing.redaction.findings import Finding, blanked, folded, replaced, without_random_ids
from streamer.processing.redaction.ibans import find_ibans
from streamer.processing.redaction.key import OTHER_KEY
from streamer.processing.redaction.names import find_names, forms_of
from streamer.processing.redaction.numbers import find_numbers

Names = Mapping[int, int]  # The `Form` of each hashed name.

_PSEUDONYM = re.compile(r"(?:person|id)-[a-z2-7]{16}")
_SOME_DIGITS = re.compile(r"(?:[\d零〇幺一二三四五六七八九].{0,4}?){6}", re.DOTALL)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# A chat may be named after a person, a file or a folder, and a file after a person.
_TITLE = re.compile(
    r"[^\W\d]{2} [^\W\d]{2}|^\D*[^\x00-\x7f]\D*$|^/|^[a-z]:\\|\.(?:txt|[ct]sv|xlsx?|jsonl?|zip|parquet)\b", re.I
)
_PERSON = "speaker|sender|author|from|customer|agent|user|contact|visitor|client|requester|assignee|recipient|profile"
_PERSON_FIELD = re.compile(rf"{_PERSON}|发送[者人]|发言[者人]|客户|客服|用户|买家")
_NAME_FIELD = re.compile(
    rf"(?:{_PERSON}|(?:{_PERSON})?(?:display|full|first|last|given|family|real|nick|sur|screen))name|.*(?:姓名|昵称)|用户名|客户名称"
)
_READ_FIELDS = frozenset(("conversation_id", "speaker", "role", "message_id", "reply_to", "timestamp"))
_MOST_NAME_CHARS = 80
_LONGEST_CACHED = 24  # Characters.
_SHORTEST_NUMBER = 10**6


class Redactor:
    """The same key always gives the same pseudonyms, and without the key they cannot be traced to a name."""

    def __init__(self, key: bytes) -> None:
        self._key = blake2b(key, digest_size=SecretBox.KEY_SIZE).digest()
        self.key_id = self.hashed("the key itself")

    def hashed(self, text: str) -> int:
        return _hashed(self._key, text)

    def pseudonym(self, speaker: str) -> str:
        """A word such as "customer" names nobody, and stays."""
        return speaker if role_from(speaker) else _stand_in(self._key, "person", composed(speaker))

    def conversation_id(self, given: str) -> str:
        """Ids are kept, so that the output can be joined to other data, unless they are personal themselves."""
        return _stand_in(self._key, "id", given) if _is_personal_conversation_id(given) else given

    def message_id(self, given: MessageId) -> MessageId:
        """Many plain ids could be phone numbers, and next to none are."""
        is_personal = isinstance(given, str) and not given.isdigit() and any(_findings(folded(given)))
        return _stand_in(self._key, "id", str(given)) if is_personal else given

    def text(self, text: str, names: Names, field: str = "") -> str:
        """The text with placeholders. The name of its `field` may say what a number in it is."""
        lead = f"{_HUMP.sub(' ', field)}: " if field else ""
        plain = folded(text)
        findings = [
            Finding(start - len(lead), end - len(lead), kind)
            for start, end, kind in _findings(lead + plain)
            if start >= len(lead)
        ]
        if names:
            findings += find_names(blanked(plain, findings), names, self._hashed_word)
        return replaced(text, findings)

    def fields(self, fields: Fields, event: Event, names: Names) -> Fields:
        """A checked message's fields, as they may be published. The `event` has its public conversation id."""
        redacted = {}
        for name, value in fields.items():
            read = getattr(event, name) if name in _READ_FIELDS else None
            if name == "conversation_id":
                value = read if _PSEUDONYM.fullmatch(event.conversation_id) else value
            elif name == "speaker" and read != event.role:
                value = self.pseudonym(event.speaker)
            elif name in ("message_id", "reply_to") and read is not None:
                value = value if (public := self.message_id(read)) == read else public
            elif name in ("labels", "annotation"):  # No act may be taken for a name.
                value = self.value(value, {})
            elif name == "text":
                value = self.value(value, names)
            elif name == "speaker" or read is None:
                value = self.value(value, names, name)
            redacted[self._field_name(name)] = value
        return redacted

    def value(self, value: Any, names: Names, field: str = "") -> Any:
        """Any value, with every text in it redacted. A number that is personal becomes its placeholder."""
        if isinstance(value, str):
            return self._json_or_text(value, names, field)
        if isinstance(value, Mapping):
            return {self._field_name(name): self.value(item, names, str(name)) for name, item in value.items()}
        if isinstance(value, (list, tuple, set, frozenset)):
            return [self.value(item, names, field) for item in value]
        if isinstance(value, (bytes, bytearray)):
            return self.text(value.decode(errors="surrogateescape"), names, field).encode(errors="surrogateescape")
        if value is None or isinstance(value, (date, time, timedelta)):
            return value
        if isinstance(value, (int, float)) and not (abs(value) >= _SHORTEST_NUMBER and value % 1 == 0):
            return value
        written = str(int(value) if isinstance(value, float) else value)
        return value if (redacted := self.text(written, names, field)) == written else redacted

    def names_in(self, fields: Fields, event: Event) -> dict[int, int]:
        """The names that a message gives: its speaker's, and those in fields such as `sender_name`."""
        given = (event.speaker, *_names_under(fields, is_person=True))
        return {
            self._hashed_word(word): form
            for name in given
            if not _PSEUDONYM.fullmatch(name)
            for word, form in forms_of(name[:_MOST_NAME_CHARS]).items()
        }

    def seal(self, data: bytes) -> bytes:
        """Encrypt a record that has to travel to its conversation, where the names to redact are known."""
        return bytes(SecretBox(self._key).encrypt(data))

    def unseal(self, sealed: bytes) -> bytes:
        try:
            return SecretBox(self._key).decrypt(sealed)
        except CryptoError:
            raise StreamerError(f"a record cannot be opened, as {OTHER_KEY}") from None

    def _hashed_word(self, word: str) -> int:
        return (_cached_hash if len(word) <= _LONGEST_CACHED else _hashed)(self._key, word)

    def _json_or_text(self, text: str, names: Names, field: str) -> str:
        if text[:1] in ("{", "[") and "\\" in text:  # Escapes would hide what is in it.
            with suppress(ValueError):
                decoded = msgspec.json.decode(text)
                redacted = self.value(decoded, names, field)
                return text if redacted == decoded else msgspec.json.encode(redacted).decode()
        return text if _PSEUDONYM.fullmatch(text) else self.text(text, names, field)

    def _field_name(self, name: Any) -> Any:
        return _stand_in(self._key, "id", name) if isinstance(name, str) and _is_personal_field_name(name) else name


def _digest(key: bytes, text: str, purpose: bytes, size: int) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=size, key=key, person=purpose).digest()


def _hashed(key: bytes, text: str) -> int:
    return int.from_bytes(_digest(key, text, b"name", 8))


_cached_hash = lru_cache(2**15)(_hashed)  # Not on a redactor, which is pickled and must hold no names.


@lru_cache(2**14)
def _stand_in(key: bytes, kind: str, given: str) -> str:
    if _PSEUDONYM.fullmatch(given):
        return given
    return f"{kind}-{b32encode(_digest(key, given, kind.encode(), 10)).decode().lower()}"


def _findings(plain: str) -> Iterator[Finding]:
    """All but names, in a folded text."""
    yield from find_emails(plain)
    if _SOME_DIGITS.search(plain) and _SOME_DIGITS.search(plain := without_random_ids(plain)):
        yield from find_ibans(plain)
        yield from find_numbers(plain)


@lru_cache(2**16)
def _is_personal_conversation_id(given: str) -> bool:
    return bool(_TITLE.search(given)) or any(kind != "CARD" for *_, kind in _findings(folded(given)))


@lru_cache(4096)
def _is_personal_field_name(name: str) -> bool:
    return any(_findings(folded(name)))


def _names_under(value: Mapping[Any, Any], is_person: bool) -> Iterator[str]:
    for field, item in value.items():
        names_a_person, holds_a_name, is_name = _meaning_of(str(field))
        if isinstance(item, str):
            if names_a_person or holds_a_name or (is_person and is_name):
                yield item
        else:
            for part in item if isinstance(item, list) else (item,):
                if isinstance(part, Mapping):
                    yield from _names_under(part, names_a_person)


@lru_cache(4096)
def _meaning_of(field: str) -> tuple[bool, bool, bool]:
    plain = plain_name(field)
    return bool(_PERSON_FIELD.fullmatch(plain)), bool(_NAME_FIELD.fullmatch(plain)), plain == "name"
