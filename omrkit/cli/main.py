"""The `omrkit` command."""

import argparse
import logging
from collections.abc import Sequence

from omrkit import __version__
from omrkit.cli import evaluate, export, synth, train
from omrkit.cli.running import run_command

EXAMPLES = {
    synth: "omrkit synth dataset --pages 100",
    train: "omrkit train dataset -o run --minutes 5",
    export: "omrkit export run -o model.onnx",
    evaluate: "omrkit evaluate dataset --model model.onnx --report report",
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="omrkit", description="Make and measure checkbox models. To read forms with one, use detect-forms."
    )
    _finish(parser, "\n  ".join(EXAMPLES.values()))
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command", required=True)
    for command, example in EXAMPLES.items():
        subparser = command.add_parser(subparsers)
        subparser.set_defaults(run=command.run)
        _finish(subparser, example)
    args = parser.parse_args(argv)
    logging.basicConfig(format=f"omrkit {args.command}: %(message)s")
    return run_command(f"omrkit {args.command}", lambda: args.run(args))


def _finish(parser: argparse.ArgumentParser, example: str) -> None:
    parser.add_argument("--version", action="version", version=f"omrkit {__version__}")
    parser.epilog = parser.epilog or f"example:\n  {example}"
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
