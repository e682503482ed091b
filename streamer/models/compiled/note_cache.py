"""The notes of the latest messages, in a ring, so that each new one takes the place of the oldest.

A remembered message holds a *ticket*: the ring's lap and the place where its note was written. Nothing is ever let go
or changed. A note that has been written over is made again from the message's words.
"""

import numpy as np

from streamer.core.kernels.jit import Array, Record, aligned_zeros, kernel, record
from streamer.models.compiled.memory import NOTE
from streamer.models.compiled.vector import prefetch

_LAP = 2**32
_FIRST_BYTES = 2**24
_RECALLS_TO_GROW = 1 / 8  # For each place in the ring.
_ROOM_GROWTH = 8  # Moving the notes is slow, and room takes no memory until it is written.

# `recalls` counts the notes that had to be made again, and halves with each lap.
_RING = record(next_ticket="i8", filled="i8", recalls="i8")


class NoteCache:
    """It starts small, and grows towards `max_bytes` only while the notes that it has lost keep being needed."""

    def __init__(self, max_bytes: int) -> None:
        self._most_notes = min(max(max_bytes // NOTE.itemsize, 1), _LAP - 1)
        self._notes = self._room = aligned_zeros((min(_FIRST_BYTES // NOTE.itemsize, self._most_notes),), NOTE)
        self._ring = np.zeros(1, _RING)
        self._ring["next_ticket"] = 2 * _LAP  # So that ticket 0 has lapsed.

    def arrays(self) -> tuple[Array, Array]:
        _, filled, recalls = self._ring.item()
        if recalls > _RECALLS_TO_GROW * len(self._notes) and len(self._notes) < self._most_notes:
            if len(self._notes) == len(self._room):
                self._room = aligned_zeros((min(_ROOM_GROWTH * len(self._room), self._most_notes),), NOTE)
                kept = self._notes[:filled].view(np.uint8)
                self._room.view(np.uint8)[: len(kept)] = kept
            self._notes = self._room[: 2 * len(self._notes)]
        return self._notes, self._ring


@kernel
def foresee(cached: Array, ring: Record, newest_first: Array) -> None:
    """Where other conversations have come between, these messages' notes have long left the CPU's caches."""
    if len(newest_first) and newest_first[0].ticket != ring.next_ticket - 1:
        for message in newest_first:
            prefetch(cached, message.ticket % _LAP)


@kernel
def fetch(cached: Array, ring: Record, ticket: int, notes: Array, at: int) -> bool:
    """Copy a note to `notes[at]`, if it is still there."""
    if ticket < ring.next_ticket - _LAP:
        ring.recalls += ticket != 0
        return False
    notes[at] = cached[ticket % _LAP]
    return True


@kernel
def keep(cached: Array, ring: Record, note: Record) -> int:
    """Returns the note's ticket."""
    if ring.next_ticket % _LAP == len(cached):
        ring.next_ticket += _LAP - len(cached)
        ring.recalls //= 2
    ticket: int = ring.next_ticket
    cached[ticket % _LAP], ring.next_ticket = note, ticket + 1
    ring.filled = max(ring.filled, ticket % _LAP + 1)
    return ticket
