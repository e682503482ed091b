"""Train the model that ships as `--model papers`."""

import argparse
import sys
from pathlib import Path

from streamer.core.errors import StreamerError
from streamer.files.atomic import replacing
from streamer.learning.labels import LabelledChat
from streamer.learning.records import chats_from
from streamer.models import model_path
from streamer.models.papers.fitting.recipe import train
from training.corpus_format import CORPUS, read_chats_file
from training.public import records

_OURS = ("zh/zh-written.chats", "en/en-written.chats")
# Both papers model one-on-one chat, so of the IRC channel only its two-person threads are here.
_PUBLIC = ("en-abcd", "irc-pairs")


def training_chats() -> list[LabelledChat]:
    sets = [*(read_chats_file(CORPUS / name) for name in _OURS), *map(records, _PUBLIC)]
    return [chat for events in sets for chat in chats_from(events)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.papers.bundle", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=model_path("papers"), help="default: the bundled file")
    options = parser.parse_args()
    try:
        chats = training_chats()
    except StreamerError as error:
        sys.exit(str(error))
    with replacing(options.output) as file:
        model = train(chats, label="papers")
        model.write(file)
    print(f"Wrote {model.name} to {options.output}")


if __name__ == "__main__":
    main()
