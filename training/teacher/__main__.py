"""Fine-tune teachers on one language's labelled chats, and write the chats that they label."""

import argparse
import gzip
import json
from collections.abc import Iterable
from pathlib import Path
from random import Random

import torch
from transformers import AutoTokenizer

from training.teacher.chats import Chat, encode, read_chats
from training.teacher.rewriting import Rewriter, reshuffled
from training.teacher.teaching import fine_tune, label


def write_chats(path: Path, chats: Iterable[Chat]) -> None:
    with gzip.open(path, "wt", encoding="utf-8", compresslevel=6) as file:
        for number, chat in enumerate(chats):
            for event in chat:
                event = {"conversation_id": f"{path.name}/{number}"} | event
                file.write(json.dumps(event, ensure_ascii=False, separators=(",", ":")) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder", help="a masked language model, by its name on the hub or its folder")
    parser.add_argument("labelled", type=Path)
    parser.add_argument("unlabelled", type=Path)
    parser.add_argument("prefix", help="of the files to write")
    parser.add_argument("--teachers", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--rewrites", type=int, default=8, help="how many variants of each labelled chat")
    options = parser.parse_args()

    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = AutoTokenizer.from_pretrained(options.encoder)
    labelled = read_chats(options.labelled)
    lessons = encode(labelled, tokenizer)
    teachers = [
        fine_tune(options.encoder, lessons, tokenizer, device, options.epochs, s) for s in range(options.teachers)
    ]

    def teach(name: str, chats: list[Chat]) -> None:
        path = Path(f"{options.prefix}-{name}.jsonl.gz")
        write_chats(path, label(teachers, encode(chats, tokenizer), tokenizer, device))
        print(f"Wrote {path}", flush=True)

    teach("unlabelled", read_chats(options.unlabelled))
    rewriter, random = Rewriter(options.encoder, tokenizer, device), Random(0)
    for number in range(options.rewrites):
        teach(f"rewrite-{number}", rewriter.reworded(reshuffled(labelled, random), random))


if __name__ == "__main__":
    main()
