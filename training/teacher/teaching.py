"""Fine-tuning teachers, and labelling chats with their mean opinion."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

import torch
from transformers import get_linear_schedule_with_warmup

from training.teacher.chats import Chat, Encoded, by_length, to_batch
from training.teacher.network import Teacher

_CHATS_PER_STEP = 8
_ENCODER_RATE, _HEAD_RATE = 6e-5, 5e-4
_VOTES = 3


def fine_tune(encoder: str, items: Sequence[Encoded], tokenizer: Any, device: str, epochs: int, seed: int) -> Teacher:
    torch.manual_seed(seed)
    acts = sorted({event["labels"][0]["act"] for item in items for event in item.chat})
    teacher, random = Teacher(encoder, acts).to(device).train(), Random(seed)
    heads = [weights for name, weights in teacher.named_parameters() if not name.startswith("encoder.")]
    groups = [{"params": teacher.encoder.parameters(), "lr": _ENCODER_RATE}, {"params": heads, "lr": _HEAD_RATE}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    starts = range(0, len(items), _CHATS_PER_STEP)
    schedule = get_linear_schedule_with_warmup(optimiser, epochs * len(starts) // 15, epochs * len(starts))
    for _ in range(epochs):
        shuffled = random.sample(items, len(items))
        for start in starts:
            some = shuffled[start : start + _CHATS_PER_STEP]
            with torch.autocast(device, torch.bfloat16):
                scores = teacher(to_batch(some, tokenizer, device))
            teacher.loss(scores, some).backward()
            torch.nn.utils.clip_grad_norm_(teacher.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
    return teacher.eval()  # type: ignore[no-any-return]


def label(teachers: Sequence[Teacher], items: Sequence[Encoded], tokenizer: Any, device: str) -> Iterator[Chat]:
    """The chats, in another order, each message with its likeliest acts and parents, weighted in hundredths."""
    for some in by_length(items, 64):
        batch = to_batch(some, tokenizer, device)
        with torch.no_grad(), torch.autocast(device, torch.bfloat16):
            scores = [teacher(batch) for teacher in teachers]
        acts = _likeliest(torch.stack([s.acts.softmax(-1) for s in scores]).mean(0))
        links = _likeliest(torch.stack([s.links.softmax(-1) for s in scores]).mean(0))
        waits = (torch.stack([s.waits for s in scores]).mean(0) > 0).tolist()
        settled = (torch.stack([s.settled for s in scores]).mean(0) > 0).tolist()
        for row, item in enumerate(some):
            chat: Chat = []
            waiting: list[int] = []
            for at, event in enumerate(item.chat):
                labels = [{"act": teachers[0].act_names[act], "weight": w} for act, w in acts[row][at] if w]
                labels += [{"parents": [p] * (p != at), "weight": w} for p, w in links[row][at] if w]
                settles = [earlier for earlier in waiting if settled[row][at][earlier]]
                is_item = waits[row][at] and event["role"] == "customer"
                waiting = [earlier for earlier in waiting if earlier not in settles] + [at] * is_item
                labels[0] |= {"waits": is_item} | ({"settles": settles} if settles else {})
                chat.append({"role": event["role"], "text": event["text"], "labels": labels})
            yield chat


def _likeliest(probabilities: torch.Tensor) -> list[list[list[list[int]]]]:
    best = probabilities.topk(min(_VOTES, probabilities.shape[-1]))
    return torch.stack((best.indices, (100 * best.values).round().long()), -1).tolist()  # type: ignore[no-any-return]
