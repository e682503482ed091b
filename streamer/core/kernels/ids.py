"""What a conversation's latest message ids say: which messages are redeliveries, and where a `reply_to` leads."""

from streamer.core.kernels.columns import ID_HASH, POSITION, THREAD, Desk
from streamer.core.kernels.jit import Array, Record, kernel, signed
from streamer.core.state import NO_PARENT


@kernel
def address_of(desk: Desk, id_hash: int) -> tuple[int, int]:
    """The position and thread of the message with this id. Both are NO_PARENT if it is not known."""
    at = _find(desk.addresses, desk.conversation[0].addresses, id_hash)
    if at < 0:
        return NO_PARENT, NO_PARENT
    return signed(desk.addresses[at, POSITION]), signed(desk.addresses[at, THREAD])


@kernel
def is_redelivery(desk: Desk, arrival: Record) -> bool:
    """Whether it has the id and the text of one of the REMEMBERED_IDS messages with ids that were seen last.

    A copy is remembered afresh, so that what every webhook repeats stays known.
    """
    conversation = desk.conversation[0]
    at = _find(desk.deliveries, conversation.deliveries, arrival.delivery)
    conversation.deliveries = _keep_latest(desk.deliveries, conversation.deliveries, at, arrival.delivery)
    return at >= 0


@kernel
def keep_address(desk: Desk, id_hash: int, message: Record) -> None:
    conversation = desk.conversation[0]
    at = _find(desk.addresses, conversation.addresses, id_hash)
    count = conversation.addresses = _keep_latest(desk.addresses, conversation.addresses, at, id_hash)
    desk.addresses[count - 1, POSITION], desk.addresses[count - 1, THREAD] = message.position, message.thread


@kernel
def _find(entries: Array, count: int, key: int) -> int:
    for at in range(count):
        if entries[at, ID_HASH] == key:
            return at
    return -1


@kernel
def _keep_latest(entries: Array, count: int, found: int, key: int) -> int:
    """Make the last entry this key's, in place of its earlier one or, if need be, the oldest. Returns their number."""
    if found < 0 and count < len(entries):
        count += 1
    else:
        for at in range(max(found, 0), count - 1):
            for column in range(entries.shape[1]):
                entries[at, column] = entries[at + 1, column]
    entries[count - 1, ID_HASH] = key
    return count
