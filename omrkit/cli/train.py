"""`omrkit train`: fine-tune the bundled model, or train another."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import get_args

from omrkit.training.backends import ARCHITECTURES
from omrkit.training.settings import Engine, Precision, ScheduleName, Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.argument_default = argparse.SUPPRESS  # only what was typed reaches `train`, so --resume can tell it
    parser.usage = "%(prog)s dataset -o RUN [--minutes M | --epochs N] [--resume] [options]"
    add = parser.add_argument
    add("dataset", type=Path, help="a COCO folder")
    add("-o", "--out", type=Path, required=True, metavar="RUN", help="a folder for the weights, settings and curves")
    add("--classes", metavar="STATES", help="checked, unchecked or skip for each class, where a file does not say")
    add("--epochs", type=int, metavar="N", help="train for this many epochs")
    add("--minutes", type=float, metavar="M", help="or for this long (default: 4)")
    add("--resume", action="store_true", default=False, help="go on with the run in RUN, from where it stopped")

    add = parser.add_argument_group("network").add_argument
    add("--arch", choices=ARCHITECTURES, metavar="A", help="%(choices)s (default: that of --init, or the first)")
    add("--init", metavar="CHECKPOINT", help="weights or a run to start from (default for YOLO-NAS: the bundled)")
    add("--scratch", action="store_true", help="do not start from the bundled weights")
    add("--retrain", action="store_true", help="from a checkpoint, learn as fast as from scratch: for long runs")
    add("--backbone", metavar="NAME", help="for retinanet: resnet18, resnet50 or resnet101")
    add("--mish", action="store_true", help="for retinanet: Mish in the place of ReLU")
    add("--engine", choices=get_args(Engine), help="whose trainer to use (default: omrkit)")

    add = parser.add_argument_group("learning, for specialists").add_argument
    add("--learning-rate", type=float, metavar="R", help="the peak rate")
    add("--find-rate", action="store_true", help="choose the peak by a range test, and plot it")
    add("--schedule", choices=get_args(ScheduleName), help="how the rate rises and falls (default: cosine)")
    add("--freeze-backbone", action="store_true", help="train only the neck and the heads")
    add("--freeze-proposals", action=argparse.BooleanOptionalAction, help="default: where they miss none of your boxes")
    add("--backbone-phase", type=float, metavar="SHARE", help="for retinanet: first tune the backbone for this share")
    add("--validations", type=int, metavar="N", help="how many, evenly spaced; 0 keeps the last weights (default: 5)")
    add("--patience", type=int, metavar="N", help="stop after N validations in a row with no better F1")

    add = parser.add_argument_group("data, for specialists").add_argument
    add("--generated-share", type=float, metavar="SHARE", help="of the crops (default: 0.6; from scratch, 0.5)")
    add("--forms", metavar="DIR", help="blank fillable PDFs to generate pages from")
    add("--crop-size", type=int, metavar="PX", help="the side of a training crop")
    add("--long-side", type=int, metavar="PX", help="the working scale, as the long side of a page")
    add("--batch-size", type=int, metavar="N", help="crops a step on each device")
    add("--epoch-size", type=int, metavar="N", help="crops an epoch (default: about enough to cover the pages)")
    add("--seed", type=int, metavar="S", help="for the split, the crops and new weights (default: 0)")

    add = parser.add_argument_group("machine").add_argument
    add("--device", metavar="D", help="cpu, cuda, cuda:N or mps (default: a GPU where there is one)")
    add("--devices", type=int, metavar="N", help="how many on each machine (default: 1)")
    add("--nodes", type=int, metavar="N", help="how many machines (default: 1)")
    add("--precision", choices=get_args(Precision), help="default: 16 bits where the device gains from it")
    add("--workers", type=int, metavar="N", help="processes that make crops, for each device")


def run(args: argparse.Namespace) -> None:
    from omrkit.training.train import train

    given = {field.name: getattr(args, field.name) for field in fields(Settings) if field.name in args}
    train(args.dataset, args.out, resume=args.resume, **given)
