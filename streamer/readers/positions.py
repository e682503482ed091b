"""Labels name messages by position. When a reader sorts or skips, they must go on naming the same messages."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from streamer.events import annotated_position, event_from
from streamer.readers.entry import Entry
from streamer.state import REMEMBERED_IDS

_NOWHERE = -1  # For a message that is skipped, missing or later. Training counts a link to it as unlabelled.


class Positions:
    """One serves all the files of a run, since a conversation can go on in the next."""

    def __init__(self) -> None:
        self._read: Counter[str] = Counter()
        self._passed: Counter[str] = Counter()
        self._moved: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._delivered: dict[tuple[str, str, int], int] = {}

    def note(self, entries: Iterable[Entry]) -> None:
        """Give each entry, in file order, the position that its labeller saw."""
        for entry in entries:
            entry.position = annotated_position(entry.fields.pop("annotation", None), self._read[entry.conversation])
            self._read[entry.conversation] += 1

    def renumber(self, entry: Entry) -> None:
        """Call this in the new order. A redelivery is marked to skip, and an invalid message raises `InvalidEvent`."""
        event = event_from(entry.fields, Counter())
        moved, labels = self._moved[event.conversation_id], entry.fields.get("labels")
        for label in labels if isinstance(labels, list) else [labels]:
            for key in ("parents", "settles"):
                if isinstance(label, dict) and isinstance(label.get(key), list):
                    label[key] = [moved.get(old, _NOWHERE) if type(old) is int else old for old in label[key]]
        position = moved[entry.position] = self._passed[event.conversation_id]
        if event.message_id is not None:
            delivery = event.conversation_id, str(event.message_id), hash(event.text)
            if (first := self._delivered.get(delivery)) is not None and position - first <= REMEMBERED_IDS:
                moved[entry.position], entry.skip = first, "redelivery"
                return
            self._delivered[delivery] = position
        self._passed[event.conversation_id] += 1
