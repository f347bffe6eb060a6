"""`omrkit synth`: marked, damaged pages with exact labels."""

import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=Path, help="the dataset's folder")
    parser.add_argument("--pages", type=int, default=100, metavar="N", help="how many (default: 100)")
    parser.add_argument("--forms", type=Path, metavar="DIR", help="blank fillable PDFs, to use for half of the pages")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="another seed gives other pages (default: 0)")


def run(args: argparse.Namespace) -> None:
    from omrkit.datasets.synth.dataset import synth

    folder = synth(args.out, pages=args.pages, forms=args.forms, seed=args.seed)
    print(f"{args.pages} pages written to {folder}", file=sys.stderr)
