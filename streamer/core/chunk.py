"""Some events on their way through a model: from objects to the columns that kernels read, and back to annotations."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from xxhash import xxh3_64_intdigest

from streamer.core.accents import as_given, composed
from streamer.core.acts import ActCodes
from streamer.core.annotation import Annotation, Redelivery, Segment
from streamer.core.events import Event, replies_to_itself
from streamer.core.kernels.columns import (
    ARRIVAL,
    BY_MODEL,
    BY_PLATFORM,
    MAX_ITEMS,
    OUTCOME,
    PACKED_ARRIVAL,
    PACKED_OUTCOME,
    PROGRESS,
    REDELIVERED,
    ROLE_CODES,
    TO_ITSELF,
    Columns,
)
from streamer.core.kernels.shelf import MESSAGE_ADDS_BYTES, decode_id, encode_id
from streamer.core.state import CLIP_CHARS, clip


class Chunk:
    """`add` its events, and `lay_out` their conversations' states. When a model has been through, it has `results`."""

    given: bytes
    columns: Columns

    def __init__(self, acts: ActCodes) -> None:
        self.acts, self.rows = acts, 0
        self._numbers: dict[str, int] = {}
        self.conversation_ids = self._numbers.keys()
        self._arrivals: list[bytes] = []
        self._words: list[bytes] = []
        # By row, the few events that are kept: those with a `reply_to`, and those whose text is read in another form.
        self._replies: dict[int, Event] = {}
        self._decomposed: dict[int, Event] = {}

    def add(self, events: Sequence[Event]) -> None:
        records: list[bytes] = []
        words: list[bytes] = []
        numbers, pack = self._numbers, PACKED_ARRIVAL.pack
        for event in events:
            speaker, role, text = event.speaker, event.role, composed(event.text)
            name_bytes = id_bytes = unclipped_bytes = id_hash = delivery = reply_hash = 0
            link = BY_MODEL
            if text is not event.text and text != event.text:
                self._decomposed[self.rows + len(records)] = event
            if speaker != role:
                words.append(name := (speaker := composed(speaker)).encode())
                name_bytes = len(name)
            words.append(clipped := (text if len(text) <= CLIP_CHARS else clip(text)).encode())
            if event.message_id is not None:
                id_hash = xxh3_64_intdigest(str(event.message_id).encode())
                delivery = xxh3_64_intdigest(event.text.encode(), id_hash)
                words.append(own_id := encode_id(event.message_id))
                id_bytes = len(own_id)
            if len(text) > CLIP_CHARS:
                words.append(unclipped := text.encode())
                unclipped_bytes = len(unclipped)
            if event.reply_to is not None:
                link = TO_ITSELF if replies_to_itself(event) else BY_PLATFORM
                self._replies[self.rows + len(records)] = event
                reply_hash = xxh3_64_intdigest(str(event.reply_to).encode())
            records.append(
                pack(
                    hash(speaker), event.timestamp or 0.0, id_hash, delivery, reply_hash,
                    numbers.setdefault(event.conversation_id, len(numbers)), len(event.text), unclipped_bytes,
                    name_bytes, len(clipped), id_bytes, ROLE_CODES[role], link, event.closed,
                )
            )  # fmt: skip
        self._arrivals.append(b"".join(records))
        self._words.append(b"".join(words))
        self.rows += len(records)

    def lay_out(self, states: Iterable[bytes]) -> None:
        """The states are those of `conversation_ids`, in order."""
        self.given = b"".join((*states, *self._words))
        rows, word_bytes = self.rows, sum(map(len, self._words))
        self.columns = Columns(
            np.frombuffer(self.given, np.uint8),
            np.frombuffer(b"".join(self._arrivals), ARRIVAL),
            np.zeros(rows, OUTCOME),
            np.empty(rows * MAX_ITEMS, np.int64),
            np.zeros(rows * MAX_ITEMS),
            np.empty((word_bytes, 3), np.int32),
            np.empty(len(self.given) + word_bytes + rows * MESSAGE_ADDS_BYTES, np.uint8),  # A turn keeps its name too.
            np.empty(len(self.conversation_ids), np.int64),
            np.empty((rows, 2), np.int64),
            np.zeros(1, PROGRESS),
        )

    def states(self) -> Iterator[tuple[str, bytes]]:
        bounds = 0, *self.columns.ends.tolist()
        saved = self.columns.saved[: bounds[-1]].tobytes()
        return zip(self.conversation_ids, [saved[start:end] for start, end in pairwise(bounds)], strict=True)

    def results(self, model: str) -> Iterator[Annotation | Redelivery]:
        columns, acts, given = self.columns, self.acts.names, self.given
        *_, listed_count, piece_count = columns.progress.item()
        listed, confidences = columns.listed[:listed_count].tolist(), columns.confidences[:listed_count].tolist()
        segments = [Segment(start, end, acts[act]) for start, end, act in columns.pieces[:piece_count].tolist()]
        replies, decomposed = self._replies, self._decomposed
        for row, (
            position, turn, thread, parent, act_confidence, parent_confidence, waiting_since, parent_id,
            act, parent_id_bytes, answers, items, end, piece, pieces, text_length,
        ) in enumerate(PACKED_OUTCOME.iter_unpack(columns.outcomes.tobytes())):  # fmt: skip
            if act == REDELIVERED:
                yield Redelivery(None if position < 0 else position)
                continue
            if act < 0:
                act = act_confidence = parent_confidence = None
                own = []
            else:
                act = acts[act]
                own = segments[piece : piece + pieces] if pieces else [Segment(0, text_length, act)]
            if pieces and row in decomposed:
                own = as_given(own, composed(decomposed[row].text), decomposed[row].text)
            annotation = Annotation(
                position, turn, thread, act, act_confidence, None if parent < 0 else parent,
                decode_id(given[parent_id : parent_id + parent_id_bytes]) if parent_id_bytes else None,
                parent_confidence, "model", model, own, listed[answers:items], listed[items:end],
                confidences[items:end], waiting_since or None,
            )  # fmt: skip
            if replies and act and (reply := replies.get(row)):
                annotation.parent_source, annotation.parent_confidence = "platform", 1.0
                annotation.parent_id = None if replies_to_itself(reply) else reply.reply_to
            yield annotation
