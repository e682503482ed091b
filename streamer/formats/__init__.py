"""Other people's records to records in our event form. Nothing here reads chats from anywhere.

>>> from collections import Counter
>>> skipped = Counter()
>>> vendor("rasa").convert(b'{"sender_id": "c1", "event": "user", "text": "Hi", "message_id": "m1"}', skipped)
[b'{"conversation_id":"c1","message_id":"m1","role":"customer","text":"Hi"}']
>>> vendor("rasa").convert(b'{"sender_id": "c1", "event": "slot"}', skipped), skipped
([], Counter({'event': 1}))
"""

import re

from streamer.formats.mapping import Mapping
from streamer.formats.recognise import vendor
from streamer.formats.spec import Spec, load_spec

__all__ = ["Mapping", "Spec", "for_rejects", "load_spec", "vendor"]

# The keys that mark a private note, in JSON or MessagePack.
_NOTE_KEYS = re.compile(rb'["\xa6-\xab](?:(?:is_)?(?:private|internal)|public|part_type)(?! )')


def for_rejects(record: bytes, mapping: Mapping | None) -> bytes | None:
    """A rejected record, if it may be published beside its place and cause; None if it could hold a private note.

    That covers a vendor's record sent where ours were expected. What `Mapping.convert` returns is always safe.
    """
    return None if mapping or _NOTE_KEYS.search(record) else record
