"""The account of a run: every record is annotated, skipped for a reason, or rejected with its place and cause."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from streamer.errors import PrivateNote


@dataclass
class Tally:
    report: Callable[[str], object]
    accepted: int = 0
    rejected: int = 0
    expired: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)

    def reject(self, place: str, cause: object) -> None:
        if isinstance(cause, PrivateNote):
            self.skipped[cause.reason] += 1
        else:
            self.rejected += 1
            self.report(f"{place}: {cause}")

    def summary(self, verb: str) -> str:
        line = f"{self.accepted:,} {verb}, {self.skipped.total():,} skipped{_reasons(self.skipped)}"
        line += f", {self.rejected:,} rejected"
        if self.expired:
            line += f"; {self.expired:,} idle conversations forgotten (see --expire-after)"
        return f"{line}; unreadable fields ignored{_reasons(self.ignored)}" if self.ignored else line


def _reasons(counts: Counter[str]) -> str:
    return f" ({', '.join(f'{reason}: {count:,}' for reason, count in counts.most_common())})" if counts else ""
