"""`omrkit evaluate`: how good a model is on labelled pages."""

import argparse
import json
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", type=Path, help="a COCO folder or zip: its validation part is scored, or all of it")
    add("--model", type=Path, metavar="M.onnx", help="an exported model (default: the bundled one)")
    add("--classes", metavar="STATES", help="checked, unchecked or skip for each class, where a file does not say")
    add("--report", type=Path, metavar="DIR", help="draw the curves, the confusion and the worst pages")
    add("--json", action="store_true", help="print the figures as JSON")


def run(args: argparse.Namespace) -> None:
    from omrkit.evaluation.scoring import evaluate

    evaluation = evaluate(args.dataset, args.model, classes=args.classes, report=args.report)
    print(json.dumps(evaluation.to_dict(), indent=2) if args.json else evaluation)
