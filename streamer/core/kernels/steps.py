"""The steps that a model takes through a chunk: `while advance(...)`, it decides on message 0 and calls `take_in`.

They go conversation by conversation, so that each state is laid out once.
"""

from streamer.core.kernels.columns import (
    BY_MODEL,
    BY_PLATFORM,
    FOLLOWING,
    REDELIVERED,
    SYSTEM_CODE,
    SYSTEM_NOTICE,
    TO_DECIDE,
    WORDS,
    Columns,
    Desk,
)
from streamer.core.kernels.ids import address_of, is_redelivery, keep_address
from streamer.core.kernels.jit import Array, Record, kernel
from streamer.core.kernels.shelf import load, save
from streamer.core.state import NO_PARENT, UNDECIDED
from streamer.core.waiting import keep_remembered

_keep_remembered = kernel(keep_remembered)


@kernel
def advance(columns: Columns, desk: Desk) -> bool:
    """Put the next message that needs a decision on the desk, if there is one."""
    while _next_row(columns, desk):
        if _admit(columns, desk):
            return True
    return False


@kernel
def take_in(columns: Columns, desk: Desk, decision: Record, settled: Array, confidences: Array) -> None:
    """Remember message 0 as decided, and write its outcome. Its segments are already next in `columns.pieces`."""
    progress, conversation, messages = columns.progress[0], desk.conversation[0], desk.messages
    arrival, outcome, message = columns.arrivals[progress.row], columns.outcomes[progress.row], messages[0]
    if message.parent == UNDECIDED:
        message.parent = decision.parent
        for earlier in messages[1 : 1 + conversation.messages]:
            if earlier.position == message.parent:
                message.thread, outcome.parent_id_bytes = earlier.thread, earlier.id_bytes
                outcome.parent_id = earlier.words + earlier.name_bytes + earlier.text_bytes
    if arrival.id_bytes:
        keep_address(desk, arrival.id_hash, message)
    message.act, message.waiting = decision.act, decision.waits
    outcome.act, outcome.parent, outcome.thread = message.act, message.parent, message.thread
    outcome.act_confidence, outcome.parent_confidence = decision.act_confidence, decision.parent_confidence
    outcome.first_piece, outcome.pieces = progress.pieces, decision.pieces
    outcome.text_length = arrival.text_length
    progress.pieces += decision.pieces

    items = 0
    for at in range(conversation.messages, -1, -1):
        item = messages[at]
        if item.waiting and item.position in settled[: decision.settled]:
            item.waiting, columns.listed[progress.listed] = False, item.position
            progress.listed += 1
        elif item.waiting:
            item.confidence, items = confidences[items], items + 1
    conversation.messages = remember(messages, conversation.messages, desk.window)
    _list_items(columns, desk)


@kernel
def remember(newest_first: Array, earlier: int, window: int) -> int:
    """Move entry 0 into the past, let go of those that need not be remembered, and return how many remain."""
    kept = _keep_remembered(newest_first, earlier + 1, window)
    for at in range(kept, 0, -1):
        newest_first[at] = newest_first[at - 1]
    return kept


@kernel
def _next_row(columns: Columns, desk: Desk) -> bool:
    progress = columns.progress[0]
    if progress.ends:
        progress.row = columns.queue[progress.row, FOLLOWING]
        if progress.row >= 0:
            return True
        progress.saved = columns.ends[progress.ends - 1] = save(desk, columns.given, columns.saved, progress.saved)
    else:
        _queue_up(columns)
    if progress.ends == len(columns.ends):
        return False
    progress.given = load(desk, columns.given, progress.given)
    progress.row = columns.ends[progress.ends]
    progress.ends += 1
    return True


@kernel
def _queue_up(columns: Columns) -> None:
    for number in range(len(columns.ends)):
        columns.ends[number] = -1
    words = len(columns.given)
    for row in range(len(columns.arrivals) - 1, -1, -1):
        arrival = columns.arrivals[row]
        words -= arrival.name_bytes + arrival.text_bytes + arrival.id_bytes + arrival.unclipped_bytes
        columns.queue[row, FOLLOWING], columns.queue[row, WORDS] = columns.ends[arrival.conversation], words
        columns.ends[arrival.conversation] = row


@kernel
def _admit(columns: Columns, desk: Desk) -> bool:
    """Give the arrival all that needs no model: its position, its turn and the platform's link. Is more needed?"""
    progress, conversation, message = columns.progress[0], desk.conversation[0], desk.messages[0]
    arrival, outcome = columns.arrivals[progress.row], columns.outcomes[progress.row]
    if arrival.id_bytes and is_redelivery(desk, arrival):
        outcome.act, outcome.position = REDELIVERED, address_of(desk, arrival.id_hash)[0]
        return False
    position, words = conversation.length, columns.queue[progress.row, WORDS]
    conversation.length += 1
    if conversation.turn < 0 or arrival.speaker != conversation.speaker:
        conversation.turn += 1
        conversation.speaker, conversation.role = arrival.speaker, arrival.role
        conversation.name, conversation.name_bytes = words, arrival.name_bytes
    outcome.position, outcome.turn, outcome.answers = position, conversation.turn, progress.listed
    if arrival.role == SYSTEM_CODE:
        outcome.act, outcome.thread, outcome.parent = SYSTEM_NOTICE, position, NO_PARENT
        if arrival.closes:  # Nothing waits, and the text is let go. Counts and ids stay, for late arrivals.
            conversation.messages = 0
        _list_items(columns, desk)
        return False
    parent, thread = address_of(desk, arrival.reply_hash) if arrival.link == BY_PLATFORM else (NO_PARENT, NO_PARENT)
    message.position, message.parent = position, UNDECIDED if arrival.link == BY_MODEL else parent
    message.thread = position if parent == NO_PARENT else thread
    message.speaker, message.role, message.time = arrival.speaker, arrival.role, arrival.time
    message.words, message.name_bytes = words, arrival.name_bytes
    message.text_bytes, message.id_bytes = arrival.text_bytes, arrival.id_bytes
    message.act, message.waiting, message.confidence, message.ticket = TO_DECIDE, False, 0, 0
    return True


@kernel
def _list_items(columns: Columns, desk: Desk) -> None:
    progress = columns.progress[0]
    outcome = columns.outcomes[progress.row]
    outcome.open = progress.listed
    for at in range(desk.conversation[0].messages, 0, -1):
        item = desk.messages[at]
        if item.waiting:
            if progress.listed == outcome.open:
                outcome.waiting_since = item.time
            columns.listed[progress.listed], columns.confidences[progress.listed] = item.position, item.confidence
            progress.listed += 1
    outcome.end = progress.listed
