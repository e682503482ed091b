"""What a batch reports of itself, for the metrics and the log."""

from collections import Counter
from dataclasses import dataclass, field

from streamer.core.annotation import Annotation
from streamer.processing.counts import Counts


@dataclass
class Account:
    """What became of a batch's records."""

    read: int = 0
    rekeyed: int = 0
    counts: Counts = field(default_factory=Counts)
    rejections: list[tuple[str, str]] = field(default_factory=list)  # The place and the cause.
    leading_rejections: int | None = None  # How many came before the first record that was not rejected.
    acts: Counter[str | None] = field(default_factory=Counter)
    act_confidences: list[float] = field(default_factory=list)
    parent_confidences: list[float] = field(default_factory=list)

    def note_published(self, annotations: list[Annotation]) -> None:
        self.acts.update([one.act for one in annotations])
        self.act_confidences += [one.act_confidence for one in annotations if one.act_confidence]
        self.parent_confidences += [
            one.parent_confidence for one in annotations if one.parent_confidence and one.parent_source == "model"
        ]
