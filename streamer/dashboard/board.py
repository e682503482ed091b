"""The conversations on show, within a ceiling on memory. No I/O and no clock: callers say what time it is."""

from collections.abc import Callable, Iterable

from streamer.acts import ACTS
from streamer.annotation import Annotation
from streamer.dashboard.chat import Chat, Ending, Source
from streamer.dashboard.desk import Desk
from streamer.dashboard.line import Line, line_from
from streamer.events import AGENT, BOT, SYSTEM, Event


class Board:
    """Past `max_bytes`, ended and replayed chats are let go, oldest first, and counted.

    Live ones follow only with `live_is_durable`, when Kafka has them. Otherwise the board is `full` until some end.
    """

    def __init__(self, idle_seconds: float, max_bytes: int, live_is_durable: bool = False) -> None:
        self.idle_seconds = idle_seconds
        self.max_bytes = max_bytes
        self.live, self.replayed = Desk("live"), Desk("replayed")
        self.desks: dict[Source, Desk] = {"live": self.live, "replayed": self.replayed}
        self.size = 0
        self.notices: list[str] = []  # Trouble with the feed, for every page to show.
        self.on_let_go: Callable[[Chat], object] = lambda _: None
        self._acts: dict[str, None] = {}
        self._expendable = [self.replayed.ended, self.replayed.active, self.live.ended]
        if live_is_durable:
            self._expendable.append(self.live.active)

    @property
    def full(self) -> bool:
        return self.size > self.max_bytes

    @property
    def acts(self) -> list[str]:
        """The acts that a person may choose: the twelve, unless the model has its own."""
        return list(ACTS if self._acts.keys() <= set(ACTS) else self._acts)

    def offer_acts(self, acts: Iterable[str]) -> None:
        self._acts |= dict.fromkeys(acts)

    def add(self, source: Source, event: Event, annotation: Annotation, now: float) -> None:
        """Show a message that arrived at `now`."""
        desk = self.desks[source]
        chat = desk.get(event.conversation_id)
        if chat and annotation.position <= chat.lines[-1].position:
            if annotation.position:
                return  # Seen already.
            self._remove(chat)  # The annotator has started this id afresh.
            chat = None
        if chat is None:
            chat = desk.active[event.conversation_id] = Chat(event.conversation_id, source)
            self.size += chat.size
        time = now if event.timestamp is None else event.timestamp
        line = line_from(event, annotation, min(time, now) if source == "live" else time)
        # A notice keeps no chat alive, and an agent's last word does not reopen a closed one.
        is_activity = event.role != SYSTEM and not (chat.ending == "closed" and event.role in (AGENT, BOT))
        if chat.ending and (is_activity or (event.closed and chat.ending != "closed")):
            self._resume(chat)
        if not chat.ending and (is_activity or not chat.lines):
            chat.active_at, chat.lag = now, 0 if source == "live" else now - line.time
            desk.active.move_to_end(chat.id)
        self._append(chat, line, now)
        if event.closed:
            self.end(chat, "closed", now)
        elif not chat.ending:
            chat.wait_for(annotation.open)
        desk.note_change(chat)

    def end(self, chat: Chat, ending: Ending, now: float) -> None:
        if not chat.ending:
            desk = self.desks[chat.source]
            chat.end(ending, now)
            desk.ended[chat.id] = desk.active.pop(chat.id)
            desk.totals.count_ending(len(chat.waiting), now)
            desk.note_change(chat)

    def undo_dismissal(self, chat: Chat, now: float) -> None:
        if chat.ending == "dismissed":
            self._resume(chat)
            chat.active_at = now
            self.desks[chat.source].note_change(chat)

    def sweep(self, now: float) -> None:
        for desk in self.desks.values():
            for chat in [chat for chat in desk.active.values() if now - chat.active_at >= self.idle_seconds]:
                self.end(chat, "idle", chat.active_at + self.idle_seconds)
            desk.totals.age(now)
        self.make_room()

    def make_room(self) -> None:
        """After each batch of `add`s."""
        while self.full and (chats := next((chats for chats in self._expendable if chats), None)):
            chat = next(iter(chats.values()))
            self._remove(chat)
            self.desks[chat.source].let_go += 1
            self.on_let_go(chat)

    def _append(self, chat: Chat, line: Line, now: float) -> None:
        desk, size, agents = self.desks[chat.source], chat.size, chat.agents
        chat.append(line)
        self.size += chat.size - size
        if chat.agents != agents:
            desk.swap_agents(agents, chat.agents)
        if line.act:
            self._acts[line.act] = None
            desk.totals.count_message(line, now)
        for position in line.answers:
            desk.totals.count_answer(chat.seconds_to_answer(position, line), now)

    def _resume(self, chat: Chat) -> None:
        desk = self.desks[chat.source]
        if chat.ending != "closed":
            desk.totals.count_ending(len(chat.waiting), chat.ended_at, sign=-1)
        chat.resume()
        desk.active[chat.id] = desk.ended.pop(chat.id)

    def _remove(self, chat: Chat) -> None:
        self.desks[chat.source].remove(chat)
        self.size -= chat.size
