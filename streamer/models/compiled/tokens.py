"""Text to token hashes: words, single Chinese characters and marks. Numbers, links and emoji become their type."""

from streamer.core.kernels.jit import Array, Record, kernel, record, signed
from streamer.core.state import CLIP_CHARS
from streamer.models.compiled.alphabet import DIGIT, EMOJI, IDEOGRAPH, MARK, SIGIL, SILENT, SPACE, look_up

# `stems` and `endings` hash a long word's first and last letters, and are 0 for other tokens.
# A stem's hash is that of the word that it spells, so "ships" meets "ship".
# `spellings` hash words, numbers and codes as typed, to match names and order numbers; they are 0 for the rest.
# Handles and signatures are no tokens. `addressee` is the spelling of one that starts the text, or 0.
TOKENS = record(
    hashes=("i8", (CLIP_CHARS,)),
    stems=("i8", (CLIP_CHARS,)),
    endings=("i8", (CLIP_CHARS,)),
    spellings=("i8", (CLIP_CHARS,)),
    is_word=("u1", (CLIP_CHARS,)),
    is_ideograph=("u1", (CLIP_CHARS,)),
    count="i8",
    addressee="i8",
    has_handle="?",
    is_wordless="?",
)

_NUMBER, _LONG_NUMBER, _CODE, _LINK, _EMAIL, _EMOJI, _ATTACHMENT = range(1, 8)
_STEM_LETTERS = 4
_MAX_TAG_CHARS = 20
_MAX_HANDLE_IDEOGRAPHS = 12
_MULTIPLIER = -0x61C8864680B583EB  # 2^64 over the golden ratio


@kernel
def mix(hashed: int, value: int) -> int:
    return (hashed ^ hashed >> 29 ^ value) * _MULTIPLIER


def _hash_of(word: str) -> int:
    hashed = 0
    for letter in word:
        hashed = (mix.py_func(hashed, ord(letter)) + 2**63) % 2**64 - 2**63  # type: ignore[attr-defined]
    return hashed


_HTTP, _HTTPS, _WWW = map(_hash_of, ("http", "https", "www"))
_COLON, _DOT, _AT, _HASH, _OPEN_BRACKET, _CLOSE_BRACKET, _UNDERSCORE = map(ord, ":.@#[]_")


@kernel
def tokenise(alphabet: Array, text: Array, tokens: Record) -> None:
    """A message without text is taken for an attachment. A run of one mark, emoji or type is one token."""
    at, end, count = 0, min(len(text), CLIP_CHARS), 0
    tokens.addressee, tokens.has_handle = 0, False
    while at < end:
        character, kind = look_up(alphabet, text[at])
        if kind == SIGIL:
            after, spelling = _read_handle(alphabet, text, at, end)
            if spelling:
                tokens.addressee = spelling if at == 0 else tokens.addressee
                at, tokens.has_handle = after, True
                continue
        hashed, stem, ending = mix(0, character), 0, 0
        spelling = hashed if kind == IDEOGRAPH else 0
        if kind <= DIGIT:
            at, hashed, stem, ending, spelling = _read_word(alphabet, text, at, end)
        elif character in (_OPEN_BRACKET, _HASH):
            at, hashed = _read_tag(alphabet, text, at, end)
        else:
            at += 1
            if kind in (SPACE, SILENT):
                continue
            if kind == EMOJI:
                hashed = _EMOJI
        is_word = hashed == spelling
        if is_word or count == 0 or hashed != tokens.hashes[count - 1]:
            tokens.hashes[count], tokens.stems[count], tokens.endings[count] = hashed, stem, ending
            tokens.spellings[count], tokens.is_word[count] = spelling, is_word
            tokens.is_ideograph[count] = kind == IDEOGRAPH
            count += 1
    if count == 0:
        tokens.hashes[0] = _ATTACHMENT
        tokens.stems[0] = tokens.endings[0] = tokens.spellings[0] = tokens.is_word[0] = 0
    tokens.count, tokens.is_wordless = max(count, 1), count == 0


@kernel
def _read_handle(alphabet: Array, text: Array, sigil: int, end: int) -> tuple[int, int]:
    """Where a handle ends, and its spelling, which is 0 if this is none.

    Chinese may run on from a handle with no space, so a long run, or one that is the whole text, is taken for words.
    """
    at, spelling, ideographs = sigil + 1, 0, 0
    while at < end:
        character, kind = look_up(alphabet, text[at])
        if not (kind <= DIGIT or kind == IDEOGRAPH or (character == _UNDERSCORE and spelling)):
            break
        at, spelling, ideographs = at + 1, mix(spelling, character), ideographs + (kind == IDEOGRAPH)
    is_words = ideographs > _MAX_HANDLE_IDEOGRAPHS or (ideographs > 0 and sigil == 0 and at == end)
    return at, 0 if is_words else spelling


@kernel
def _read_word(alphabet: Array, text: Array, at: int, end: int) -> tuple[int, int, int, int, int]:
    """Where the run of letters and digits ends, and its hash, stem, ending and spelling."""
    hashed = stem = last_letters = length = digits = character = 0
    while at < end:
        character, kind = look_up(alphabet, text[at])
        if kind > SILENT:
            break
        at += 1
        if kind != SILENT:
            hashed = mix(hashed, character)
            last_letters = last_letters << 16 | character
            length += 1
            digits += kind == DIGIT
            stem = hashed if length == _STEM_LETTERS else stem
    if (character == _COLON and hashed in (_HTTP, _HTTPS)) or (character == _DOT and hashed == _WWW):
        return _address_end(alphabet, text, at, end), _LINK, 0, 0, 0
    if character == _AT and at + 1 < end and look_up(alphabet, text[at + 1])[1] <= DIGIT:
        return _address_end(alphabet, text, at, end), _EMAIL, 0, 0, 0
    if digits:
        return at, _CODE if digits < length else _NUMBER if length < 5 else _LONG_NUMBER, 0, 0, hashed
    if length <= _STEM_LETTERS:
        return at, hashed, 0, 0, hashed
    return at, hashed, stem, mix(last_letters & (1 << 48) - 1, 2), hashed


@kernel
def _address_end(alphabet: Array, text: Array, at: int, end: int) -> int:
    while at < end and text[at] < 128 and look_up(alphabet, text[at])[1] != SPACE:
        at += 1
    return at


@kernel
def _read_tag(alphabet: Array, text: Array, at: int, end: int) -> tuple[int, int]:
    """A mask or placeholder such as [图片] or #NAME# is one token; a lone bracket is just a mark."""
    opening = look_up(alphabet, text[at])[0]
    closing = _CLOSE_BRACKET if opening == _OPEN_BRACKET else _HASH
    hashed = signed(MARK)
    for inside in range(at + 1, min(end, at + _MAX_TAG_CHARS)):
        character, kind = look_up(alphabet, text[inside])
        if character == closing:
            return inside + 1, hashed
        if kind == SPACE:
            break
        hashed = mix(hashed, character)
    return at + 1, mix(0, opening)
