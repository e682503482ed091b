"""The settings that users give for librdkafka and the schema registry, and those that exactly-once depends on."""

import logging
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from confluent_kafka import KafkaError, KafkaException

from streamer.core.errors import StreamerError
from streamer.kafka import msk

ENVIRONMENT_PREFIX = "STREAMER_KAFKA_"

Client = TypeVar("Client")

_log = logging.getLogger("streamer.librdkafka")

_SECRET = re.compile(r"password|passphrase|secret|token$|\.pem$|\.config$|user\.info")
_QUOTED_CONFIG = re.compile(r"(\.config|OAUTHBEARER extension)\b.*", re.DOTALL)
_LINE = re.compile(r"([a-z][a-z0-9._]*)\s*=(.*)")
_RESERVED = {
    "acks",
    "allow.auto.create.topics",
    "auto.offset.reset",
    "batch.size",
    "enable.auto.commit",
    "enable.idempotence",
    "enable.partition.eof",
    "group.id",
    "group.protocol",
    "isolation.level",
    "message.max.bytes",
    "partition.assignment.strategy",
    "partitioner",
    "transactional.id",
}
_REGISTRY = re.compile(r"schema\.registry\.|(?=(basic|bearer)\.auth\.)")  # Confluent's own files have both forms.
_DEFAULTS = {
    "client.id": "streamer",
    "allow.auto.create.topics": False,
    "retry.backoff.ms": 10,  # Back-to-back transactions wait this long for the one before to finish.
    "reconnect.backoff.max.ms": 1000,
    "socket.nagle.disable": True,
}


class ClientSettings:
    """Settings from a properties file and, over those, from the environment. Nothing here shows their values."""

    def __init__(self, brokers: str, file: Path | None = None, environment: Mapping[str, str] = os.environ) -> None:
        self.brokers = brokers
        self._given = _read_properties(file) if file else {}
        for variable, value in environment.items():
            if variable.startswith(ENVIRONMENT_PREFIX):
                self._given[variable.removeprefix(ENVIRONMENT_PREFIX).lower().replace("_", ".")] = value
        if reserved := sorted(_RESERVED & self._given.keys()):
            raise StreamerError(f"streamer sets {reserved[0]} itself: remove it from the Kafka settings")
        self._librdkafka: dict[str, Any] = {}
        self.registry: dict[str, str] = {}
        for name, value in self._given.items():
            if prefix := _REGISTRY.match(name):
                self.registry[name[prefix.end() :]] = value
            else:
                self._librdkafka["sasl.mechanisms" if name == "sasl.mechanism" else name] = value
        self.registry.pop("basic.auth.credentials.source", None)  # Only Java's client needs to be told.
        if self._librdkafka.get("sasl.mechanisms", "").upper() == msk.MECHANISM:
            signing = {"sasl.mechanisms": "OAUTHBEARER", "oauth_cb": msk.token_source(brokers, environment)}
            self._librdkafka = {"security.protocol": "SASL_SSL", **self._librdkafka, **signing}

    @property
    def transaction_seconds(self) -> float | None:
        """The user's own timeout, if there is one. librdkafka refuses any that is not a number."""
        milliseconds = self._given.get("transaction.timeout.ms", "")
        return int(milliseconds) / 1000 if milliseconds.isdecimal() else None

    def gives(self, name: str) -> bool:
        return name in self._given

    def client(self, kind: Callable[[dict[str, Any]], Client], defaults: Mapping[str, Any]) -> Client:
        """A librdkafka client with these `defaults`, which the user's settings override."""
        quiet = {"logger": SimpleNamespace(log=self._log)} | ({} if "debug" in self._given else {"log_level": 0})
        try:
            return kind({**_DEFAULTS, **quiet, **defaults, **self._librdkafka, "bootstrap.servers": self.brokers})
        except KafkaException as error:
            if error.args[0].code() == KafkaError.SASL_AUTHENTICATION_FAILED:  # No token came, which may pass.
                raise
            raise StreamerError(f"the Kafka settings are not valid: {self.redact(error.args[0].str())}") from None

    def redact(self, text: str) -> str:
        for name, value in self._given.items():
            if value and _SECRET.search(name):
                text = text.replace(value, "[hidden]")
                if name.endswith(".config"):  # librdkafka quotes any part of one that it cannot parse.
                    text = _QUOTED_CONFIG.sub(r"\1 [hidden]", text)
        return text

    def _log(self, level: int, form: str, *parts: object) -> None:
        _log.log(level, "%s", self.redact(form % parts))


def _read_properties(file: Path) -> dict[str, str]:
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise StreamerError(f"{file} is not UTF-8: save it as UTF-8") from None
    settings = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if match := _LINE.fullmatch(line):
            settings[match[1]] = match[2].strip()
        elif line and not line.startswith("#"):
            raise StreamerError(f"{file}:{number}: write each Kafka setting as name=value, on one line")
    return settings
