"""Group chats on one topic, without roles, made from the IRC threads that Kummerfeld et al.'s annotators linked."""

from collections import defaultdict
from collections.abc import Iterator
from random import Random

from streamer.learning.labels import Example, Label, LabelledChat
from streamer.learning.records import chats_from
from streamer.models.compiled.fitting.augment import shared_out
from training.default.sources import irc_threads
from training.public import records

_MIN_MESSAGES = 4


def group_chats() -> list[LabelledChat]:
    channels = chats_from(records("irc-ubuntu"))
    trees, random = [tree for channel in channels for tree in _trees(channel)], Random(0)
    return [shared_out(chat, random) for chat in irc_threads() + trees[::2]]


def _trees(channel: LabelledChat) -> Iterator[LabelledChat]:
    """Each reply tree of a channel, as a chat of its own."""
    places: dict[int, tuple[int, int]] = {}  # For each position: its tree's root, and its index in that tree.
    trees: defaultdict[int, LabelledChat] = defaultdict(list)
    for position, example in enumerate(channel):
        if example.labels and (parents := example.labels[0].parents) is not None:
            known = [places[parent] for parent in parents if parent in places]
            root = known[-1][0] if known else position
            places[position] = root, len(trees[root])
            trees[root].append(Example(example.event, [Label(parents=[at for tree, at in known if tree == root])]))
    return (tree for tree in trees.values() if len(tree) >= _MIN_MESSAGES)
