"""The teacher. A token attends to its own message and earlier ones, so it has no more look-ahead than its student."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional
from transformers import AutoModel

from training.teacher.chats import ROLES, Batch, Encoded

_PAIR_WIDTH = 256
_STEPS = 8
_RELATIONS, _REPLY_FACTS = 2 * 4 * _STEPS + 4, 5
_UNLABELLED = -100


class Scores(NamedTuple):
    """Logits. `links[b, i, j]` is for j as the parent of i, with j = i for none; `settled` for j settled by i.

    `draft_links` are a first guess, from which the second learns which messages have already had a reply.
    """

    acts: torch.Tensor
    draft_links: torch.Tensor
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
        self.history = nn.GRU(width + len(ROLES), _PAIR_WIDTH, batch_first=True)
        self.acts_and_waits = nn.Linear(width + _PAIR_WIDTH, len(acts) + 1)
        self.sides = nn.Linear(width + _PAIR_WIDTH + len(acts), 4 * _PAIR_WIDTH)
        self.relations = nn.Linear(_RELATIONS, _PAIR_WIDTH)
        self.replies = nn.Linear(_REPLY_FACTS, _PAIR_WIDTH)
        self.draft = nn.Sequential(nn.GELU(), nn.Linear(_PAIR_WIDTH, 1))
        self.final = nn.Sequential(nn.GELU(), nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH), nn.GELU(), nn.Linear(_PAIR_WIDTH, 2))

    def forward(self, batch: Batch) -> Scores:
        ids, owners, roles = batch
        words = self.encoder.get_input_embeddings()(ids) + self.role(roles.gather(1, owners.clamp(min=0)))
        rank = owners.where(owners >= 0, roles.shape[1])
        visible = (rank[:, None, :] <= rank[:, :, None])[:, None]
        states = self.encoder(inputs_embeds=words, attention_mask=visible).last_hidden_state
        positions = torch.arange(roles.shape[1], device=ids.device)
        member = (owners[:, None, :] == positions[:, None]).float()
        messages = functional.dropout(member @ states / member.sum(2, keepdim=True).clamp(min=1), 0.2, self.training)
        history = self.history(torch.cat((messages, functional.one_hot(roles, len(ROLES))), -1))[0]
        messages = torch.cat((messages, history.to(messages.dtype)), -1)
        own = self.acts_and_waits(messages).float()
        query, key, left, right = self.sides(torch.cat((messages, 4 * own[..., :-1].softmax(-1).detach()), -1)).chunk(
            4, -1
        )
        same, later = roles[:, :, None] == roles[:, None, :], positions[:, None] < positions
        pairs = query[:, :, None] + key[:, None] + left[:, :, None] * right[:, None]
        pairs = pairs + self.relations(_relations(ids, member, same))
        draft = self.draft(pairs)[..., 0].float().masked_fill(later, -1e4)
        links, settled = (
            self.final(pairs + self.replies(_reply_facts(draft.softmax(-1).detach(), same))).float().unbind(-1)
        )
        return Scores(own[..., :-1], draft, (draft + links).masked_fill(later, -1e4), own[..., -1], settled)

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
        for links in scores.draft_links, scores.links:
            total += functional.cross_entropy(links.transpose(1, 2), parents, reduction="sum")
        total += binary(scores.waits[waits >= 0], waits[waits >= 0].float(), reduction="sum")
        total += binary(scores.settled[judged], is_settled[judged], reduction="sum")
        return total / (acts >= 0).sum()


def _relations(ids: torch.Tensor, member: torch.Tensor, same: torch.Tensor) -> torch.Tensor:
    """For each pair: messages, turns and the later speaker's messages between them, and the token pairs they share."""
    positions = torch.arange(same.shape[1], device=same.device)
    starts_turn = functional.pad(~same.diagonal(1, 1, 2), (1, 0), value=True)
    turns, spoken = starts_turn.cumsum(1), same.cumsum(2)
    equal = ids[:, :, None] == ids[:, None, :]
    shared = (member @ (equal & equal.roll((1, 1), (1, 2))).float() @ member.transpose(1, 2)).long()
    counts = (
        (positions[:, None] - positions).expand_as(same),
        turns[:, :, None] - turns[:, None, :],
        spoken.diagonal(0, 1, 2)[:, :, None] - spoken,
        shared,
    )
    steps = [functional.one_hot(count.clamp(0, _STEPS - 1) * 2 + same, 2 * _STEPS) for count in counts]
    ends_turn = starts_turn.roll(-1, 1)[:, None, :] & (positions[:, None] > positions)
    edges = [edge & side for edge in (starts_turn[:, None, :], ends_turn) for side in (same, ~same)]
    return 3.0 * torch.cat((*steps, torch.stack(edges, -1)), -1)


def _reply_facts(links: torch.Tensor, same: torch.Tensor) -> torch.Tensor:
    """How far j, before i, has been answered, continued or linked by i's neighbour; and whether j stands alone."""
    replies = links.tril(-1)
    answered, continued = ((some.cumsum(1) - some).clamp(max=2) for some in (replies * ~same, replies * same))
    by_previous = functional.pad(replies, (0, 0, 1, -1))
    alone = links.diagonal(0, 1, 2)[:, None, :].expand_as(links)
    return 3.0 * torch.stack((answered, continued, by_previous, alone, links), -1)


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
