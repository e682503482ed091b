"""Chats as the encoder reads them: one sequence each, in which a marker token starts every message."""

import gzip
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence

Chat = list[dict[str, Any]]

MAX_TOKENS = 510
ROLES = ("customer", "agent", "bot")
_MAX_MESSAGE_TOKENS = 72


class Encoded(NamedTuple):
    """As much of a chat as fits the encoder, with each message's tokens."""

    chat: Chat
    tokens: list[list[int]]


class Batch(NamedTuple):
    """For each token: its id, and the index of its message, which is -1 for padding. For each message: its role."""

    ids: torch.Tensor
    owners: torch.Tensor
    roles: torch.Tensor


def read_chats(path: Path) -> list[Chat]:
    with gzip.open(path) as file:
        return [list(chat) for _, chat in groupby(map(json.loads, file), lambda event: event["conversation_id"])]


def encode(chats: Sequence[Chat], tokenizer: Any) -> list[Encoded]:
    texts = [event["text"].lower() for chat in chats for event in chat]
    tokens = iter(tokenizer(texts, add_special_tokens=False)["input_ids"])
    encoded, half = [], _MAX_MESSAGE_TOKENS // 2
    for chat in chats:
        own = [ids if len(ids := next(tokens)) <= 2 * half else ids[:half] + ids[-half:] for _ in chat]
        while sum(map(len, own)) + len(own) > MAX_TOKENS:
            own.pop()
        encoded.append(Encoded(chat[: len(own)], own))
    return encoded


def to_batch(items: Sequence[Encoded], tokenizer: Any, device: str) -> Batch:
    def padded(rows: Iterable[list[int]], filler: int) -> torch.Tensor:
        return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=filler).to(device)

    first, later = tokenizer.cls_token_id, tokenizer.sep_token_id
    ids = ([t for at, own in enumerate(item.tokens) for t in (later if at else first, *own)] for item in items)
    owners = ([at for at, own in enumerate(item.tokens) for _ in range(len(own) + 1)] for item in items)
    roles = ([ROLES.index(event["role"]) for event in item.chat] for item in items)
    return Batch(padded(ids, tokenizer.pad_token_id), padded(owners, -1), padded(roles, 0))


def by_length(items: Sequence[Encoded], size: int) -> Iterator[list[Encoded]]:
    """Batches that need little padding."""
    ordered = sorted(items, key=lambda item: sum(map(len, item.tokens)) + len(item.tokens))
    return (ordered[start : start + size] for start in range(0, len(ordered), size))
