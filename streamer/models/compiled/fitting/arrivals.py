"""Messages in the form that training kernels read: one record each, and their text as code points."""

from collections.abc import Iterable

import numpy as np

from streamer.core.accents import composed
from streamer.core.events import Event
from streamer.core.kernels.columns import ROLE_CODES
from streamer.core.kernels.jit import Array, layout
from streamer.core.state import UNDECIDED, clip
from streamer.models.compiled.alphabet import code_points

_ARRIVAL, _PACKED = layout(
    position="q", parent="q", speaker="q", confidence="d", name_length="i", text_length="i", role="b", waiting="?"
)


def to_arrays(arrivals: Iterable[tuple[int, Event]]) -> tuple[Array, Array]:
    """For messages at these positions: their records, and for each in turn its speaker's name and its clipped text."""
    records, texts = [], list[str]()
    for position, event in arrivals:
        name, text = "" if event.speaker == event.role else event.speaker, clip(composed(event.text))
        speaker, role = hash(event.speaker), ROLE_CODES[event.role]
        records.append(_PACKED.pack(position, UNDECIDED, speaker, 0, len(name), len(text), role, False))
        texts += name, text
    return np.frombuffer(b"".join(records), _ARRIVAL), code_points(texts)
