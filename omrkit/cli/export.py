"""`omrkit export`: a run or a checkpoint to ONNX."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="RUN_OR_CHECKPOINT", help="a run's folder, or a checkpoint (super-gradients' too)")
    add("-o", "--out", type=Path, required=True, metavar="M.onnx", help="the file to write")
    add("--int8", action="store_true", help="quantise, and report the change in errors and speed")
    add("--classes", metavar="STATES", help="checked, unchecked or skip for each class, where the file does not say")
    add("--dataset", type=Path, metavar="DIR", help="labelled pages to refit the confidences on")
    add("--calibration-pages", type=int, metavar="N", help="how many, made up with generated pages (default: 24)")


def run(args: argparse.Namespace) -> None:
    from omrkit.training.export import CALIBRATION_PAGES, export

    pages = CALIBRATION_PAGES if args.calibration_pages is None else args.calibration_pages
    export(args.source, args.out, int8=args.int8, classes=args.classes, dataset=args.dataset, calibration_pages=pages)
