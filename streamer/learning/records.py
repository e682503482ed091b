"""Labelled chats from records in memory, by the same path as those in files."""

from collections import Counter
from collections.abc import Iterable

from streamer.codecs.python import PythonDecoder, PythonEncoder
from streamer.core.annotator import EventAnnotator
from streamer.core.events import Fields
from streamer.core.simple_model import POSITIONS_ONLY
from streamer.learning.labels import LabelledChat, collect_chats
from streamer.processing.label_positions import LabelPositions
from streamer.processing.outcomes import Accepted, Dropped
from streamer.processing.processor import Processor


def chats_from(records: Iterable[Fields]) -> list[LabelledChat]:
    """The chats in records that are known to be valid."""
    annotator = EventAnnotator(POSITIONS_ONLY)
    processor = Processor(annotator, PythonDecoder(), PythonEncoder(), label_positions=LabelPositions())
    outcomes = processor.annotate(processor.read(records))
    for outcome in outcomes:
        if isinstance(outcome, Dropped) and outcome.is_rejected:
            raise outcome.cause
    return collect_chats((outcome for outcome in outcomes if isinstance(outcome, Accepted)), Counter())
