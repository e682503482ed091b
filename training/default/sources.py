"""The chats that the default model learns from. `records` refuses the sets that are for measuring."""

import re
from collections.abc import Iterator
from itertools import groupby
from random import Random

from streamer.learning.labels import Example, LabelledChat
from streamer.learning.records import chats_from
from streamer.models.compiled.fitting.augment import changed
from training.corpus_format import written
from training.public import records

_PUBLIC = ("en-abcd", "en-abcd-sentences", "en-redial-sentences", "zh-crosswoz-sentences")
_EVERY_NTH_CHANNEL_LOG = 8  # Enough to learn how names are used; more pulls the model away from service chats.

# What `--redact` leaves, and the things and masks in our chats that stand where those would.
_PLACEHOLDERS = {
    ("[EMAIL]",): re.compile(r"[\w.]+@\w+\.[a-z.]+|#EMAIL#|\[(?:email|邮箱)\]", re.ASCII),
    ("[NAME]",): re.compile(r"#NAME#|\[(?:name|姓名)\]"),
    ("[PHONE]", "[PHONE]", "[CARD]", "[ID]", "[IBAN]"): re.compile(
        r"\d[\d -]{7,}\d|#PHONE\w*#|\[(?:phone|电话|手机号)\]"
    ),
    ("",): re.compile(r"^\[(?:图片|image|photo|screenshot)\]$"),  # An attachment without text.
}
_REDACTED_SHARE = 0.3


def service_chats() -> list[LabelledChat]:
    """Two-party chats with acts and links, in a fixed shuffled order. Some have their personal data redacted."""
    chats = [chat for source in (written("zh"), written("en"), *map(records, _PUBLIC)) for chat in chats_from(source)]
    random = Random(0)
    random.shuffle(chats)
    return [list(_redacted(chat, random)) if random.random() < _REDACTED_SHARE else chat for chat in chats]


def _redacted(chat: LabelledChat, random: Random) -> Iterator[Example]:
    for example in chat:
        text = example.event.text
        for placeholders, pattern in _PLACEHOLDERS.items():
            text = pattern.sub(random.choice(placeholders), text)
        yield changed(example, text=text)


def irc_threads() -> list[LabelledChat]:
    """Two-person threads whose links were labelled by people."""
    return chats_from(records("irc-pairs"))


def irc_channel() -> list[LabelledChat]:
    """Some of the busy channel that those threads came from."""
    logs = groupby(records("irc-ubuntu"), lambda record: record["conversation_id"])
    return chats_from(record for at, (_, log) in enumerate(logs) if at % _EVERY_NTH_CHANNEL_LOG == 0 for record in log)
