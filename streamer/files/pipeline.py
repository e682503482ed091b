"""Files through the processor."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from streamer.codecs.json import JSON_DECODER, JSON_ENCODER
from streamer.core.decisions import Model
from streamer.core.errors import REDELIVERY, StreamerError
from streamer.core.expiry import Expiry
from streamer.files.read import Chunk, Settings, read_file
from streamer.files.read.bundles import in_reading_order
from streamer.files.read.input_file import STANDARD_INPUT
from streamer.files.read.notices import NO_NOTICES, Notices
from streamer.processing.counts import Counts
from streamer.processing.label_positions import LabelPositions
from streamer.processing.outcomes import Accepted, Dropped, Outcome
from streamer.processing.processor import Begun, Processor
from streamer.processing.redaction.annotator import annotator_for

if TYPE_CHECKING:
    from streamer.processing.redaction.redactor import Redactor

_CHECK = "check --format, --map and --encoding"


class Processed(NamedTuple):
    """The annotated messages of one chunk. Their bodies are JSON."""

    chunk: Chunk
    messages: list[Accepted]


@dataclass
class FileRun:
    """One pass over some files. `report` is told of each rejection."""

    names: Sequence[str]
    settings: Settings
    counts: Counts
    report: Callable[[str], object]
    notices: Notices = NO_NOTICES
    redactor: "Redactor | None" = None

    def process(self, model: Model, expiry: Expiry | None = None) -> Iterator[Processed]:
        """The files' messages, in argument order. Raises `StreamerError` if there are none at all."""
        annotator = annotator_for(model, self.redactor)
        processor = Processor(annotator, JSON_DECODER, JSON_ENCODER, self.counts, LabelPositions(), self.redactor)
        barren: dict[str, str] = {}
        for number, name in enumerate(in_reading_order(self.names), 1):
            messages, rejected, is_empty = self._messages_seen(), self.counts.rejected, True
            chunks = read_file(name, self.settings, self.counts, self.notices, is_last=number == len(self.names))
            ahead = name != STANDARD_INPUT and (Path(name).is_file() or Path(name).is_dir())  # A pipe's reader waits.
            begun = ((chunk, _begin(chunk, processor, expiry, ahead)) for chunk in chunks)
            for chunk, work in _one_behind(begun) if ahead else begun:
                is_empty = False
                yield self._report_on(chunk, processor.finish(work))
            if self._messages_seen() == messages and self.counts.rejected == rejected:
                barren[name] = "it is empty, so check what wrote it" if is_empty else _CHECK
        if not self._messages_seen():
            names = ", ".join("standard input" if name == "-" else name for name in self.names)
            advice = barren[self.names[0]] if len(barren) == len(self.names) == 1 else _CHECK
            raise StreamerError(f"no message in {names} ({self.counts.summary('read')}): {advice}")
        for name, advice in barren.items():  # Among good files, one that is not costs the others nothing.
            self.counts.rejected += 1
            self.report(f"{name}: no message in this file: {advice}")

    def messages(self, model: Model, expiry: Expiry | None = None) -> Iterator[list[Accepted]]:
        return (processed.messages for processed in self.process(model, expiry))

    def reject(self, processed: Processed, message: Accepted, cause: object) -> None:
        """For a message that its destination cannot take."""
        self.counts.note_refused()
        self.report(f"{processed.chunk.place(message.origin)}: {cause}")

    def _report_on(self, chunk: Chunk, outcomes: list[Outcome]) -> Processed:
        accepted = [outcome for outcome in outcomes if type(outcome) is Accepted]
        for outcome in outcomes if len(accepted) < len(outcomes) else ():
            if type(outcome) is Dropped and outcome.is_rejected:
                self.report(f"{chunk.place(outcome.origin)}: {outcome.cause}")
        return Processed(chunk, accepted)

    def _messages_seen(self) -> int:
        return self.counts.accepted + self.counts.skipped[REDELIVERY]


def _begin(chunk: Chunk, processor: Processor, expiry: Expiry | None, ahead: bool) -> Begun:
    begun = processor.begin(processor.read(chunk.records), ahead)
    if expiry and chunk.is_log:
        processor.expire_after(begun, expiry, time.time())
    ends = map(begun.outcomes.__getitem__, chunk.ends)
    begun.ended = [outcome.event.conversation_id for outcome in ends if type(outcome) is Accepted]
    return begun


def _one_behind(begun: Iterator[tuple[Chunk, Begun]]) -> Iterator[tuple[Chunk, Begun]]:
    """Give each chunk once the model has gone on to the next. A file that breaks off gives all that came before."""
    held: list[tuple[Chunk, Begun]] = []
    try:
        for latest in begun:
            yield from held
            held = [latest]
    except StreamerError:
        yield from held
        raise
    yield from held
