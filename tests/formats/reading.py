"""Reading files as a command does, without starting one."""

import argparse
import json
from typing import NamedTuple

from streamer.cli.inputs import add_input_arguments, reading
from streamer.pipeline import collect_chats, decode_chunk
from streamer.tally import Tally


class Read(NamedTuple):
    messages: list[dict]
    tally: Tally
    rejections: list[str]

    def column(self, field):
        return [message.get(field) for message in self.messages]

    @property
    def texts(self):
        return self.column("text")


def _reading(arguments):
    parser = argparse.ArgumentParser()
    add_input_arguments(parser)
    return reading(parser.parse_args(map(str, arguments)), "read", progress=False)


def read(*arguments):
    messages, rejections = [], []
    with _reading(arguments) as (chunks, tally):
        tally.report = rejections.append
        for chunk in chunks:
            messages += map(json.loads, decode_chunk(chunk, tally)[1])
    return Read(messages, tally, rejections)


def links(*arguments):
    """What training would see: each labelled text, and its parents' texts."""
    with _reading(arguments) as (chunks, tally):
        chats = collect_chats(chunks, tally)
    return {
        example.event.text: [chat[parent].event.text for parent in label.parents]
        for chat in chats
        for example in chat
        for label in example.labels
        if label.parents is not None
    }
