"""Text to words: jieba for Chinese, a pattern for the rest, and English lemmas."""

import re
import unicodedata
import warnings
from functools import cache
from importlib.resources import files
from typing import Any

import simplemma

with warnings.catch_warnings(action="ignore"):  # jieba uses pkg_resources and invalid string escapes.
    import jieba

JIEBA_DICTIONARY = files(jieba) / "dict.txt"

_HAN = "\u3400-\u9fff"
_TOKEN = re.compile(rf"([{_HAN}]+)|([^\W_{_HAN}]+(?:'[a-z]+)?|\S)")


def normalise(text: str) -> str:
    """Lower case, with one form for full-width characters and for apostrophes."""
    return unicodedata.normalize("NFKC", text).replace("’", "'").lower()


def words(text: str) -> list[str]:
    """The words and punctuation marks of a normalised text."""
    return [word for han, other in _TOKEN.findall(text) for word in (_segmenter().cut(han) if han else [other])]


def lemma(word: str) -> str:
    return simplemma.lemmatize(word, lang="en").lower() if word.isascii() else word


def is_punctuation(word: str) -> bool:
    return unicodedata.category(word[0]).startswith("P")


@cache
def _segmenter() -> Any:
    """Left to load its own dictionary, jieba would log, and trust a cache in the shared temporary folder."""
    segmenter = jieba.Tokenizer()
    segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(JIEBA_DICTIONARY.open("rb"))
    segmenter.initialized = True
    return segmenter
