"""Between its messages, a conversation is one string of bytes, which never leaves the process.

It holds a CONVERSATION, its MESSAGEs newest first, its deliveries, its addresses, and last all their words.
"""

import struct
from collections.abc import Sequence

import msgspec

from streamer.core.acts import ActCodes
from streamer.core.kernels.columns import (
    PACKED_CONVERSATION,
    PACKED_MESSAGE,
    ROLE_CODES,
    ROLES,
    Desk,
)
from streamer.core.kernels.jit import Array, copy_from, copy_to, kernel
from streamer.core.state import STATE_VERSION, Address, Conversation, Message

_PACKED_ADDRESS, _DELIVERY_BYTES = struct.Struct("3Q"), 8
_CONVERSATION_BYTES, _MESSAGE_BYTES, _ADDRESS_BYTES = (
    PACKED_CONVERSATION.size,
    PACKED_MESSAGE.size,
    _PACKED_ADDRESS.size,
)
MESSAGE_ADDS_BYTES = _MESSAGE_BYTES + _DELIVERY_BYTES + _ADDRESS_BYTES  # At most, beside its words.

encode_id, decode_id = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder().decode


@kernel
def load(desk: Desk, given: Array, start: int) -> int:
    """Lay out the conversation that starts here, and return where it ends. Its words stay where they are."""
    at = copy_from(given, start, desk.conversation)
    conversation = desk.conversation[0]
    messages = desk.messages[1 : 1 + conversation.messages]
    at = copy_from(given, at, messages)
    at = copy_from(given, at, desk.deliveries[: conversation.deliveries])
    copy_from(given, at, desk.addresses[: conversation.addresses])
    for message in messages:
        message.words += start
    conversation.name += start
    return conversation.name + conversation.name_bytes  # type: ignore[no-any-return]


@kernel
def save(desk: Desk, given: Array, saved: Array, start: int) -> int:
    """Write the conversation from `start` on, and return where it ends."""
    conversation = desk.conversation[0]
    messages = desk.messages[1 : 1 + conversation.messages]
    at = copy_to(saved, start + _CONVERSATION_BYTES + messages.nbytes, desk.deliveries[: conversation.deliveries])
    at = copy_to(saved, at, desk.addresses[: conversation.addresses])
    for message in messages:
        words = given[message.words : message.words + message.name_bytes + message.text_bytes + message.id_bytes]
        message.words, at = at - start, copy_to(saved, at, words)
    name = given[conversation.name : conversation.name + conversation.name_bytes]
    conversation.name, at = at - start, copy_to(saved, at, name)
    copy_to(saved, copy_to(saved, start, desk.conversation), messages)
    return at


def shelved(conversation: Conversation, acts: ActCodes) -> bytes:
    messages, deliveries, addresses = conversation.messages, conversation.deliveries, conversation.addresses
    ids = [struct.pack(f"{len(deliveries)}Q", *deliveries)]
    ids += [_PACKED_ADDRESS.pack(key, address.position, address.thread) for key, address in addresses.items()]
    records, words = [], list[bytes]()
    at = _CONVERSATION_BYTES + len(messages) * _MESSAGE_BYTES + sum(map(len, ids))
    confidences = dict(zip(conversation.open, conversation.open_confidence, strict=True))
    for message in reversed(messages):
        name = b"" if message.speaker == message.role else message.speaker.encode()
        text, own_id = message.text.encode(), b"" if message.id is None else encode_id(message.id)
        records.append(
            PACKED_MESSAGE.pack(
                message.position, message.parent, message.thread, hash(message.speaker), message.time or 0,
                confidences.get(message.position, 0), 0, at, acts[message.act], len(name), len(text), len(own_id),
                ROLE_CODES[message.role], message.waiting,
            )
        )  # fmt: skip
        words += name, text, own_id
        at += len(name) + len(text) + len(own_id)
    speaker = conversation.speaker or ""
    name = speaker.encode()
    head = conversation.length, conversation.turn, hash(speaker), at, len(messages), len(name), ROLE_CODES[None]
    return b"".join((PACKED_CONVERSATION.pack(*head, len(deliveries), len(addresses)), *records, *ids, *words, name))


def unshelved(state: bytes, acts: Sequence[str]) -> Conversation:
    length, turn, _, name, count, _, role, deliveries, addresses = PACKED_CONVERSATION.unpack_from(state)
    at = _CONVERSATION_BYTES + count * _MESSAGE_BYTES
    messages, items, confidences = messages_in(state[_CONVERSATION_BYTES:at], state, acts)
    conversation = Conversation(
        STATE_VERSION, length, turn, state[name:].decode() or ROLES[role] or "", messages,
        [item.position for item in items], {}, {}, confidences, items[0].time if items else None,
    )  # fmt: skip
    if deliveries or addresses:
        conversation.deliveries = dict.fromkeys(struct.unpack_from(f"{deliveries}Q", state, at))
        at += deliveries * _DELIVERY_BYTES
        numbers = struct.unpack_from(f"{3 * addresses}Q", state, at)
        conversation.addresses = dict(zip(numbers[::3], map(Address, numbers[1::3], numbers[2::3]), strict=True))
    return conversation


def messages_in(records: bytes, words: bytes, acts: Sequence[str]) -> tuple[list[Message], list[Message], list[float]]:
    """The messages oldest first, those of them that wait, and how surely they do."""
    messages, items, confidences = [], [], []
    for (
        position, parent, thread, _, time, confidence, _, at, act, name_bytes, text_bytes, id_bytes, role, waiting
    ) in reversed(list(PACKED_MESSAGE.iter_unpack(records))):  # fmt: skip
        role = ROLES[role]
        speaker = words[at : (at := at + name_bytes)].decode() if name_bytes else role or ""
        message = Message(
            position, speaker, role, words[at : (at := at + text_bytes)].decode(), time or None,
            decode_id(words[at : at + id_bytes]) if id_bytes else None, parent, thread, acts[act] if act >= 0 else "",
            waiting,
        )  # fmt: skip
        messages.append(message)
        if waiting:
            items.append(message)
            confidences.append(confidence)
    return messages, items, confidences


def length_of(state: bytes) -> int:
    return PACKED_CONVERSATION.unpack_from(state)[0]  # type: ignore[no-any-return]


NEW_CONVERSATION = shelved(Conversation(), ActCodes(()))
