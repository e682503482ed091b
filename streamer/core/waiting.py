"""The items that wait. A model says which message opens one and which it settles, and the core keeps them."""

from typing import Any

from streamer.core.acts import ANSWERING, ASKING
from streamer.core.events import CUSTOMER
from streamer.core.state import MAX_WAITING, Conversation


def waits_by_rule(act: str | None, role: str | None) -> bool:
    """A customer's question or request waits; without roles, anyone's does."""
    return act in ASKING and role in (CUSTOMER, None)


def settles_by_rule(act: str | None, speaker: str, parent_speaker: str) -> bool:
    """An answer or a statement from someone else settles the message that it responds to."""
    return act in ANSWERING and speaker != parent_speaker


def keep_remembered(newest_first: Any, count: int, window: int) -> int:
    """Of the first `count` messages, move those to remember to the front, and return how many they are.

    They are the last `window`, and older ones that wait. Past MAX_WAITING items the oldest gives way.
    This is written so that Numba can compile it too.
    """
    kept = waiting = 0
    for at in range(count):
        message = newest_first[at]
        if message.waiting:
            waiting += 1
            message.waiting = waiting <= MAX_WAITING
        if at < window or message.waiting:
            if kept != at:
                newest_first[kept] = message
            kept += 1
    return kept


def review(conversation: Conversation, window: int) -> None:
    """Let go of the messages that need not be remembered."""
    messages = conversation.messages[::-1]
    conversation.messages = messages[: keep_remembered(messages, len(messages), window)][::-1]
