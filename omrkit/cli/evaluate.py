"""`omrkit evaluate`: how good a model is on labelled pages."""

import argparse
import json
from pathlib import Path


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> argparse.ArgumentParser:
    summary = "count a model's errors on a labelled dataset"
    parser = subparsers.add_parser("evaluate", help=summary, description=summary)
    parser.add_argument("dataset", type=Path, help="a COCO folder or zip: its validation part is scored, or all of it")
    parser.add_argument("--model", type=Path, metavar="M.onnx", help="an exported model (default: the bundled one)")
    parser.add_argument(
        "--classes",
        metavar="STATES",
        help="checked, unchecked or skip for each class in id order, where the dataset or the model does not say",
    )
    parser.add_argument("--report", type=Path, metavar="DIR", help="draw the curves, the confusion and the worst pages")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    return parser


def run(args: argparse.Namespace) -> None:
    from omrkit.evaluation.scoring import evaluate

    evaluation = evaluate(args.dataset, args.model, classes=args.classes, report=args.report)
    print(json.dumps(evaluation.to_dict(), indent=2) if args.json else evaluation)
