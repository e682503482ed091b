"""The worker's life: one session after another, until it is stopped or meets a fault that will not pass.

There is one way to recover from any failure: forget everything, join the group again and restore from Kafka.
"""

import gc
import logging
import time
import traceback
import uuid
from collections.abc import Callable

from confluent_kafka import KafkaError, KafkaException

from streamer.codecs.registry import RegistryUnavailable
from streamer.core.decisions import Model
from streamer.core.errors import StreamerError
from streamer.kafka.cluster import Cluster, Unreachable
from streamer.kafka.metrics import Metrics
from streamer.kafka.pacing import Pacing
from streamer.kafka.session import Plan, Session
from streamer.kafka.topics import prepare_topics
from streamer.models import warm_up
from streamer.processing.redaction.annotator import annotator_for

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.5
_WARNING_SECONDS = 30
_FORBIDDEN = (
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
)
_MISCONFIGURED = (
    KafkaError.INCONSISTENT_GROUP_PROTOCOL,
    KafkaError.INVALID_SESSION_TIMEOUT,
    KafkaError.INVALID_TRANSACTION_TIMEOUT,
)


class Worker:
    def __init__(self, plan: Plan, model: Model, metrics: Metrics, patience_seconds: float) -> None:
        self._plan, self._model, self._metrics, self._patience_seconds = plan, model, metrics, patience_seconds
        self._id = uuid.uuid4().hex
        self._pacing = Pacing(plan.batch_size, plan.settings.transaction_seconds)
        self._has_started = False
        self._failing_since: float | None = None

    def run(self, stopping: Callable[[], bool]) -> None:
        """Work until `stopping` says so, which is asked between batches. Raises `StreamerError`."""
        while not stopping():
            self._metrics.beat()
            try:
                self._run_session(stopping)
            except (KafkaException, Unreachable) as failure:
                self._weigh(failure)
                _free_session(failure)
                time.sleep(_PAUSE_SECONDS)
            except RegistryUnavailable as outage:
                _free_session(outage)
                self._wait_out(outage, stopping)
        log.info("stopped")

    def _wait_out(self, outage: RegistryUnavailable, stopping: Callable[[], bool]) -> None:
        """Outside the group, and for as long as it takes: the records are safe in the input."""
        self._metrics.recoveries += 1
        self._failing_since, next_warning = None, 0.0
        while not stopping():
            self._metrics.beat()
            if time.monotonic() >= next_warning:
                next_warning = time.monotonic() + _WARNING_SECONDS
                log.warning("waiting for the schema registry", extra={"cause": str(outage)})
            time.sleep(_PAUSE_SECONDS)
            try:
                outage.ask_again()
                return
            except RegistryUnavailable as still:
                outage = still

    def _run_session(self, stopping: Callable[[], bool]) -> None:
        cluster = Cluster(self._plan.settings)
        topics = prepare_topics(cluster, self._plan.names)
        if not self._has_started:
            warm_up(self._model)
            self._has_started = True
            named = {role: getattr(topics, role).name for role in ("input", "output", "rejects", "rekey", "state")}
            log.info("started", extra={"group": self._plan.names.group, **named, "model": self._model.name})
        annotator = annotator_for(self._model, self._plan.redactor)
        with Session(self._plan, cluster, topics, annotator, self._metrics, self._pacing, self._id) as session:
            while not stopping():
                self._metrics.beat()
                session.step()
                if session.has_worked:
                    self._failing_since, self._metrics.failing_seconds = None, 0

    def _weigh(self, failure: KafkaException | Unreachable) -> None:
        """Raise if the failure will not pass, or has not."""
        if isinstance(failure, Unreachable):
            if not self._has_started:
                raise failure
            code, cause = None, str(failure)
        else:
            code, cause = failure.args[0].code(), self._plan.settings.redact(failure.args[0].str())
        if code in _FORBIDDEN:
            raise StreamerError(f"Kafka denied a request ({cause}): grant this user the rights in docs/kafka.md")
        if code in _MISCONFIGURED:
            raise StreamerError(f"Kafka refused this worker ({cause}): check --group and the Kafka settings")
        self._failing_since = self._failing_since or time.monotonic()
        if (seconds := time.monotonic() - self._failing_since) > self._patience_seconds:
            raise StreamerError(f"gave up after {seconds:.0f} s of failures, with nothing lost; the last: {cause}")
        self._metrics.failing_seconds = seconds
        self._metrics.recoveries += 1
        log.warning("starting again from what Kafka holds", extra={"cause": cause})


def _free_session(ended_by: Exception) -> None:
    """Its connections and all its state, which nothing else would free.

    Its parts refer to each other. And when the Kafka client raises while an exception is being handled, as it does on
    a session's way out, it keeps that exception for good, with every frame that it came through.
    """
    traceback.clear_frames(ended_by.__traceback__)
    gc.collect()
