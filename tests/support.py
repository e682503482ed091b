"""Chats and commands that many tests use."""

import json
import subprocess
import sys
from functools import cache
from itertools import groupby, islice
from pathlib import Path

from training.corpus_format import CORPUS, read_chats_file

ROOT = Path(__file__).parents[1]
STREAMER = [sys.executable, "-m", "streamer"]


def streamer(*arguments, stdin=None, **options):
    """Run the command as a user would."""
    command = [*STREAMER, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=300, **options)


@cache
def corpus_chats(per_language=20):
    """Labelled chats from our corpus, Chinese then English, each a list of events. Do not change them."""
    chats = []
    for language in ("zh", "en"):
        events = (event for path in sorted(CORPUS.glob(f"{language}/*.chats")) for event in read_chats_file(path))
        chats += islice((list(chat) for _, chat in groupby(events, lambda e: e["conversation_id"])), per_language)
    return chats


def corpus_events(per_language=20):
    return [event for chat in corpus_chats(per_language) for event in chat]


def write_jsonl(path, events):
    path.write_text("".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events), encoding="utf-8")
    return path


def parse_jsonl(text):
    return [json.loads(line) for line in text.split("\n") if line]
