"""Annotate logged chats."""

import argparse
import sys

from streamer.cli.inputs import add_input_arguments, reading, refuse_to_overwrite_input
from streamer.cli.options import add_expiry_argument, add_model_argument, file_or_standard_output


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=file_or_standard_output, metavar="OUT", help="write here: .jsonl, .csv, .tsv or .xlsx"
    )
    add_model_argument(parser)
    add_expiry_argument(parser)


def run(options: argparse.Namespace) -> int:
    from streamer.annotator import Annotator
    from streamer.expiry import Expiry
    from streamer.pipeline import annotate_chunks
    from streamer.writers.files import write_file
    from streamer.writers.jsonl import write_json_lines

    refuse_to_overwrite_input(options)
    annotator = Annotator(options.model)
    to_terminal = options.output is None and sys.stdout.isatty()
    with reading(options, "annotated", progress=not to_terminal) as (chunks, tally):
        batches = annotate_chunks(chunks, annotator, Expiry(options.expire_after), tally)
        if to_terminal:
            from rich.console import Console

            from streamer.writers.threads import write_threads

            write_threads(batches, Console())
        elif options.output is None:
            write_json_lines(batches, sys.stdout.buffer)
        else:
            write_file(batches, options.output)
    return 1 if tally.rejected else 0
