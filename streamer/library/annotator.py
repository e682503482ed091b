"""The annotator that Python programs hold."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from streamer.codecs.python import PythonDecoder, PythonEncoder
from streamer.core import CACHE_MEGABYTES
from streamer.core.decisions import Model
from streamer.core.errors import REDELIVERY, InvalidEvent, InvalidModel, needing_extra
from streamer.core.simple_model import Decider, SimpleModel
from streamer.models import BUNDLED, model_from, model_path
from streamer.models.file import ModelFile
from streamer.processing.outcomes import Accepted, Dropped, Outcome
from streamer.processing.processor import Processor
from streamer.processing.redaction.annotator import annotator_for

if TYPE_CHECKING:
    from streamer.processing.redaction.redactor import Redactor

Table = TypeVar("Table")
OnReject = Callable[[int, InvalidEvent], object]
_ModelSource = Model | Decider | ModelFile | str


class _Sent(NamedTuple):
    """An annotator on its way to another process. A bundled model goes by name, and any other model whole."""

    source: _ModelSource
    model_name: str
    redactor: "Redactor | None"
    cache_memory: float
    snapshots: dict[str, bytes]


class Annotator:
    """Annotates each message from itself and the earlier ones of its conversation.

    >>> annotator = Annotator()
    >>> _ = annotator.annotate({"conversation_id": 1, "role": "agent", "text": "Shall I cancel it?"})
    >>> reply = annotator.annotate({"conversation_id": 1, "role": "customer", "text": "ok"})["annotation"]
    >>> reply["act"], reply["parent"]
    ('YES_ANSWER', 0)

    `model` is a model file's path, the name of a bundled one, or an object with `decide(history, message)`.
    With `redact`, personal data is replaced by placeholders, and speakers by pseudonyms.
    `cache_memory` is the most megabytes that the model keeps of live conversations, for speed.
    `skipped` counts events by reason, and `ignored` counts unreadable optional fields by name.
    Conversations are kept until `forget` is called. A call that fails changes nothing.
    It can be pickled, with its conversations, and so be sent to workers.
    """

    def __init__(
        self,
        model: Model | Decider | str | os.PathLike[str] = "default",
        *,
        redact: bool = False,
        cache_memory: float = CACHE_MEGABYTES,
    ) -> None:
        redactor = None
        if redact:
            from streamer.library.redaction_key import load_redactor  # Phone plans take a while to load.

            redactor = load_redactor()
        if isinstance(model, (str, os.PathLike)):
            self._start(str(model) if model in BUNDLED else ModelFile.read(model_path(model)), redactor, cache_memory)
        else:
            self._start(model, redactor, cache_memory)

    def _start(self, source: _ModelSource, redactor: "Redactor | None", cache_memory: float) -> None:
        self._source, self._cache_memory = source, cache_memory
        if isinstance(source, str):
            source = ModelFile.read(model_path(source))
        model = model_from(source, cache_memory) if isinstance(source, ModelFile) else source
        self.model: Model = model if hasattr(model, "tagger") else SimpleModel(model)  # type: ignore[assignment]
        self._conversations = annotator_for(self.model, redactor)
        self._processor = Processor(self._conversations, PythonDecoder(), PythonEncoder(), redactor=redactor)
        self.skipped, self.ignored = self._processor.counts.skipped, self._processor.counts.ignored
        self._lock = threading.Lock()

    def __getstate__(self) -> _Sent:
        with self._lock:
            conversations = self._conversations
            snapshots = {
                name: state for name in conversations.conversation_ids if (state := conversations.snapshot(name))
            }
        return _Sent(self._source, self.model.name, self._processor.redactor, self._cache_memory, snapshots)

    def __setstate__(self, sent: _Sent) -> None:
        self._start(sent.source, sent.redactor, sent.cache_memory)
        if self.model.name != sent.model_name:
            raise InvalidModel(
                f"{sent.model_name} was sent, and {self.model.name} is here: install one release everywhere"
            )
        for conversation_id, snapshot in sent.snapshots.items():
            self.restore(conversation_id, snapshot)

    def annotate(self, event: Mapping[str, Any]) -> dict[str, Any] | None:
        """A copy of the event with its `annotation`, or None for a redelivery or a note. Raises `InvalidEvent`."""
        (outcome,) = outcomes = self._processor.read((event,))
        if type(outcome) is Dropped and outcome.is_rejected:
            raise outcome.cause
        return self._encode(self._annotate(outcomes))[0]

    def annotate_batch(
        self, events: Iterable[Mapping[str, Any]], on_reject: OnReject | None = None
    ) -> list[dict[str, Any] | None]:
        """One result for each event, as `annotate` gives it.

        An invalid event raises `InvalidEvent` before any is annotated. With `on_reject`, that is called with
        the event's index and the error, its result is None, and the rest are annotated.
        """
        return self._encode(self._annotate(self._read(events, on_reject, "events[{}]", "batch")))

    def annotate_frame(self, frame: Table, on_reject: OnReject | None = None) -> Table:
        """A copy of a pandas, Polars or Arrow table, row for row, with the annotation's fields as columns.

        Each conversation is read in the order of its times. A row that is skipped, such as a note, gets nulls.
        Invalid rows are handled as in `annotate_batch`, and are counted from 0.
        """
        with needing_extra("parquet", "annotate_frame"):
            from streamer.library.frame_rows import FrameRows, in_time_order

        rows = FrameRows(frame)
        outcomes = self._annotate(in_time_order(self._read(rows.events(), on_reject, "row {}", "table")))
        if outcomes and all(type(outcome) is Dropped for outcome in outcomes) and self.skipped[REDELIVERY]:
            warnings.warn("no row was new to this annotator: make a new one to annotate a table again", stacklevel=2)
        return cast(Table, rows.annotated(outcomes, redacted=self._processor.redactor is not None))

    def snapshot(self, conversation_id: str) -> bytes | None:
        """A conversation's state as MessagePack, or None if it is unknown. Any model can go on from it."""
        with self._lock:
            return self._conversations.snapshot(self._public(conversation_id))

    def restore(self, conversation_id: str, snapshot: bytes) -> None:
        """Take up a conversation from its `snapshot`. Raises `InvalidState`."""
        with self._lock:
            self._conversations.restore(self._public(conversation_id), snapshot)

    def forget(self, conversation_id: str) -> None:
        """Drop a conversation. If it returns, it starts again from position 0."""
        with self._lock:
            self._conversations.forget(self._public(conversation_id))

    @property
    def live_conversations(self) -> int:
        return self._conversations.live_conversations

    def _public(self, conversation_id: str) -> str:
        redactor = self._processor.redactor
        return redactor.conversation_id(conversation_id) if redactor else conversation_id

    def _read(self, events: Iterable[Any], on_reject: OnReject | None, place: str, whole: str) -> list[Outcome]:
        outcomes = self._processor.read(events)
        for outcome in outcomes:
            if type(outcome) is Dropped and outcome.is_rejected:
                if on_reject is None:
                    raise InvalidEvent(
                        f"{place.format(outcome.origin)}: {outcome.cause}. None of the {whole} was annotated"
                    )
                on_reject(outcome.origin, outcome.cause)
        return outcomes

    def _annotate(self, outcomes: list[Outcome]) -> list[Outcome]:
        touched = {outcome.event.conversation_id for outcome in outcomes if type(outcome) is Accepted}
        with self._lock:
            undo = self._conversations.undoing(touched)
            try:
                return self._processor.annotate(outcomes)
            except BaseException:  # Such as Ctrl-C in a notebook, after which the same batch is tried again.
                undo()
                raise

    def _encode(self, outcomes: list[Outcome]) -> list[dict[str, Any] | None]:
        return [self._processor.encode(outcome) if type(outcome) is Accepted else None for outcome in outcomes]
