"""Measure captions, fields or --like: `python -m benchmarks.answers --help`."""

import argparse
from pathlib import Path

import omrkit
from benchmarks.answers import captions, fields, groups, like, scans


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("captions", help="captions and questions of PDFs with text")
    command.add_argument("forms", type=Path)
    command.add_argument("labels", type=Path, nargs="?", default=captions.LABELS, help="see captions.py for the format")
    command.add_argument("--errors", action="store_true", help="list them")
    command = commands.add_parser("scans", help="captions and questions by OCR, and how many mislead")
    command.add_argument("datasets", type=Path, nargs="+", help="COCO folders with captions and questions")
    command = commands.add_parser("groups", help="boxes in the right group, with no OCR")
    command.add_argument("dataset", type=Path, help="a COCO folder whose labels come question by question")
    command.add_argument("--options", type=int, required=True, help="of each question")
    command = commands.add_parser("fields", help="fill every PDF of a folder at random, and read it back")
    command.add_argument("forms", type=Path)
    command = commands.add_parser("like", help="mark, damage and photograph copies of blank fillable PDFs")
    command.add_argument("forms", type=Path, nargs="+")
    command.add_argument("--copies", type=int, default=100)
    command.add_argument("--fillable", action="store_true", help="the reference is the PDF, not a picture of it")
    command = commands.add_parser("stack", help="real copies of one form, as a dataset; the first is the reference")
    command.add_argument("dataset", type=Path)
    options = parser.parse_args()
    detector = omrkit.Detector(options.model, ocr=options.command == "scans")
    if options.command == "captions":
        captions.measure(detector, options.forms, options.labels, options.errors)
    elif options.command == "scans":
        scans.measure(detector, options.datasets)
    elif options.command == "groups":
        groups.measure(detector, options.dataset, options.options)
    elif options.command == "fields":
        fields.measure(detector, options.forms)
    elif options.command == "like":
        like.measure_made(detector, options.forms, options.copies, options.fillable)
    else:
        like.measure_real(detector, options.dataset)


main()
