"""The teacher. A token attends to its own message and earlier ones, so it has no more look-ahead than its student."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional
from transformers import AutoModel

from training.teacher.chats import ROLES, Batch, Encoded

_PAIR_WIDTH = 256
_FAR = 15
_UNLABELLED = -100


class Scores(NamedTuple):
    """Logits. `links[b, i, j]` is for j as the parent of i, with j = i for none; `settled` for j settled by i."""

    acts: torch.Tensor
    links: torch.Tensor
    waits: torch.Tensor
    settled: torch.Tensor


class Teacher(nn.Module):  # type: ignore[misc]
    def __init__(self, encoder: str, acts: Sequence[str]) -> None:
        super().__init__()
        self.act_names = list(acts)
        self.encoder = AutoModel.from_pretrained(encoder, add_pooling_layer=False)
        width = self.encoder.config.hidden_size
        self.role = nn.Embedding(len(ROLES), width)
        nn.init.normal_(self.role.weight, std=0.02)
        self.acts_and_waits = nn.Linear(width, len(acts) + 1)
        self.sides = nn.Linear(width, 4 * _PAIR_WIDTH)
        self.distance = nn.Embedding(2 * (_FAR + 1), _PAIR_WIDTH)
        self.link_and_settled = nn.Sequential(nn.GELU(), nn.Linear(_PAIR_WIDTH, 2))

    def forward(self, batch: Batch) -> Scores:
        ids, owners, roles = batch
        words = self.encoder.get_input_embeddings()(ids) + self.role(roles.gather(1, owners.clamp(min=0)))
        rank = owners.where(owners >= 0, roles.shape[1])
        visible = (rank[:, None, :] <= rank[:, :, None])[:, None]
        states = self.encoder(inputs_embeds=words, attention_mask=visible).last_hidden_state
        positions = torch.arange(roles.shape[1], device=ids.device)
        member = (owners[:, None, :] == positions[:, None]).to(states.dtype)
        messages = functional.dropout(member @ states / member.sum(2, keepdim=True).clamp(min=1), 0.1, self.training)
        query, key, left, right = self.sides(messages).chunk(4, -1)
        gaps = positions[:, None] - positions
        relation = self.distance(gaps.clamp(0, _FAR) * 2 + (roles[:, :, None] == roles[:, None, :]))
        pairs = self.link_and_settled(query[:, :, None] + key[:, None] + left[:, :, None] * right[:, None] + relation)
        own = self.acts_and_waits(messages).float()
        return Scores(
            own[..., :-1], pairs[..., 0].float().masked_fill(gaps < 0, -1e4), own[..., -1], pairs[..., 1].float()
        )

    def loss(self, scores: Scores, items: Sequence[Encoded]) -> torch.Tensor:
        count = scores.acts.shape[1]
        truth = torch.tensor([_truth(item, self.act_names, count) for item in items], device=scores.acts.device)
        acts, parents, waits, settled_at = truth.unbind(-1)
        positions = torch.arange(count, device=truth.device)
        # An item is judged from the message after it until just after it is settled.
        judged = (waits[:, None, :] == 1) & (positions[:, None] > positions) & (acts[:, :, None] >= 0)
        judged &= positions[:, None] <= settled_at[:, None, :] + 2
        is_settled = (settled_at[:, None, :] <= positions[:, None]).float()
        binary = functional.binary_cross_entropy_with_logits
        total = functional.cross_entropy(scores.acts.transpose(1, 2), acts, reduction="sum")
        total += functional.cross_entropy(scores.links.transpose(1, 2), parents, reduction="sum")
        total += binary(scores.waits[waits >= 0], waits[waits >= 0].float(), reduction="sum")
        total += binary(scores.settled[judged], is_settled[judged], reduction="sum")
        return total / (acts >= 0).sum()


def _truth(item: Encoded, acts: list[str], count: int) -> list[list[int]]:
    """For each message: its act, its parent, whether it waits, and where it is settled."""
    rows = [[_UNLABELLED, _UNLABELLED, _UNLABELLED, count] for _ in range(count)]
    for position, event in enumerate(item.chat):
        label = event["labels"][0]
        rows[position][:3] = (
            acts.index(label["act"]),
            (label["parents"] or [position])[0],
            label.get("waits", _UNLABELLED),
        )
        for earlier in label.get("settles", ()):
            rows[earlier][3] = min(rows[earlier][3], position)
    return rows
