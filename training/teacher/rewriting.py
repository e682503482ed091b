"""New chats from old ones: lines dropped, crossed and exchanged, and phrases reworded by a masked language model.

The old labels no longer hold for them; the teacher gives new ones.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import Any

import torch
from transformers import AutoModelForMaskedLM

from training.teacher.chats import MAX_TOKENS, Chat, Encoded, by_length, encode, to_batch

_FORMULAIC = ("CONVENTIONAL_OPENING", "CONVENTIONAL_CLOSING", "THANKS", "DOWNPLAYER", "EXPRESSIVE", "RESPONSE_ACK")
_SPAN_TOKENS = 3
_CHOICES = 20
_SPACE_BY_HAN = re.compile(r"(?<=[^\x00-\x7f]) | (?=[^\x00-\x7f])")
_TAG = re.compile(r"[\[\]#<>@]")


def reshuffled(chats: Sequence[Chat], random: Random) -> list[Chat]:
    formulas: defaultdict[tuple[str, str | None], Chat] = defaultdict(list)
    for chat in chats:
        for event in chat:
            if (act := _act(event)) in _FORMULAIC:
                formulas[event["role"], act].append(event)
    variants = []
    for chat in chats:
        kept = [event for event in chat if random.random() > 0.07] or chat
        variant = [
            random.choice(formulas.get((e["role"], _act(e))) or [e]) if random.random() < 0.5 else e for e in kept
        ]
        for at in range(1, len(variant)):
            if variant[at]["role"] != variant[at - 1]["role"] and random.random() < 0.04:
                variant[at - 1], variant[at] = variant[at], variant[at - 1]
        variants.append(variant)
    return variants


def _act(event: dict[str, Any]) -> str | None:
    return event["labels"][0]["act"] if "labels" in event else None


class Rewriter:
    def __init__(self, encoder: str, tokenizer: Any, device: str) -> None:
        self._model = AutoModelForMaskedLM.from_pretrained(encoder).to(device, torch.bfloat16).eval()
        self._head = getattr(self._model, "lm_head", None) or self._model.cls
        self._tokenizer, self._device = tokenizer, device

    def reworded(self, chats: Sequence[Chat], random: Random) -> list[Chat]:
        variants = []
        for items in by_length([self._masked(item, random) for item in encode(chats, self._tokenizer)], 128):
            for item, ids in zip(items, self._filled(items), strict=True):
                variant, start = [], 1
                for event, own in zip(item.chat, item.tokens, strict=True):
                    if self._tokenizer.mask_token_id in own:
                        text = self._tokenizer.decode(ids[start : start + len(own)], skip_special_tokens=True)
                        event = event | {"text": _SPACE_BY_HAN.sub("", text).replace("##", "").strip() or event["text"]}
                    variant.append(event)
                    start += len(own) + 1
                variants.append(variant)
        return variants

    def _masked(self, item: Encoded, random: Random) -> Encoded:
        """Short spans become a like number of masks. Messages with placeholders or addresses would only be garbled."""
        masked, room = [], MAX_TOKENS - sum(map(len, item.tokens)) - len(item.tokens)
        for event, own in zip(item.chat, item.tokens, strict=True):
            own = list(own)
            for _ in range(0 if _TAG.search(event["text"]) else int(len(own) / 9 + 0.2 + random.random() * 0.8)):
                start, old = random.randrange(len(own) + 1), random.randint(1, _SPAN_TOKENS)
                before = len(own)
                new = min(max(old + random.randint(-1, 1), 1), _SPAN_TOKENS, room + len(own[start : start + old]))
                own[start : start + old] = [self._tokenizer.mask_token_id] * new
                room -= len(own) - before
            masked.append(own)
        return Encoded(item.chat, masked)

    def _filled(self, items: Sequence[Encoded]) -> list[list[int]]:
        """Sample the masks from left to right within each span, so that its tokens fit each other."""
        ids, owners, _ = to_batch(items, self._tokenizer, self._device)
        for remaining in reversed(range(_SPAN_TOKENS)):
            masks = ids == self._tokenizer.mask_token_id
            due = masks & ~masks.roll(1, 1) if remaining else masks
            with torch.no_grad():
                logits = self._head(self._model.base_model(ids, attention_mask=owners >= 0).last_hidden_state[due])
            logits[:, self._tokenizer.all_special_ids] = -1e4
            best = logits.float().topk(_CHOICES)
            ids[due] = best.indices.gather(1, torch.multinomial(best.values.softmax(1), 1))[:, 0]
        return ids.tolist()  # type: ignore[no-any-return]
