"""Some events on their way through a model: from objects to the columns that kernels read, and back to annotations."""

from collections.abc import Iterable, Sequence
from typing import final

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from streamer.core.accents import as_given, composed
from streamer.core.acts import ActCodes
from streamer.core.annotation import Annotation, Segment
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


@final
class Redelivery(msgspec.Struct, gc=False):
    """An event that was annotated before, and the position that it had then, if that is still known."""

    position: int | None


class Chunk:
    """`lay_out` gives it its conversations' states. Once a model has been through its `columns`, it has the results."""

    given: bytes
    columns: Columns

    def __init__(self, events: Sequence[Event], acts: ActCodes) -> None:
        self.acts, self._events = acts, events
        self._composed: dict[int, str] = {}  # The texts that a model reads in another form than they came in.
        numbers: dict[str, int] = {}
        records: list[bytes] = []
        words: list[bytes] = []
        pack = PACKED_ARRIVAL.pack
        for event in events:
            speaker, role, text = event.speaker, event.role, composed(event.text)
            name_bytes = id_bytes = unclipped_bytes = id_hash = delivery = reply_hash = 0
            link = BY_MODEL
            if text is not event.text and text != event.text:
                self._composed[len(records)] = text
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
                reply_hash = xxh3_64_intdigest(str(event.reply_to).encode())
            records.append(
                pack(
                    hash(speaker), event.timestamp or 0.0, id_hash, delivery, reply_hash,
                    numbers.setdefault(event.conversation_id, len(numbers)), unclipped_bytes, name_bytes, len(clipped),
                    id_bytes, ROLE_CODES[role], link, event.closed,
                )
            )  # fmt: skip
        self.conversation_ids = numbers.keys()
        self._arrivals, self._words = np.frombuffer(b"".join(records), ARRIVAL), b"".join(words)

    def lay_out(self, states: Iterable[bytes]) -> None:
        """The states are those of `conversation_ids`, in order."""
        self.given = b"".join((*states, self._words))
        rows, word_bytes = len(self._events), len(self._words)
        self.columns = Columns(
            np.frombuffer(self.given, np.uint8),
            self._arrivals,
            np.zeros(rows, OUTCOME),
            np.empty(rows * MAX_ITEMS, np.int64),
            np.zeros(rows * MAX_ITEMS),
            np.empty((word_bytes, 3), np.int32),
            np.empty(len(self.given) + word_bytes + rows * MESSAGE_ADDS_BYTES, np.uint8),  # A turn keeps its name too.
            np.empty(len(self.conversation_ids), np.int64),
            np.empty((rows, 2), np.int64),
            np.zeros(1, PROGRESS),
        )

    def states(self) -> dict[str, bytes]:
        ends = self.columns.ends.tolist()
        saved = self.columns.saved[: ends[-1]].tobytes()
        return {
            name: saved[start:end] for name, start, end in zip(self.conversation_ids, (0, *ends), ends, strict=False)
        }

    def results(self, model: str) -> list[Annotation | Redelivery]:
        columns, acts, given = self.columns, self.acts.names, self.given
        *_, listed_count, piece_count = columns.progress.item()
        listed, confidences = columns.listed[:listed_count].tolist(), columns.confidences[:listed_count].tolist()
        segments = [Segment(start, end, acts[act]) for start, end, act in columns.pieces[:piece_count].tolist()]
        results: list[Annotation | Redelivery] = []
        for event, (
            position, turn, thread, parent, act_confidence, parent_confidence, waiting_since, parent_id,
            act, parent_id_bytes, answers, items, end, piece, pieces,
        ) in zip(self._events, PACKED_OUTCOME.iter_unpack(columns.outcomes.tobytes()), strict=True):  # fmt: skip
            if act == REDELIVERED:
                results.append(Redelivery(None if position < 0 else position))
                continue
            if act < 0:
                act = act_confidence = parent_confidence = None
                own = []
            else:
                act = acts[act]
                own = segments[piece : piece + pieces] if pieces else [Segment(0, len(event.text), act)]
            annotation = Annotation(
                position, turn, thread, act, act_confidence, None if parent < 0 else parent,
                decode_id(given[parent_id : parent_id + parent_id_bytes]) if parent_id_bytes else None,
                parent_confidence, "model", model, own, listed[answers:items], listed[items:end],
                confidences[items:end], waiting_since or None,
            )  # fmt: skip
            if event.reply_to is not None and act:
                annotation.parent_source, annotation.parent_confidence = "platform", 1.0
                annotation.parent_id = None if replies_to_itself(event) else event.reply_to
            if pieces and (read := self._composed.get(len(results))):
                annotation.segments = as_given(own, read, event.text)
            results.append(annotation)
        return results
