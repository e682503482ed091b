"""Logs as JSON Lines on standard error. What a call passes as `extra` becomes fields."""

import json
import logging
from datetime import UTC, datetime

_STANDARD = {*vars(logging.makeLogRecord({})), "message"}


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {name: value for name, value in vars(record).items() if name not in _STANDARD}
        return json.dumps({"time": time, "level": record.levelname.lower(), "event": record.getMessage(), **fields})


def log_as_json(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logger = logging.getLogger("streamer")
    logger.addHandler(handler)
    logger.setLevel(level.upper())
