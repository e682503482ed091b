"""The two things that a page is sent: the state of the board, and the conversation that it has open."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from streamer.dashboard.board import Board
from streamer.dashboard.chat import Chat, Ending, Source
from streamer.dashboard.corrections import Corrections
from streamer.dashboard.line import Line
from streamer.dashboard.lists import (
    Census,
    Item,
    Listing,
    Selection,
    census,
    listing,
    stored_chat,
    unanswered_items,
    waiting_items,
)
from streamer.dashboard.totals import Overview
from streamer.labels import Label


class Feed(msgspec.Struct):
    """Where messages come from. `name` is the topic's or the files'."""

    kind: Literal["http", "kafka", "file", "demo"]
    name: str = ""


class State(msgspec.Struct):
    now: float
    feed: Feed
    notices: list[str]
    idle_seconds: float
    acts: list[str]
    held: dict[Source, int]
    corrected: int
    census: Census
    overview: Overview
    listing: Listing


class Transcript(msgspec.Struct):
    """A conversation. Corrections quote its `edition`, so that none lands on a later chat with the same id."""

    id: str
    edition: str
    stored: bool
    customer: str | None
    agents: list[str]
    ending: Ending | None
    waiting: list[Item]
    unanswered: list[Item]
    confirmed: bool
    labels: dict[int, Label]
    first_held: int
    lines: list[Line]


@dataclass
class Dashboard:
    board: Board
    corrections: Corrections
    feed: Feed
    stopping: bool = False

    def state(self, source: Source, selection: Selection, now: float) -> State:
        board, desk = self.board, self.board.desks[source]
        return State(
            now=now,
            feed=self.feed,
            notices=board.notices,
            idle_seconds=board.idle_seconds,
            acts=board.acts,
            held={name: len(chats) for name, chats in board.desks.items()},
            corrected=len(self.corrections),
            census=census(desk),
            overview=desk.totals.overview(now),
            listing=listing(desk, self.corrections, selection),
        )

    def find(self, source: Source, conversation_id: str, sheet: int | None) -> tuple[Chat, int | None] | None:
        """The chat on the board, or the copy in a sheet, with that sheet's number: the one named, or the latest."""
        if sheet is None:
            if chat := self.board.desks[source].get(conversation_id):
                return chat, None
            sheet = self.corrections.latest(conversation_id)
        if sheet is None or (stored := self.corrections.get(sheet)) is None:
            return None
        chat = stored_chat(stored)
        chat.edition = f"sheet-{sheet}"
        return chat, sheet

    def transcript(self, chat: Chat, number: int | None, after: int = -1) -> Transcript:
        """With only the messages past the position `after`."""
        sheet = (number and self.corrections.get(number)) or self.corrections.about(chat.id, chat.lines)[1]
        return Transcript(
            id=chat.id,
            edition=chat.edition,
            stored=number is not None,
            customer=chat.customer,
            agents=chat.agents,
            ending=chat.ending,
            waiting=waiting_items(chat),
            unanswered=unanswered_items(chat),
            confirmed=self.corrections.is_confirmed(chat),
            labels={line.position: sheet.labels[line.position] for line in chat.lines if line.position in sheet.labels},
            first_held=chat.lines[0].position,
            lines=[line for line in chat.lines if line.position > after],
        )
