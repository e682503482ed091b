"""What a worker reports of itself. Records are counted once their transaction has committed."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from confluent_kafka import TopicPartition
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from streamer.kafka.account import Account

_STALLED_SECONDS = 180  # Longer than all of one step's timeouts together.
_BATCH_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_CONFIDENCE = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class _Histogram:
    """Takes a batch of values at once. prometheus_client's takes a lock for each, which costs more than the model."""

    def __init__(self, bounds: Sequence[float]) -> None:
        self._bounds = np.array([*bounds, np.inf])
        self._at_most = np.zeros(len(self._bounds), np.int64)
        self._sum = 0.0

    def observe(self, values: list[float]) -> None:
        self._sum += sum(values)
        self._at_most += np.searchsorted(np.sort(values), self._bounds, side="right")

    def family(self, name: str, meaning: str) -> Metric:
        buckets = list(zip(map(floatToGoString, self._bounds), self._at_most.tolist(), strict=True))
        return HistogramMetricFamily(f"streamer_{name}", meaning, buckets=buckets, sum_value=self._sum)


class Metrics(Collector):
    def __init__(self) -> None:
        self.ready = False
        self.recoveries = self.batch_limit = 0
        self.failing_seconds = self.throttled_seconds = 0.0
        self._last_beat = time.monotonic()
        self._lock = threading.Lock()
        self._outcomes = Counter(annotated=0, skipped=0, rejected=0, rekeyed=0)
        self._skipped: Counter[str] = Counter()
        self._ignored: Counter[str] = Counter()
        self._acts: Counter[str] = Counter()
        self._expired = self._live_conversations = 0
        self._lag: Mapping[TopicPartition, int | None] = {}
        self._batch_seconds = _Histogram(_BATCH_SECONDS)
        self._act_confidence, self._parent_confidence = _Histogram(_CONFIDENCE), _Histogram(_CONFIDENCE)

    @property
    def alive(self) -> bool:
        return max(time.monotonic() - self._last_beat, self.failing_seconds) < _STALLED_SECONDS

    def beat(self) -> None:
        self._last_beat = time.monotonic()

    def count(self, account: Account, seconds: float) -> None:
        with self._lock:
            counts = account.counts
            self._outcomes.update(
                annotated=counts.accepted,
                skipped=counts.skipped.total(),
                rejected=counts.rejected,
                rekeyed=account.rekeyed,
            )
            self._skipped.update(counts.skipped)
            self._ignored.update(counts.ignored)
            self._acts.update({act: count for act, count in account.acts.items() if act})
            self._expired += counts.expired
            self._batch_seconds.observe([seconds])
            self._act_confidence.observe(account.act_confidences)
            self._parent_confidence.observe(account.parent_confidences)

    def report_assignment(self, lag: Mapping[TopicPartition, int | None], live_conversations: int) -> None:
        self._lag, self._live_conversations = lag, live_conversations

    def collect(self) -> Iterator[Metric]:
        lag = GaugeMetricFamily("streamer_lag_records", "Offsets not yet read", labels=("topic", "partition"))
        for at, behind in self._lag.items():
            if behind is not None:
                lag.add_metric((at.topic, str(at.partition)), behind)
        with self._lock:
            families = [
                _by_label("records", "Records, by what became of them", "outcome", self._outcomes),
                _by_label("skipped", "Skipped records", "reason", self._skipped),
                _by_label("ignored_fields", "Optional fields that could not be used", "field", self._ignored),
                _by_label("acts", "Published messages", "act", self._acts),
                self._act_confidence.family("act_confidence", "The probability of each published act"),
                self._parent_confidence.family(
                    "parent_confidence", "The probability of each link that the model chose"
                ),
                self._batch_seconds.family("batch_seconds", "From having a batch to having committed it"),
                GaugeMetricFamily("streamer_batch_limit_records", "The most that a batch may take", self.batch_limit),
                CounterMetricFamily("streamer_throttled_seconds", "Delay that quotas imposed", self.throttled_seconds),
                lag,
                GaugeMetricFamily("streamer_live_conversations", "Conversations in memory", self._live_conversations),
                CounterMetricFamily("streamer_expired_conversations", "Conversations that idled out", self._expired),
                CounterMetricFamily("streamer_recoveries", "Fresh starts after a failure", self.recoveries),
                GaugeMetricFamily("streamer_ready", "1 when in the group with all state restored", self.ready),
            ]
        yield from families


def _by_label(name: str, meaning: str, label: str, counts: Counter[str]) -> Metric:
    family = CounterMetricFamily(f"streamer_{name}", meaning, labels=(label,))
    for value, count in counts.items():
        family.add_metric((value,), count)
    return family
