"""Questions and answers that a model carries with it, to practise on while it is adapted.

A team's own logs seldom have two questions in the air, and on those alone a model would forget how to tell them apart.
"""

from collections.abc import Sequence
from random import Random

import msgspec
import numpy as np

from streamer.core.events import AGENT, CUSTOMER, Event
from streamer.core.kernels.jit import Array
from streamer.learning.labels import Example, Label, LabelledChat
from streamer.models.compiled.fitting.crossing import Crossing

_Said = tuple[str, str]  # An act and a text.


def packed(pairs: Sequence[LabelledChat]) -> Array:
    """Chats of one question and its answer, as an array for the model file."""
    said = [[(example.labels[0].act, example.event.text) for example in pair] for pair in pairs]
    return np.frombuffer(msgspec.msgpack.encode(said), np.uint8)


def crossed(carried: Array, random: Random) -> list[LabelledChat]:
    pairs = msgspec.msgpack.decode(carried.tobytes(), type=list[tuple[_Said, _Said]]) if len(carried) else []
    chats = [
        [
            Example(Event("", question, CUSTOMER, CUSTOMER), [Label(question_act, [], True)]),
            Example(Event("", answer, AGENT, AGENT), [Label(answer_act, [0], False, [0])]),
        ]
        for (question_act, question), (answer_act, answer) in pairs
    ]
    return list(Crossing(chats).chats(0.5, random))
