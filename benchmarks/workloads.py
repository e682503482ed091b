"""Inputs of different shapes, made from copies of our own corpus."""

import json
import random
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import groupby, islice
from operator import itemgetter
from uuid import UUID

from tests.traffic import Event, take_turns
from training.corpus_format import CORPUS, read_chats_file

CONVERSATIONS = (1000, 5000, 50_000, 100_000)
LANGUAGES = ("zh", "en")

_CHATS_A_LANGUAGE = 250
_ENGLISH_NAME_PARTS = ("Mei", "Tom", "Priya", "Jose", "Anna", "Will"), " ", ("Chen", "Baker", "Singh", "Novak")
_CHINESE_NAME_PARTS = "王李张刘陈", "小明伟芳娜", "丽强磊军洋"


@cache
def labelled_chats(languages: tuple[str, ...] = LANGUAGES) -> list[list[Event]]:
    """A seeded sample of each language's chats, without their times."""
    sample = []
    for language in languages:
        events = (event for path in sorted(CORPUS.glob(f"{language}/*.chats")) for event in read_chats_file(path))
        untimed = ({field: value for field, value in event.items() if field != "timestamp"} for event in events)
        chats = [list(chat) for _, chat in groupby(untimed, itemgetter("conversation_id"))]
        sample += random.Random(1).sample(chats, _CHATS_A_LANGUAGE)
    return sample


def traffic(conversations: int = 1, languages: tuple[str, ...] = LANGUAGES) -> Iterator[Event]:
    return take_turns(labelled_chats(languages), conversations, seed=1)


def _long_english() -> Iterator[Event]:
    sentences = traffic(1, ("en",))
    for event in traffic(1, ("en",)):
        yield event | {"text": " ".join(sentence["text"] for sentence in islice(sentences, 10))}


def _with_ids_and_times() -> Iterator[Event]:
    for number, event in enumerate(traffic()):
        yield event | {
            "message_id": f"m{number:015}",
            "timestamp": f"2026-03-01T10:{number // 60 % 60:02}:{number % 60:02}Z",
        }


def as_a_platform_sends() -> Iterator[Event]:
    """With times, UUIDs for ids, and speakers who have names."""
    generator = random.Random(1)
    for _, chat in groupby(_with_ids_and_times(), itemgetter("conversation_id")):
        events = list(chat)
        parts = _ENGLISH_NAME_PARTS if events[0]["text"].isascii() else _CHINESE_NAME_PARTS
        names = {event["role"]: "".join(map(generator.choice, parts)) for event in events}
        for event in events:
            own_id = UUID(int=generator.getrandbits(128), version=4)
            yield event | {"speaker": names[event["role"]], "message_id": str(own_id)}


# Each workload's events, and how many of them make its large input.
WORKLOADS: dict[str, tuple[Callable[[], Iterator[Event]], int]] = {
    "Chinese chats": (partial(traffic, 1, ("zh",)), 400_000),
    "English chats": (partial(traffic, 1, ("en",)), 400_000),
    "Both, with ids and times": (_with_ids_and_times, 400_000),
    **{f"{count:,} conversations taking turns": (partial(traffic, count), 800_000) for count in CONVERSATIONS},
    "English, ten messages in one": (_long_english, 100_000),
    "One endless conversation": (lambda: (event | {"conversation_id": 1} for event in traffic()), 400_000),
    "One-message conversations": (
        lambda: (event | {"conversation_id": number} for number, event in enumerate(traffic())),
        1_000_000,
    ),
}


def lines(events: Iterator[Event], count: int) -> list[bytes]:
    return [json.dumps(event, ensure_ascii=False).encode() + b"\n" for event in islice(events, count)]
