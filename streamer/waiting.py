"""Waiting and settling by rule, from acts and links: the stand-in for a model that has no labels to learn them from."""

from streamer.acts import ANSWERING, ASKING
from streamer.events import CUSTOMER


def waits(act: str | None, role: str | None) -> bool:
    """A customer's question or request waits; without roles, anyone's does."""
    return act in ASKING and role in (CUSTOMER, None)


def settles_parent(act: str | None, speaker: str, parent_speaker: str) -> bool:
    """An answer or a statement from someone else settles the message that it responds to."""
    return act in ANSWERING and speaker != parent_speaker
