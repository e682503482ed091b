"""Corrections on disk, in SQLite: each is committed before the page is told that it is saved."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from streamer.dashboard.chat import Chat
from streamer.dashboard.line import Line
from streamer.dashboard.sheet import Sheet
from streamer.errors import StreamerError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"strm")
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS sheets (
        number INTEGER PRIMARY KEY AUTOINCREMENT, conversation_id TEXT NOT NULL, sheet TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS sheets_by_conversation ON sheets (conversation_id);
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""

_decode = msgspec.json.Decoder(Sheet).decode


class CannotStore(StreamerError):
    """The corrections file cannot be opened or written."""


class Corrections:
    """Sheets, by number."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.revision = 0
        self._confirmed: dict[str, dict[int, Line]] = {}
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # It holds chat text.
            self._database = sqlite3.connect(path, timeout=2)
            self._database.execute("PRAGMA secure_delete = ON")
            self._check_format()
            for number, sheet in self.newest_first():
                self._note(number, sheet)

    def __len__(self) -> int:
        return self._value("SELECT count(*) FROM sheets")

    def close(self) -> None:
        self._database.close()

    def get(self, number: int) -> Sheet | None:
        row = self._database.execute("SELECT sheet FROM sheets WHERE number = ?", [number]).fetchone()
        return _decode(row[0]) if row else None

    def latest(self, conversation_id: str) -> int | None:
        return self._value("SELECT max(number) FROM sheets WHERE conversation_id = ?", conversation_id) or None

    def about(self, conversation_id: str, lines: Sequence[Line]) -> tuple[int | None, Sheet]:
        """The sheet about these messages, or a blank one without a number."""
        query = "SELECT number, sheet FROM sheets WHERE conversation_id = ? ORDER BY number DESC"
        for number, stored in self._database.execute(query, [conversation_id]).fetchall():
            if (sheet := _decode(stored)).is_about(lines):
                return number, sheet
        return None, Sheet(conversation_id)

    def newest_first(self) -> Iterator[tuple[int, Sheet]]:
        """One query for each, so that a slow reader keeps no lock on the file."""
        for (number,) in self._database.execute("SELECT number FROM sheets ORDER BY number DESC").fetchall():
            if sheet := self.get(number):
                yield number, sheet

    def is_confirmed(self, chat: Chat) -> bool:
        """Whether people have labelled every message so far."""
        ends = self._confirmed.get(chat.id)
        return bool(ends and any(_is_at(chat.latest, end) for end in ends.values()))

    @contextmanager
    def editing(self, conversation_id: str, lines: Sequence[Line], number: int | None = None) -> Iterator[Sheet]:
        """The sheet about these messages, stored as the block leaves it. One left without labels is deleted."""
        with self._explained(), self._database as database:
            database.execute("BEGIN IMMEDIATE")
            if number is None or (sheet := self.get(number)) is None:
                number, sheet = self.about(conversation_id, lines)
            sheet.include(lines)
            yield sheet
            if sheet.labels:
                row = number, conversation_id, msgspec.json.encode(sheet).decode()
                number = database.execute("INSERT OR REPLACE INTO sheets VALUES (?, ?, ?)", row).lastrowid
            else:
                database.execute("DELETE FROM sheets WHERE number = ?", [number])
        if number is not None:
            self._note(number, sheet)
        self.revision += 1

    def export(self) -> Iterator[bytes]:
        """JSON Lines for `streamer train`, a conversation at a time. Chats that share an id are told apart."""
        names: set[str] = set()
        for number, sheet in self.newest_first():
            name = sheet.conversation_id
            while name in names:
                name = f"{number}#{name[:1000]}"
            names.add(name)
            yield msgspec.json.Encoder().encode_lines(list(sheet.events(name)))

    def _note(self, number: int, sheet: Sheet) -> None:
        if end := sheet.confirmed_to():
            self._confirmed.setdefault(sheet.conversation_id, {})[number] = end
        else:
            self._confirmed.get(sheet.conversation_id, {}).pop(number, None)

    def _check_format(self) -> None:
        if not self._value("SELECT count(*) FROM sqlite_master"):
            self._database.executescript(_SCHEMA)
        if self._value("PRAGMA application_id") != _APPLICATION_ID:
            raise CannotStore(f"{self.path} is some other program's database: give --corrections another file")
        if (version := self._value("PRAGMA user_version")) != FORMAT_VERSION:
            raise CannotStore(
                f"{self.path} has format {version} and this release reads {FORMAT_VERSION}: upgrade streamer"
            )

    def _value(self, query: str, *arguments: str) -> int:
        return int(self._database.execute(query, arguments).fetchone()[0] or 0)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise CannotStore(
                f"cannot keep corrections in {self.path} ({cause}): mend that, or give --corrections another file"
            ) from None


def _is_at(line: Line, other: Line) -> bool:
    return line.position == other.position and line.is_same_message(other)
