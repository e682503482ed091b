"""The names of a conversation's speakers, and where they occur in a text. Only keyed hashes of them are kept."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from functools import lru_cache

from streamer.processing.redaction.findings import Finding, folded, without_random_ids
from streamer.processing.redaction.name_words import CHINESE_SURNAMES, EVERYDAY, NO_ONES, NO_ONES_IN_CHINESE


class Form(IntEnum):
    """A way in which a speaker may be named. The values are stored."""

    SURE = 0
    EVERYDAY = 1  # Such as "Bill", which is a name only where it is used as one.
    INITIAL = 2  # The character that a Chinese name starts with, which is a name only before a title.


_CHINESE = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # With kana and Hangul, which join words without spaces too.
_LONGEST_CHINESE = 12
_LETTER = rf"(?:[^\W\d_{_CHINESE}]|[\u0300-\u036f])"
_WORD = re.compile(rf"{_LETTER}+")
_HANDLE = re.compile(r"[A-Za-z0-9]+(?:[._-]+[A-Za-z0-9]+)*")
_CHINESE_RUN = re.compile(rf"[{_CHINESE}](?: ?[{_CHINESE}])*")
_CHINESE_CHARACTER = re.compile(rf"[{_CHINESE}]")
_NO_ONES_IN_CHINESE = re.compile(NO_ONES_IN_CHINESE)
_LINE_OF_WORK = re.compile(rf"^(?![小阿{CHINESE_SURNAMES}])[{_CHINESE}]{{2,4}}(?=客服|专员|顾问|助理|助手|工程师)")
_CHINESE_NAME = re.compile(
    rf"(?:(?P<surname>欧阳|歐陽|司马|司馬|上官|诸葛|諸葛|司徒|慕容|[{CHINESE_SURNAMES}])|[小阿]|\A.(?=..\Z))(?P<given>..?)?\Z"
)
_TITLE = re.compile(
    r" ?(?:先生|女士|小姐|太太|老师|老師|经理|經理|师傅|同学|老板|医生|阿姨|叔叔|奶奶|爷爷"
    r"|[总總哥姐]|工(?![作单程资号厂具]))"
)
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_CODE = re.compile(r"\d[a-z]+\d|\d[a-z]{1,2}\b", re.I)

_ADDRESSING = re.compile(
    r"(?:\b(?:hi|hello|hey|dear|thanks|thx|ty|thank you|bye|sorry|morning|afternoon|evening|mrs?|ms|miss|dr|name is"
    r"|name's|regards|cheers)[ ,.]*|@|[我叫]是?)\Z",
    re.I,
)
_STARTS_A_SENTENCE = re.compile(r"(?:^|[.!?\n]\s*)\Z")
_GOES_ON_AS_A_WORD = re.compile(r"'t| (?!here|from|speaking|is|was|has|said|says|told|and|will|again)[a-z]| I\b| \d")
_DAY_AFTER, _DAY_BEFORE = (
    re.compile(r" \d"),
    re.compile(r"(?:\d(?:st|nd|rd|th)?(?: of)?|\b(?:in|since|until|last|next)) \Z"),
)
_PARTICLE = re.compile(r"\b(?:[OD]['’]|[AE]l-|(?:de|van|von|van der|de la) )\Z")
_BETWEEN_PARTS = re.compile(r"[ ._'·-]{0,2}|(?: (?:[A-Z]\.?|de|la|van|von|der|da|di|del|bin|al))+ ")


@lru_cache(4096)
def forms_of(name: str) -> dict[str, Form]:
    """The ways in which a speaker may be named in a text. Do not change the result."""
    name = folded(name).strip()
    if "@" in name[1:]:
        name = name[: name.index("@", 1)]
    forms = dict(_chinese_forms(name))
    is_handle = " " not in name and not name.isalpha()
    for part in name.split():
        for word in () if _CODE.search(part) else _WORD.findall(part):
            humps = _HUMP.split(word)
            for piece in (word, word.translate(_UMLAUTS), *humps):
                if len(plain := _plain(piece)) > 1 + is_handle and plain not in NO_ONES:
                    is_doubtful = plain in EVERYDAY or (is_handle and name.islower()) or len(piece) < len(word)
                    forms.setdefault(plain, Form.EVERYDAY if is_doubtful else Form.SURE)
    for handle in _HANDLE.findall(name):
        if len(handle) > 3 and not handle.isalpha() and _WORD.search(handle) and handle.lower() not in NO_ONES:
            forms[handle.lower()] = Form.SURE
    if len(words := _WORD.findall(name)) > 1 and (joined := _plain("".join(words))) and forms:
        forms.setdefault(joined, Form.SURE)
    return forms


def _chinese_forms(name: str) -> Iterator[tuple[str, Form]]:
    """王小明 may be called 小明, 小王 or 王先生. In 物业小郭 and 游戏客服, the first word is a line of work."""
    for run in _CHINESE_RUN.findall(_NO_ONES_IN_CHINESE.sub("/", _LINE_OF_WORK.sub("/", name))):
        run = run.replace(" ", "")[-_LONGEST_CHINESE:]
        words = [run]
        if personal := _CHINESE_NAME.search(run):
            given = personal["given"] or ""
            words += [personal[0], given if len(given) > 1 else ""]
            if surname := personal["surname"]:
                words += [surname, f"小{surname}", f"老{surname}"]
        for word in filter(None, words):
            yield word[0], Form.INITIAL
            if len(word) > 1:
                yield word, Form.SURE


def find_names(text: str, known: Mapping[int, int], hashed: Callable[[str], int]) -> Iterator[Finding]:
    """`known` has the `Form` of each hash. Parts of a name that stand together are one finding."""

    def form_of(word: str) -> int | None:
        return known.get(hashed(word))

    parts = [
        (*handle.span(), True)
        for handle in _HANDLE.finditer(text)
        if not handle[0].isalpha() and form_of(handle[0].lower()) is not None
    ]
    words = [(word, form) for word in _WORD.finditer(text) if (form := form_of(_plain(word[0]))) is not None]
    outside_ids = without_random_ids(text) if words else text
    for word, form in words:
        if outside_ids.startswith(word[0], word.start()):
            parts.append((*word.span(), form == Form.SURE or _is_used_as_a_name(text, *word.span())))
    if not text.isascii():
        parts += [(*span, True) for span in _chinese_names(text, form_of)]
    joined: list[tuple[int, int, bool]] = []
    for start, end, is_sure in sorted(parts):
        if joined and (start < joined[-1][1] or _joins(text, joined[-1], start, is_sure)):
            joined[-1] = joined[-1][0], max(end, joined[-1][1]), True
        else:
            joined.append((start, end, is_sure))
    for start, end, is_sure in joined:
        if is_sure:
            particle = _PARTICLE.search(text, max(start - 8, 0), start)
            yield Finding(particle.start() if particle else start, end, "NAME")


def _joins(text: str, part: tuple[int, int, bool], start: int, is_sure: bool) -> bool:
    """Whether a word goes on the name before it. After a whole handle, an everyday word is just that."""
    return bool(_BETWEEN_PARTS.fullmatch(text, part[1], start)) and (is_sure or text[part[0] : part[1]].isalpha())


def _plain(word: str) -> str:
    """Without case or accents, since "José" is often typed "jose"."""
    if word.isascii():
        return word.lower()
    return "".join(
        letter for letter in unicodedata.normalize("NFD", word.casefold()) if not unicodedata.combining(letter)
    )


def _is_used_as_a_name(text: str, start: int, end: int) -> bool:
    before = text[max(start - 16, 0) : start]
    if text[start].isupper() and (_DAY_AFTER.match(text, end) or _DAY_BEFORE.search(before)):
        return False
    goes_on = _GOES_ON_AS_A_WORD.match(text, end)
    if _ADDRESSING.search(before):
        return text[start].isupper() or not (goes_on and before.rstrip().endswith((",", ".")))
    if not text[start].isupper():
        return end - start == len(text.strip())
    return not (goes_on and _STARTS_A_SENTENCE.search(before))


def _chinese_names(text: str, form_of: Callable[[str], int | None]) -> Iterator[tuple[int, int]]:
    for initial in _CHINESE_CHARACTER.finditer(text):
        if form_of(initial[0]) is None and initial[0] not in "小老":
            continue
        start = initial.start()
        ends = range(min(start + _LONGEST_CHINESE, len(text)), start + 1, -1)
        whole = (end for end in ends if text[end - 1] != " " and form_of(text[start:end].replace(" ", "")) == Form.SURE)
        if end := next(whole, None):
            yield start, end
        elif _TITLE.match(text, start + 1) and form_of(initial[0]) is not None:
            yield initial.span()
