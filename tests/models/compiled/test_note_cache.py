from itertools import islice

import pytest

from streamer import Annotator
from streamer.core.annotator import EventAnnotator
from streamer.core.events import event_from
from tests.support import corpus_chats
from tests.traffic import take_turns


@pytest.mark.parametrize("megabytes", [0.001, 1, 40])
def test_the_caches_size_changes_no_answer(default_model, megabytes):
    """Far more conversations take turns than the smaller cache holds, and some of them close."""
    events = list(islice(take_turns(corpus_chats(), 5000, seed=1), 50_000))
    events[::97] = [event | {"role": "system", "closed": True} for event in events[::97]]
    by_conversation = sorted(events, key=lambda event: event["conversation_id"])
    results = Annotator(cache_memory=megabytes).annotate_batch(events)
    assert sorted(results, key=lambda event: event["conversation_id"]) == Annotator(default_model).annotate_batch(
        by_conversation
    )


@pytest.mark.parametrize(("conversations", "grows"), [(10, False), (5000, True)])
def test_it_grows_only_when_lost_notes_are_needed(default_model, conversations, grows):
    annotator = EventAnnotator(default_model)
    cache = annotator._tagger._cache
    first = len(cache.arrays()[0])
    annotator.annotate(list(map(event_from, islice(take_turns(corpus_chats(), conversations, seed=1), 50_000))))
    assert (len(cache.arrays()[0]) > first) == grows
