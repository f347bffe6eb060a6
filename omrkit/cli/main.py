"""The `omrkit` command."""

import argparse
import logging
from collections.abc import Sequence

from omrkit import __version__
from omrkit.cli import evaluate, export, synth, train
from omrkit.cli.running import run_command

COMMANDS = {
    "synth": (synth, "generate marked, damaged pages as a COCO dataset", "dataset --pages 100"),
    "train": (train, "fine-tune the bundled model on labelled pages, or train another", "dataset -o run --minutes 5"),
    "export": (export, "write a trained model as ONNX, checked against torch", "run -o model.onnx"),
    "evaluate": (evaluate, "count a model's errors on a labelled dataset", "dataset --model model.onnx --report out"),
}
"""Each one's module, summary and example arguments."""


def main(argv: Sequence[str] | None = None) -> int:
    examples = {name: f"omrkit {name} {arguments}" for name, (_, _, arguments) in COMMANDS.items()}
    parser = argparse.ArgumentParser(
        prog="omrkit", description="Make and measure checkbox models. To read forms with one, use detect-forms."
    )
    _finish(parser, "\n  ".join(examples.values()))
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command", required=True)
    for name, (module, summary, _) in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        _finish(subparser, examples[name])
        module.add_arguments(subparser)
    args = parser.parse_args(argv)
    logging.basicConfig(format=f"omrkit {args.command}: %(message)s")
    return run_command(f"omrkit {args.command}", lambda: COMMANDS[args.command][0].run(args))


def _finish(parser: argparse.ArgumentParser, example: str) -> None:
    parser.add_argument("--version", action="version", version=f"omrkit {__version__}")
    parser.epilog = f"example:\n  {example}"
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
