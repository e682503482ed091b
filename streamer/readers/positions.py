"""Labels name messages by position. When a reader sorts or skips, they must go on naming the same messages."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from streamer.events import event_from
from streamer.readers.entry import Entry

_NOWHERE = -1  # For a message that is skipped, missing or later. Training counts a link to it as unlabelled.


class Positions:
    """One serves all the files of a run, since a conversation can go on in the next."""

    def __init__(self) -> None:
        self._read: Counter[str] = Counter()
        self._passed: Counter[str] = Counter()
        self._moved: defaultdict[str, dict[int, int]] = defaultdict(dict)

    def note(self, entries: Iterable[Entry]) -> None:
        """Give each entry, in file order, the position that its labeller saw."""
        for entry in entries:
            annotation = entry.fields.pop("annotation", None)
            given = annotation.get("position") if isinstance(annotation, dict) else None
            entry.position = given if type(given) is int else self._read[entry.conversation]
            self._read[entry.conversation] += 1

    def renumber(self, entry: Entry) -> None:
        """Call this in the new order. Raises `InvalidEvent` for a message that will get no position."""
        event = event_from(entry.fields, Counter())
        moved, labels = self._moved[event.conversation_id], entry.fields.get("labels")
        for label in labels if isinstance(labels, list) else [labels]:
            for key in ("parents", "settles"):
                if isinstance(label, dict) and isinstance(label.get(key), list):
                    label[key] = [moved.get(old, _NOWHERE) if type(old) is int else old for old in label[key]]
        moved[entry.position] = self._passed[event.conversation_id]
        self._passed[event.conversation_id] += 1
