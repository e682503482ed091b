"""The account of a run: every record is accepted, skipped for a reason, or rejected."""

from collections import Counter
from dataclasses import dataclass, field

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

    def summary(self, verb: str) -> str:
        line = f"{self.accepted:,} {verb}, {self.skipped.total():,} skipped{_reasons(self.skipped)}"
        line += f", {self.rejected:,} rejected"
        if self.expired:
            line += f"; {self.expired:,} idle conversations forgotten (see --expire-after)"
        return f"{line}; unreadable fields ignored{_reasons(self.ignored)}" if self.ignored else line


def _reasons(counts: Counter[str]) -> str:
    return f" ({', '.join(f'{reason}: {count:,}' for reason, count in counts.most_common())})" if counts else ""
