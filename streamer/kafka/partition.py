"""One input partition's share of the work, for as long as it is assigned."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from confluent_kafka import TopicPartition

from streamer.core.errors import StreamerError
from streamer.core.expiry import Expiry
from streamer.kafka.cluster import Cluster, Topic
from streamer.kafka.stored import STORED_VERSION, Bookmark, Checkpoint
from streamer.kafka.topics import Topics

log = logging.getLogger(__name__)

# The metadata on our commits. It tells state that was lost from offsets that an operator set for a new group.
_OURS = "streamer"


@dataclass(eq=False, slots=True)
class Partition:
    """`expiry` lists the conversations whose home this is. `rekey` is None if it is home to none."""

    number: int
    expiry: Expiry
    input: Bookmark
    rekey: Bookmark | None
    unsaved: bool = False

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(STORED_VERSION, self.input, self.rekey, self.expiry.now)

    def offsets(self, topics: Topics) -> list[TopicPartition]:
        sources = ((topics.input, self.input), (topics.rekey, self.rekey))
        return [TopicPartition(topic.name, self.number, mark.offset, _OURS) for topic, mark in sources if mark]


class Resumption:
    """Decides where a partition goes on from, and stops if its state and its input disagree.

    They also seem to when another worker has taken the partition over meanwhile. `check_ownership` raises in that case.
    """

    def __init__(
        self, cluster: Cluster, topics: Topics, accept_gap: bool, check_ownership: Callable[[int], None]
    ) -> None:
        self._cluster, self._topics, self._accept_gap = cluster, topics, accept_gap
        self._check_ownership = check_ownership

    def resume(self, committed: TopicPartition, checkpoint: Checkpoint | None, expiry: Expiry) -> Partition:
        topics, number = self._topics, committed.partition
        place = f"{topics.input.name}/{number}"
        mark = checkpoint.input if checkpoint else None
        gaps = []
        if committed.offset >= 0:
            if not checkpoint and committed.metadata == _OURS:
                gaps.append(
                    f"the group has read {place} up to offset {committed.offset}, but {topics.state.name} has no state"
                    " for it: the topic was deleted, or the group belongs to a pipeline with another --output"
                )
            elif mark and mark.offset != committed.offset:
                gaps.append(
                    f"the group's offset for {place} was moved from {mark.offset} to {committed.offset},"
                    " which its conversations' state does not match (to annotate again, use a new --group)"
                )
            mark = Bookmark(mark.topic_id if mark else topics.input.id, committed.offset)
        partition = Partition(number, expiry, self._within(topics.input, number, mark, gaps), None)
        if number < topics.homes:
            partition.rekey = self._within(topics.rekey, number, checkpoint.rekey if checkpoint else None, gaps)
        if gaps and not self._accept_gap:
            self._check_ownership(number)
            raise StreamerError(f"{gaps[0]}; to go on regardless, run once with --accept-gap")
        for gap in gaps:
            log.warning("accepted a gap", extra={"gap": gap})
        partition.unsaved = bool(gaps)
        return partition

    def _within(self, topic: Topic, number: int, mark: Bookmark | None, gaps: list[str]) -> Bookmark:
        place, first = f"{topic.name}/{number}", self._cluster.first_offsets(topic.name, [number])[number]
        if mark is None:
            pass
        elif mark.topic_id != topic.id:
            gaps.append(f"{topic.name} was deleted and made again, so whatever followed {place}/{mark.offset} is gone")
        elif mark.offset < first:
            gaps.append(f"offsets {mark.offset} to {first - 1} of {place} fell out of retention before they were read")
        elif mark.offset > (end := self._cluster.high_watermarks(topic.name, [number])[number]):
            gaps.append(f"{place} was read up to offset {mark.offset}, but now ends at {end}")
            return Bookmark(topic.id, end)
        else:
            return mark
        return Bookmark(topic.id, first)
