"""What people do to the queue. It is stored, and done again when a restart reads the same messages back."""

from typing import Literal, NamedTuple

import msgspec
from xxhash import xxh3_128_hexdigest

from streamer.dashboard.chat import Chat
from streamer.dashboard.database import Database

MAX_MARKS = 50_000

Action = Literal["dismiss", "put back", "answered", "not answered"]


class Mark(NamedTuple):
    """`position` is the question's, for the last two actions."""

    action: Action
    time: float
    position: int | None = None


def moment_of(chat: Chat) -> str:
    """Names a chat as of its latest message, and holds none of its text.

    Ids are used again, so a live message without a timestamp goes by its arrival, which Kafka remembers.
    """
    line = chat.lines[-1]
    time = line.time if line.timestamp is None and chat.source == "live" else line.timestamp
    return xxh3_128_hexdigest(msgspec.json.encode([chat.source, chat.conversation_id, line.position, line.text, time]))


def store_mark(database: Database, chat: Chat, mark: Mark) -> None:
    with database.transaction() as connection:
        number = connection.execute("INSERT INTO marks VALUES (NULL, ?, ?, ?, ?)", (moment_of(chat), *mark)).lastrowid
        connection.execute("DELETE FROM marks WHERE number <= ? - ?", [number, MAX_MARKS])


def stored_marks(database: Database) -> dict[str, list[Mark]]:
    """By moment, in the order that they were made."""
    marks: dict[str, list[Mark]] = {}
    with database.explained():
        for moment, *mark in database.rows("SELECT moment, action, time, position FROM marks ORDER BY number"):
            marks.setdefault(moment, []).append(Mark(*mark))
    return marks
