"""The options of every command that talks to Kafka."""

import argparse
from pathlib import Path


def add_broker_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument("--brokers", required=required, metavar="B", help="host:port of one or more, joined by commas")
    parser.add_argument(
        "--kafka-config",
        type=Path,
        metavar="FILE",
        help="librdkafka settings as name=value lines, for TLS and SASL; or set STREAMER_KAFKA_SASL_PASSWORD and so on",
    )


def count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 1_000_000):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1000000")
    return int(text)
