"""The demo's feed: a log played as if it were happening now, round and round."""

import asyncio
import heapq
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

import msgspec

from streamer.codec import decode_event
from streamer.dashboard.intake import Intake
from streamer.events import Event

_HEAD_START_SECONDS = 480  # The page opens on a desk that is already busy.


async def play(intake: Intake, records: Sequence[bytes], speed: float) -> None:
    events = [decode_event(record, Counter())[0] for record in records]
    start = time.time() - _HEAD_START_SECONDS / speed
    for offset, number, event in _rounds(events):
        due = start + offset / speed
        if due > time.time():
            await asyncio.sleep(due - time.time())
        name = event.conversation_id if number == 1 else f"{event.conversation_id}-{number}"
        event = msgspec.structs.replace(event, conversation_id=name, timestamp=due)
        intake.add([(event, b"{}")], due)
        await asyncio.sleep(0)


def _rounds(events: Sequence[Event]) -> Iterator[tuple[float, int, Event]]:
    """Each event's second and round, for ever. A round begins soon after the last chat of the one before has."""
    first = events[0].timestamp
    openings = {event.conversation_id: event.timestamp - first for event in reversed(events)}
    period = max(openings.values()) * (1 + 1 / len(openings))
    due: list[tuple[float, int, int]] = []
    for number in count(1):
        for index, event in enumerate(events):
            heapq.heappush(due, ((number - 1) * period + event.timestamp - first, number, index))
        while due and due[0][0] < number * period:
            offset, its_round, index = heapq.heappop(due)
            yield offset, its_round, events[index]
