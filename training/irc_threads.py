"""Group chats on one topic, cut from a busy IRC channel along the links that its annotators gave."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from msgspec.structs import replace

from streamer.labels import Chat, Example, Label

_MIN_MESSAGES = 4
_ADDRESSEE = re.compile(r"^([^\s:,]+)[:,]?\s+")


def threads(channels: Sequence[Chat], random: Random) -> Iterator[Chat]:
    """Most lose the name that starts a reply, since outside a busy channel people seldom type one."""
    for channel in channels:
        names = {example.event.speaker.lower() for example in channel}
        for members in _trees(channel):
            index = {position: at for at, position in enumerate(members)}
            keeps_names = random.random() < 0.3
            thread = []
            for position in members:
                event = channel[position].event
                addressee = _ADDRESSEE.match(event.text)
                unnamed = addressee and addressee[1].lower() in names and not keeps_names
                text = event.text[addressee.end() :] if addressee and unnamed else event.text
                parents = [index[parent] for parent in _parents(channel[position]) or () if parent in index]
                thread.append(Example(replace(event, text=text), [Label(parents=parents)]))
            yield thread


def _parents(example: Example) -> list[int] | None:
    return example.labels[0].parents if example.labels else None


def _trees(channel: Chat) -> list[list[int]]:
    root_of: dict[int, int] = {}
    members = defaultdict(list)
    for position, example in enumerate(channel):
        if (parents := _parents(example)) is not None:
            root_of[position] = root_of.get(parents[-1], position) if parents else position
            members[root_of[position]].append(position)
    return [tree for tree in members.values() if len(tree) >= _MIN_MESSAGES]
