"""When it is safe to expire conversations.

A home partition hears from every input partition, and in a backlog one of those can be days of stream time ahead
of another. So where records are re-keyed, a sweep waits until all that was written before it fell due has got home.
"""

import time
from collections.abc import Iterator, Mapping

from confluent_kafka import KafkaException

from streamer.kafka.cluster import Cluster
from streamer.kafka.partition import Partition
from streamer.kafka.topics import Topics

_CHECK_SECONDS = 0.5


class Sweeper:
    def __init__(self, cluster: Cluster, topics: Topics, group: str, partitions: Mapping[int, Partition]) -> None:
        self._cluster, self._topics, self._group, self._partitions = cluster, topics, group, partitions
        self._waiting: dict[Partition, float] = {}
        self._backlog: Iterator[bool] = iter(())
        self._next_check = 0.0

    def expirable(self) -> dict[Partition, float]:
        """The partitions to sweep now, each with the stream time to sweep it as of."""
        due = {partition: partition.expiry.now for partition in self._partitions.values() if partition.expiry.due}
        ready = {partition: now for partition, now in due.items() if not (partition.rekey and partition.rekey.offset)}
        if not self._waiting:
            self._waiting = {partition: now for partition, now in due.items() if partition not in ready}
            self._backlog = self._outlast_backlog()
        if self._waiting and time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + _CHECK_SECONDS
            try:
                if not next(self._backlog, False):
                    ready |= {partition: self._waiting[partition] for partition in self._still_ours()}
                    self._waiting = {}
            except KafkaException:  # No reason to give up the session: these sweeps stay due.
                self._waiting = {}
        return ready

    def _outlast_backlog(self) -> Iterator[bool]:
        """Yields True for as long as some of what is written by now has yet to get home."""
        cluster, source, rekey = self._cluster, self._topics.input, self._topics.rekey
        firsts = cluster.first_offsets(source.name, range(source.partitions))
        ends = cluster.high_watermarks(source.name, firsts)
        while any(at < ends.get(n, 0) for n, at in (firsts | self._committed()).items()):
            yield True
        ends = cluster.high_watermarks(rekey.name, range(self._topics.homes))
        while any(home.rekey and home.rekey.offset < ends[home.number] for home in self._still_ours()):
            yield True

    def _committed(self) -> dict[int, int]:
        return self._cluster.committed(self._group, self._topics.input.name, self._topics.input.partitions)

    def _still_ours(self) -> list[Partition]:
        return [partition for partition in self._waiting if self._partitions.get(partition.number) is partition]
