"""A chunk of messages as kernels see it: what comes in, what goes out, and the conversation that is at hand."""

from typing import NamedTuple

from streamer.core.events import AGENT, BOT, CUSTOMER, SYSTEM
from streamer.core.kernels.jit import Array, layout, record
from streamer.core.state import MAX_WAITING, REMEMBERED_IDS

ROLES = (None, CUSTOMER, AGENT, BOT, SYSTEM)
ROLE_CODES = {role: code for code, role in enumerate(ROLES)}
SYSTEM_CODE = ROLE_CODES[SYSTEM]

MAX_ITEMS = MAX_WAITING + 1  # Before the oldest gives way.

# In place of an act's code.
TO_DECIDE, SYSTEM_NOTICE, REDELIVERED = -1, -2, -3

# Who says what a message responds to.
BY_MODEL, BY_PLATFORM, TO_ITSELF = range(3)

# A message's *words* lie together: its speaker's name (nothing if that is its role) and its clipped text as UTF-8, then
# its id as MessagePack. Those of an arrival are followed by its whole text, if that was clipped.
ARRIVAL, PACKED_ARRIVAL = layout(
    speaker="q",  # A hash, which holds within one process.
    time="d",  # 0 if it has none.
    id_hash="Q",
    delivery="Q",  # A hash of the id and the text.
    reply_hash="Q",
    conversation="i",  # Its number in the chunk.
    text_length="i",  # In code points, as it came.
    unclipped_bytes="i",
    name_bytes="H",
    text_bytes="H",
    id_bytes="H",
    role="b",
    link="b",
    closes="?",
)

# A `state.Message`.
MESSAGE, PACKED_MESSAGE = layout(
    position="q",
    parent="q",
    thread="q",
    speaker="q",
    time="d",
    confidence="d",  # That it waits, if it does.
    ticket="q",  # By which the model finds it in its cache, or 0.
    words="q",
    act="i",
    name_bytes="H",
    text_bytes="H",
    id_bytes="H",
    role="b",
    waiting="?",
)

# A `state.Conversation`. The speaker, name and role are those of the latest turn.
CONVERSATION, PACKED_CONVERSATION = layout(
    length="q", turn="q", speaker="q", name="q", messages="i", name_bytes="H", role="b", deliveries="b", addresses="b"
)

# A `decisions.Decision`. The last three count its entries in the arrays of settled items, confidences and segments.
DECISION, _ = layout(
    act_confidence="d", parent_confidence="d", parent="q", act="i", waits="?", settled="b", items="b", pieces="i"
)

# An `annotation.Annotation`. Its answers and then its open items are a stretch of `Columns.listed`.
# Of a redelivery there is only the position that it first had, or -1.
OUTCOME, PACKED_OUTCOME = layout(
    position="q",
    turn="q",
    thread="q",
    parent="q",
    act_confidence="d",
    parent_confidence="d",
    waiting_since="d",
    parent_id="q",  # Where it lies in `Columns.given`.
    act="i",
    parent_id_bytes="i",
    answers="i",
    open="i",
    end="i",
    first_piece="i",
    pieces="i",
    text_length="i",
)

# `row` is the arrival at hand. The others count what has been used of the columns of their names.
PROGRESS = record(row="i8", ends="i8", given="i8", saved="i8", listed="i8", pieces="i8")

# In a row of `Columns.queue`: the next arrival of the same conversation or -1, and where this one's words start.
FOLLOWING, WORDS = range(2)

# In a row of `Desk.addresses`.
ID_HASH, POSITION, THREAD = range(3)
ADDRESS_SHAPE, DELIVERY_SHAPE = (REMEMBERED_IDS, 3), (REMEMBERED_IDS, 1)


class Columns(NamedTuple):
    """`given` holds each conversation's state and then each arrival's words. `saved` gets the states that result."""

    given: Array
    arrivals: Array
    outcomes: Array
    listed: Array
    confidences: Array  # Beside the open items in `listed`.
    pieces: Array  # The start, end and act of each segment.
    saved: Array
    ends: Array  # Of each state in `saved`. Until it is there, its conversation's first arrival.
    queue: Array
    progress: Array


class Desk(NamedTuple):
    """The conversation at hand. Message 0 is the one being decided, and the remembered ones follow, newest first."""

    conversation: Array
    messages: Array
    deliveries: Array
    addresses: Array
    window: int
