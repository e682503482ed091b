"""A conversation's state as MessagePack, and the checks that it must pass on its way back from outside."""

import msgspec

from streamer.core.errors import InvalidState
from streamer.core.events import AGENT, BOT, CUSTOMER, MAX_ID_CHARS
from streamer.core.state import CLIP_CHARS, MAX_WAITING, NO_PARENT, REMEMBERED_IDS, STATE_VERSION, Conversation
from streamer.core.times import unix_seconds

_UNSTATED_CONFIDENCE = 0.6  # For the items of a snapshot that has no `open_confidence`.
_LONGEST = 2**62  # Kernels count in 64 bits.
_LONGEST_NAME = 8 * MAX_ID_CHARS  # Composing its accents can make a name longer.


class _Versioned(msgspec.Struct):
    version: int


pack = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Conversation).decode
_decode_version = msgspec.msgpack.Decoder(_Versioned).decode


def unpack(snapshot: bytes) -> Conversation:
    """For a snapshot from `pack`, or one that has passed `check`."""
    conversation = _decode(snapshot)
    if conversation.open and not conversation.open_confidence:  # Written before there were any, when 0 was a time.
        for message in conversation.messages:
            message.time = unix_seconds(message.time)
        conversation.open_confidence = [_UNSTATED_CONFIDENCE] * len(conversation.open)
    return conversation


def check(snapshot: bytes) -> None:
    """Raises `InvalidState` unless the annotator can go on from this."""
    try:
        version = _decode_version(snapshot).version
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidState(f"this is not a conversation's state ({error}): give what `snapshot` returned") from None
    if version != STATE_VERSION:
        raise InvalidState(f"the state has format {version} and this release reads {STATE_VERSION}: upgrade streamer")
    try:
        fault = _fault(unpack(snapshot))
    except ValueError as error:
        fault = str(error)
    if fault:
        raise InvalidState(f"the state is damaged ({fault}): restore another copy, or let the conversation start again")


def _fault(conversation: Conversation) -> str | None:
    length, earlier, waiting = conversation.length, -1, []
    if not -1 <= conversation.turn < length < _LONGEST:
        return "its counts cannot be"
    if len(conversation.speaker or "") > _LONGEST_NAME:
        return "a name or an id is too long"
    for message in conversation.messages:
        if not (earlier < message.position < length and NO_PARENT <= message.parent < message.position):
            return "its messages are out of order"
        if not 0 <= message.thread <= message.position:
            return "a message is in a thread that cannot be"
        if message.role not in (None, CUSTOMER, AGENT, BOT) or not message.act or len(message.text) > CLIP_CHARS:
            return "a message has a role, an act or a length that cannot be"
        if len(message.speaker) > _LONGEST_NAME or (type(message.id) is str and len(message.id) > _LONGEST_NAME):
            return "a name or an id is too long"
        earlier = message.position
        if message.waiting:
            waiting.append(earlier)
    confidences = conversation.open_confidence
    if waiting != conversation.open or not len(waiting) == len(confidences) <= MAX_WAITING:
        return "its items are not the messages that wait"
    if not all(0 <= confidence <= 1 for confidence in confidences):
        return "a confidence is no probability"
    addresses = conversation.addresses.values()
    if max(len(addresses), len(conversation.deliveries)) > REMEMBERED_IDS:
        return "it remembers too many ids"
    if min((0, *conversation.addresses, *conversation.deliveries)) < 0:
        return "an id's hash cannot be"
    if not all(0 <= address.thread <= address.position < length for address in addresses):
        return "an id leads to no message"
    return None
