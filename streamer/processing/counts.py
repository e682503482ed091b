"""The account of a run: every record is accepted, skipped for a reason, or rejected."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from streamer.core.annotation import Annotation, Redelivery
from streamer.core.errors import REDELIVERY
from streamer.processing.outcomes import Dropped


@dataclass
class Counts:
    """`ignored` counts the optional fields that could not be read, by name."""

    accepted: int = 0
    rejected: int = 0
    expired: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)

    def note_dropped(self, dropped: Dropped) -> None:
        if dropped.is_rejected:
            self.rejected += 1
        else:
            self.skipped[str(dropped.cause)] += 1

    def note_results(self, results: Sequence[Annotation | Redelivery], unreadable: Sequence[Iterable[str]]) -> None:
        """For messages that were given to the model, with each one's unreadable fields."""
        if copies := list(map(type, results)).count(Redelivery):
            self.skipped[REDELIVERY] += copies
        if any(unreadable):
            for result, names in zip(results, unreadable, strict=True):
                if names and type(result) is not Redelivery:
                    self.ignored.update(names)
        self.accepted += len(results) - copies

    def note_refused(self) -> None:
        """For an accepted message that its destination cannot take."""
        self.accepted -= 1
        self.rejected += 1

    def summary(self, verb: str) -> str:
        line = f"{self.accepted:,} {verb}, {self.skipped.total():,} skipped{_reasons(self.skipped)}"
        line += f", {self.rejected:,} rejected"
        if self.expired:
            line += f"; {self.expired:,} idle conversations forgotten (see --expire-after)"
        return f"{line}; unreadable fields ignored{_reasons(self.ignored)}" if self.ignored else line


def _reasons(counts: Counter[str]) -> str:
    return f" ({', '.join(f'{reason}: {count:,}' for reason, count in counts.most_common())})" if counts else ""
