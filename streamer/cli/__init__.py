"""The `streamer` command. Each subcommand's module has `configure` and `run`, and imports heavy things in `run`."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from streamer.core.errors import StreamerError
from streamer.files.terminal import printable

COMMANDS = (
    "annotate",
    "run",
    "replay",
    "label",
    "train",
    "evaluate",
    "report",
    "pairs",
    "serve",
    "demo",
)

_KILLED_BY = 128  # Shells report death by a signal as this plus its number.
_OUT_OF_MEMORY = -1


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="streamer", description="Dialogue acts and reply links for customer-service chat, as it happens."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"streamer.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def collect_garbage_seldom() -> None:
    """Messages make no cycles, and frequent collections cost a fifth of a run."""
    gc.set_threshold(100_000)


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    collect_garbage_seldom()
    # As an exception, so that unfinished files are removed.
    for stop in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):  # Windows has no SIGHUP.
        if signal.getsignal(stop) != signal.SIG_IGN:  # As under nohup.
            signal.signal(stop, lambda number, _: sys.exit(_KILLED_BY + number))
    try:
        status: int = options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python's last flush would complain.
        return 0
    except (StreamerError, OSError) as error:
        print(f"streamer: {printable(str(error))}", file=sys.stderr)
        return 2
    except MemoryError:
        status = _OUT_OF_MEMORY  # Said below, once the traceback has let go of what filled it.
    except KeyboardInterrupt:
        return _KILLED_BY + signal.SIGINT
    if status == _OUT_OF_MEMORY:
        print("streamer: out of memory: give it more, split the input, or give it as JSON Lines", file=sys.stderr)
        return 2
    return status
