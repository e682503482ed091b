"""Checked events in, annotations out. No I/O, no clock and no globals."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import repeat

import numpy as np

from streamer.core import snapshots
from streamer.core.acts import ActCodes
from streamer.core.annotation import Annotation, Redelivery
from streamer.core.chunk import Chunk
from streamer.core.decisions import Model, Wait
from streamer.core.events import Event
from streamer.core.kernels.columns import ADDRESS_SHAPE, CONVERSATION, DELIVERY_SHAPE, MESSAGE, Desk
from streamer.core.kernels.shelf import NEW_CONVERSATION, length_of, shelved, unshelved
from streamer.core.state import most_messages
from streamer.core.waiting import review

Results = list[Annotation | Redelivery]

_CHUNK = 2048  # Events per call to the model: enough to hide the call, and few enough to stay in the CPU's cache.


class EventAnnotator:
    """Annotates each message from itself and the earlier ones of its conversation, which it keeps until `forget`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        ids = np.zeros(DELIVERY_SHAPE, np.uint64), np.zeros(ADDRESS_SHAPE, np.uint64)
        desk = Desk(np.zeros(1, CONVERSATION), np.zeros(most_messages(model.window), MESSAGE), *ids, model.window)
        self._tagger, self._acts = model.tagger(desk), ActCodes(model.acts)
        self._states: dict[str, bytes] = {}
        self._restored: dict[str, bytes] = {}  # Snapshots stay as they are until their conversations go on.
        self._under_way: tuple[Chunk, Wait] | None = None

    def annotate(self, events: Sequence[Event]) -> Results:
        return self.begin(events, ahead=False)()

    def begin(self, events: Sequence[Event], ahead: bool) -> Callable[[], Results]:
        """Returns what gives the results. With `ahead`, the model works on another core until they are asked for."""
        results: Results = []
        chunk = None
        for start in range(0, len(events), _CHUNK):
            earlier, chunk = chunk, self.new_chunk()
            chunk.add(events[start : start + _CHUNK])
            self.start(chunk, ahead or len(events) > _CHUNK)
            if earlier:
                results += self.results(earlier)
        return lambda: [*results, *self.results(chunk)] if chunk else results

    def new_chunk(self) -> Chunk:
        """For a caller that adds events a few at a time, so that it need not keep them. `start` follows."""
        return Chunk(self._acts)

    def start(self, chunk: Chunk, ahead: bool) -> None:
        self._catch_up()
        names = chunk.conversation_ids
        for conversation_id in names & self._restored.keys() if self._restored else ():
            self._take_up(conversation_id)
        chunk.lay_out(map(self._states.get, names, repeat(NEW_CONVERSATION)))
        self._under_way = chunk, self._tagger.tag(chunk, ahead)

    def results(self, chunk: Chunk) -> Iterator[Annotation | Redelivery]:
        """Those of a chunk that has been started. Each is made only as it is asked for."""
        if self._under_way and self._under_way[0] is chunk:
            self._catch_up()
        return chunk.results(self.model.name)

    def snapshot(self, conversation_id: str) -> bytes | None:
        """A conversation's state as MessagePack, or None if it is unknown. Any model can go on from it."""
        self._catch_up()
        state = self._states.get(conversation_id)
        return snapshots.pack(unshelved(state, self._acts.names)) if state else self._restored.get(conversation_id)

    def restore(self, conversation_id: str, snapshot: bytes) -> None:
        """Take up a conversation from its `snapshot`. Raises `InvalidState`, and then changes nothing."""
        snapshots.check(snapshot)
        self.forget(conversation_id)
        self._restored[conversation_id] = bytes(snapshot)

    def undoing(self, conversation_ids: Collection[str]) -> Callable[[], None]:
        """What puts these conversations back as they are now, should their messages fail to be annotated."""
        self._catch_up()
        earlier = [(name, self._states.get(name), self._restored.get(name)) for name in conversation_ids]

        def undo() -> None:
            self._under_way = None
            for name, state, snapshot in earlier:
                self.forget(name)
                if state:
                    self._states[name] = state
                if snapshot:
                    self._restored[name] = snapshot

        return undo

    def forget(self, conversation_id: str) -> int:
        """Drop a conversation, and return how long it was. If it returns, it starts again from position 0."""
        self._catch_up()
        if state := self._states.pop(conversation_id, None):
            return length_of(state)
        self._restored.pop(conversation_id, None)
        return 0

    @property
    def conversation_ids(self) -> list[str]:
        self._catch_up()
        return [*self._states, *self._restored]

    @property
    def live_conversations(self) -> int:
        return len(self._states) + len(self._restored)

    def _catch_up(self) -> None:
        if self._under_way:
            (chunk, wait), self._under_way = self._under_way, None
            wait()
            self._states.update(chunk.states())

    def _take_up(self, conversation_id: str) -> None:
        conversation = snapshots.unpack(self._restored.pop(conversation_id))
        review(conversation, self.model.window)  # Another model may have had a longer window.
        self._states[conversation_id] = shelved(conversation, self._acts)
