"""Place names: those that jieba's dictionary tags as such, and the commonest in English."""

import re
from functools import cache

from streamer.models.papers.words import JIEBA_DICTIONARY

ENGLISH_PLACE = re.compile(
    r"\b(?:africa|america|asia|europe|argentina|australia|austria|belgium|brazil|britain|canada|china|denmark|egypt"
    r"|england|finland|france|germany|greece|india|indonesia|ireland|italy|japan|korea|mexico|netherlands|new zealand"
    r"|nigeria|norway|poland|portugal|russia|scotland|singapore|spain|sweden|switzerland|taiwan|thailand|uk|usa"
    r"|united kingdom|united states|wales|arizona|california|colorado|florida|illinois|michigan|new jersey|ohio"
    r"|oregon|texas|washington|amsterdam|atlanta|beijing|berlin|boston|brooklyn|chicago|dallas|delhi|dubai|dublin"
    r"|hong kong|houston|lisbon|london|los angeles|madrid|manchester|melbourne|miami|mumbai|new york|paris|rome"
    r"|san francisco|seattle|shanghai|sydney|tokyo|toronto|vancouver)\b",
    re.ASCII,
)

# Everyday words that the dictionary tags as places: "thing", "city", "go on sale" and so on.
_MISTAGGED = {"东西", "城市", "上市", "美丽", "哥哥", "太阳", "英雄", "爱国", "外国", "海洋", "城镇", "山区", "大街"}


@cache
def chinese_places() -> frozenset[str]:
    tagged = (line.split()[0] for line in JIEBA_DICTIONARY.read_text("utf-8").splitlines() if line.endswith(" ns"))
    return frozenset(word for word in tagged if len(word) > 1) - _MISTAGGED
