"""What the commands that read chats share: their arguments, the progress bar and the closing count."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from streamer.errors import StreamerError
from streamer.terminal import printable

if TYPE_CHECKING:
    from streamer.readers import Chunk
    from streamer.tally import Tally


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="JSON Lines, plain or gzipped; - is standard input")


def refuse_to_overwrite_input(options: argparse.Namespace) -> None:
    output: Path | None = options.output
    if output and output.is_file() and any(Path(name).exists() and output.samefile(name) for name in options.files):
        raise StreamerError(f"{output} is also an input: give -o another name")


def warn(line: str) -> None:
    print(printable(line), file=sys.stderr)


@contextmanager
def reading(
    options: argparse.Namespace, verb: str, progress: bool = True
) -> Iterator[tuple[Iterator["Chunk"], "Tally"]]:
    """The inputs' chunks and the run's tally, which is printed at the end as so many messages `verb`."""
    from streamer.readers import read_files
    from streamer.tally import Tally

    tally = Tally(warn)
    if progress and sys.stderr.isatty():
        from streamer.cli.progress import progress_bar

        sizes = [Path(name).stat().st_size if Path(name).is_file() else 0 for name in options.files]
        with progress_bar("Reading", sum(sizes) if all(sizes) else None) as advance:
            yield read_files(options.files, advance), tally
    else:
        yield read_files(options.files, lambda _: None), tally
    warn(tally.summary(verb))
