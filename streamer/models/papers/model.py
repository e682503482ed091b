"""The papers' model: its parts, their file, and the model as the annotator sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import structs

from streamer.errors import InvalidModel
from streamer.models.file import ModelFile
from streamer.models.interface import Arrival, Decision, Piece
from streamer.models.papers import WINDOW, Floats
from streamer.models.papers.act_features import online_dependencies, online_item
from streamer.models.papers.chain import Chain
from streamer.models.papers.links import Observed, link_probabilities, observe
from streamer.models.papers.topics import Topics, Vocabulary
from streamer.state import MAX_WAITING, NO_PARENT, UNDECIDED, Message
from streamer.waiting import settles_parent, waits

FEATURES_VERSION = 1  # Goes up when the features change, since stored weights would then mean something else.
_SLOTS = 8192


class Parts(NamedTuple):
    """Kim's chain and whether it reads punctuation; Du's topics, which equation 1 lacks, and coefficients."""

    chain: Chain
    punctuation: bool
    topics: Topics | None
    coefficients: Floats

    def to_file(self, label: str) -> ModelFile:
        chain, topics = self.chain, self.topics
        metadata = {
            "features": FEATURES_VERSION,
            "window": WINDOW,
            "acts": list(chain.acts),
            "attributes": list(chain.rows),
            "punctuation": self.punctuation,
        }
        arrays = {"states": chain.states, "transitions": chain.transitions, "coefficients": self.coefficients}
        if topics:
            metadata["vocabulary"], arrays["beta"] = list(topics.vocabulary.known), topics.beta
        return ModelFile("papers", label, metadata, {name: array.astype("<f4") for name, array in arrays.items()})

    @classmethod
    def from_file(cls, file: ModelFile) -> "Parts":
        metadata, arrays = file.metadata, {name: array.astype(np.float64) for name, array in file.arrays.items()}
        if metadata["features"] != FEATURES_VERSION:
            raise InvalidModel(f"model {file.name} has features that this release does not know: upgrade streamer")
        chain = Chain(metadata["acts"], metadata["attributes"], arrays["states"], arrays["transitions"])
        topics = Topics(Vocabulary(metadata["vocabulary"]), arrays["beta"]) if "beta" in arrays else None
        return cls(chain, metadata["punctuation"], topics, arrays["coefficients"])


class PapersModel:
    window = WINDOW

    def __init__(self, file: ModelFile) -> None:
        self.name = file.name
        self.parts = Parts.from_file(file)
        self.acts = self.parts.chain.acts

    def tagger(self) -> "PapersTagger":
        return PapersTagger(self.parts)


class _Note(NamedTuple):
    """What follows from one message alone: Du's view of it, and its `online_item`'s score for each act."""

    observed: Observed
    scores: Floats


@dataclass
class _Slot:
    window: list[_Note]
    waiting: list[Message]


class PapersTagger:
    """Filters over the remembered window anew for each message.

    Carrying α along would reach further back, but it is not in the stored state, so a restart would change answers.
    """

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._slots: list[_Slot] = []

    @property
    def free_slots(self) -> int:
        return _SLOTS - len(self._slots)

    def open(self, remembered: Sequence[Message]) -> int:
        window = [self._note(message) for message in remembered[-WINDOW:]]
        self._slots.append(_Slot(window, [message for message in remembered if message.waiting]))
        return len(self._slots) - 1

    def tag(self, arrivals: Sequence[Arrival]) -> tuple[Iterator[Decision], Iterator[Piece]]:
        return iter([self._decide(self._slots[arrival.slot], arrival.message) for arrival in arrivals]), iter(())

    def clear(self) -> None:
        self._slots.clear()

    def _note(self, message: Message) -> _Note:
        chain, punctuation, topics, _ = self._parts
        return _Note(observe(message, topics), chain.scores(online_item(message, punctuation)))

    def _decide(self, slot: _Slot, arrived: Message) -> Decision:
        chain, message = self._parts.chain, structs.replace(arrived)  # The one that arrived is the annotator's.
        notes = [*slot.window, self._note(message)]
        messages = [note.observed.message for note in notes]

        by_labels = (chain.scores(online_dependencies(messages[:t], m.speaker)) for t, m in enumerate(messages))
        acts = chain.filtered([note.scores + scores for note, scores in zip(notes, by_labels, strict=True)])
        act = int(acts.argmax())
        message.act = chain.acts[act]

        links = link_probabilities(self._parts.coefficients, [note.observed for note in notes])
        distance = int(links.argmax())
        if message.parent == UNDECIDED:
            message.parent = messages[-1 - distance].position if distance else NO_PARENT

        message.waiting = waits(message.act, message.role)
        settled = _settle(slot, message)
        slot.window = notes[-WINDOW:]
        act_confidence, parent_confidence = round(float(acts[act]), 3), round(float(links[distance]), 3)
        return act, act_confidence, message.parent, parent_confidence, message.waiting, settled, 0


def _settle(slot: _Slot, message: Message) -> int:
    """Update what waits, as the conversation will, and return the bit of the item that `message` settles."""
    settled = 0
    for bit, item in enumerate(slot.waiting):
        if item.position == message.parent and settles_parent(message.act, message.speaker, item.speaker):
            settled = 1 << bit
            del slot.waiting[bit]
            break
    if message.waiting:
        slot.waiting = [*slot.waiting, message][-MAX_WAITING:]
    return settled
