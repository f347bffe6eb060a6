"""A COCO dataset as labelling tools save it, read into pages to train on and pages to score."""

import logging
import os
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from omrkit.datasets.classes import Classes, ClassState, class_states, parse_classes, state_of_name
from omrkit.datasets.coco_file import CocoFile
from omrkit.datasets.coco_file import DatasetPage as DatasetPage
from omrkit.datasets.coco_layout import LabelFile, find_label_files
from omrkit.errors import DatasetError

VAL_SHARE = 0.2  # of the pages, where the dataset has no split of its own
MAX_PROBLEMS_SHOWN = 50  # a screenful; more than that have one cause

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    """`page.load()` gives a page's pixels. `val` is empty only where the dataset has a single page."""

    train: tuple[DatasetPage, ...]
    val: tuple[DatasetPage, ...]


def read_dataset(
    folder: str | os.PathLike[str], classes: Classes | None = None, seed: int = 0, *, names_first: bool = False
) -> Dataset:
    """Read and check a dataset for training. Where it has no split of its own, `seed` splits it by page.

    `classes` must agree with any class name that gives a state. With `names_first`, it is meant for a checkpoint or
    model too, and applies to the dataset only where the names do not say.
    """
    train_files, val_files = find_label_files(Path(folder))
    train, val = _read_parts(Path(folder), [train_files, val_files], classes, names_first)
    if partial := [page for page in train if not page.complete]:
        log.warning("%d pages are left out of training: they are marked as not completely labelled", len(partial))
        train = [page for page in train if page.complete]
    if not train:
        raise DatasetError(f"{folder} has no completely labelled page to train on")
    if not val and len(train) > 1:
        train, val = _split(train, seed)
    return Dataset(tuple(train), tuple(val))


def read_scored_pages(
    folder: str | os.PathLike[str], classes: Classes | None = None, *, names_first: bool = False
) -> list[DatasetPage]:
    """The pages to score: the validation part where the dataset has one, or else all of it."""
    train_files, val_files = find_label_files(Path(folder))
    # The training part is not checked, but its classes are what `classes` describes.
    unscored = train_files if val_files else []
    (pages,) = _read_parts(Path(folder), [val_files or train_files], classes, names_first, unscored)
    if not pages:
        raise DatasetError(f"{folder} has no page to score")
    return pages


def _read_parts(
    folder: Path,
    parts: Sequence[Sequence[LabelFile]],
    classes: Classes | None,
    names_first: bool,
    classes_from: Sequence[LabelFile] = (),
) -> list[list[DatasetPage]]:
    """Each part's pages. Raises DatasetError with all their problems. Of `classes_from`, only the classes count."""
    opened = [[CocoFile(file) for file in part] for part in parts]
    files = [file for part in opened for file in part]
    states = _states_by_name(folder, [*map(CocoFile, classes_from), *files], classes, names_first)
    pages = [[page for file in part for page in file.pages(states)] for part in opened]
    if problems := [problem for file in files for problem in file.problems]:
        lines = problems[:MAX_PROBLEMS_SHOWN]
        if len(problems) > len(lines):
            lines.append(f"and {len(problems) - len(lines)} more")
        raise DatasetError("\n  ".join([f"{folder} cannot be used until these are put right:", *lines]))
    return pages


def _states_by_name(
    folder: Path, files: list[CocoFile], classes: Classes | None, names_first: bool
) -> dict[str, ClassState]:
    """Each class's state by name, since two files of one dataset may number the same classes differently."""
    every = list(dict.fromkeys(name for file in files for name in file.class_names))
    used = {name for file in files for name in file.used_class_names}
    names = [name for name in every if name in used]
    if names_first and all(map(state_of_name, names)):
        classes = None
    if classes is not None:
        count = len(parse_classes(classes))
        first = files[0].class_names
        if count == len(first) and used <= set(first):  # empty classes were counted too
            states = class_states(first, classes, str(folder))
            return dict(zip(first, states, strict=True))
    return dict(zip(names, class_states(names, classes, str(folder)), strict=True))


def _split(pages: list[DatasetPage], seed: int) -> tuple[list[DatasetPage], list[DatasetPage]]:
    """Hold out a share of the pages with boxes and of those without, so that each part has some to learn or score."""
    shuffled = sorted(pages, key=lambda page: page.path)
    random.Random(seed).shuffle(shuffled)
    with_boxes = [page for page in shuffled if len(page.boxes)]
    without = [page for page in shuffled if not len(page.boxes)]
    held = with_boxes[1:][: max(1, round(VAL_SHARE * len(with_boxes)))] + without[: round(VAL_SHARE * len(without))]
    val = set(held or without[:1])
    return [page for page in pages if page not in val], [page for page in pages if page in val]
