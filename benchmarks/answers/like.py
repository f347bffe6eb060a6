"""The cells of a --like table against the truth. A box that has no column counts against every copy."""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np
import pypdf

import omrkit
from benchmarks.answers.fields import editable
from benchmarks.tables import print_table
from omrkit.datasets.coco import read_scored_pages
from omrkit.datasets.labelled import CHECKED, IGNORED
from omrkit.datasets.synth.blank_forms import BlankForms
from omrkit.datasets.synth.capture import capture
from omrkit.datasets.synth.handwriting import Hand
from omrkit.datasets.synth.marks import Habit, draw_mark
from omrkit.datasets.synth.pages import filled_in
from omrkit.datasets.synth.pen import Pen
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import Sheet
from omrkit.errors import DatasetError, UsageError
from omrkit.evaluation.errors import match_boxes
from omrkit.geometry import Box, Floats, Pixels, Transform, as_boxes, centres
from omrkit.template.fitting import fitted, nearest

HEADINGS = [
    "Form",
    "Copies",
    "Cells",
    "Right",
    "No column",
    "Empty",
    "Wrong",
    "Wrong, not flagged",
    "Flagged",
    "Refused",
]
COPIES_A_CLEAN_ONE = 4
COPIES_AN_EDITION = 10
CAPTION = (32, 500)  # px down and across, at most
MAX_LINE_GAP = 90  # px between two options whose captions change places


def measure_made(detector: omrkit.Detector, forms: list[Path], copies: int, fillable: bool = False) -> None:
    """Besides the damaged copies, each form gets a few clean ones and a few of another edition.

    The reference is a picture of the blank page or, if `fillable`, the PDF's page with its fields.
    """
    total: Counter[str] = Counter()
    print_table(HEADINGS, _made_rows(detector, forms, copies, fillable, total))
    rows = [["Cleanly marked", total["clean"], total["clean flagged"]]]
    rows += [["Two captions swapped", total["editions"], total["editions flagged"]]]
    print_table(["Kind", "Copies", "Flagged"], rows)


def _made_rows(
    detector: omrkit.Detector, forms: list[Path], copies: int, fillable: bool, total: Counter[str]
) -> Iterator[list[str]]:
    for form in forms:
        if not (page := fullest_page(form)):
            print(f"{form.name} has no printed box whose place is known", file=sys.stderr)
            continue
        blank, pdf = page
        try:
            reference = omrkit.Reference.load(pdf if fillable else blank.pixels, detector)
        except UsageError:  # no box is found on it
            cells = copies * sum(spot.state != IGNORED for spot in blank.spots)
            counts = Counter({"copies": copies, "refused": copies, "cells": cells, "no column": cells})
        else:
            counts = _read_copies(detector, reference, blank, form.name, copies)
        total += counts
        yield _row(form.stem, counts)
    yield _row("All", total)


def _read_copies(
    detector: omrkit.Detector, reference: omrkit.Reference, blank: Sheet, seed: str, copies: int
) -> Counter[str]:
    columns = columns_of(reference, blank)
    counts: Counter[str] = Counter()
    for number in range(copies):
        pixels, states = damaged_copy(blank, seed, number)
        counts += _count(reference.read(pixels, detector)[0], columns, states)
    for number in range(copies // COPIES_A_CLEAN_ONE):
        pixels, _ = clean_copy(blank, reference, seed, number)
        counts.update({"clean": 1, "clean flagged": int(reference.read(pixels, detector)[0].needs_review)})
    for number, (edition, swapped) in zip(range(copies // COPIES_AN_EDITION), _editions(blank, columns), strict=False):
        copy = reference.read(damaged_copy(edition, f"{seed} edition", number)[0], detector)[0]
        counts.update({"editions": 1, "editions flagged": int(bool(copy.error) or swapped <= set(copy.doubtful))})
    return counts


def damaged_copy(blank: Sheet, seed: str, number: int) -> tuple[Pixels, list[int]]:
    """A marked, damaged and turned copy, and the true state of each of the blank's boxes."""
    sheet, _ = filled_in(deepcopy(blank), Rng(f"{seed} {number}"))
    return np.ascontiguousarray(np.rot90(sheet.pixels, number % 4)), _readable_states(sheet)[: len(blank.spots)]


def clean_copy(blank: Sheet, reference: omrkit.Reference, seed: str, number: int) -> tuple[Pixels, list[int]]:
    """As `damaged_copy`: a scan with handwriting in half of the fields, and one tick or cross in most questions."""
    rng = Rng(f"{seed} clean {number}")
    sheet, hand = deepcopy(blank), Hand.random(rng)
    columns = columns_of(reference, blank)
    for field in sheet.blanks:
        if rng.chance(0.5):
            hand.answer(sheet, field, rng)
    habit = Habit(rng.choice(("tick", "cross")), Pen(width=2.5, tone=40), size=0.9, aim=0.05, lean=0, seed=0)
    spots = {name: sheet.spots[index] for index, name in columns.items()}
    for options in reference.form.questions.values():
        if (spot := spots.get(rng.choice(options).name)) and rng.chance(0.7):
            draw_mark(sheet, spot, habit, 1, rng)
            spot.state = spot.state if spot.state == IGNORED else CHECKED
    states = [spot.state for spot in sheet.spots]
    return capture(sheet, rng, "scan")[0].pixels, states


def _editions(blank: Sheet, columns: dict[int, str]) -> Iterator[tuple[Sheet, set[str]]]:
    """The form with the unlike captions of two options swapped, one above the other, and the names of their columns."""
    boxes = as_boxes([spot.box for spot in blank.spots])
    height, width = CAPTION
    for upper, lower in permutations(columns, 2):
        (x, y), (other_x, other_y) = centres(boxes[[upper, lower]])
        if abs(x - other_x) > 3 or not height <= other_y - y < MAX_LINE_GAP:
            continue
        left, beside = int(boxes[upper, 2]) + 5, (np.abs(centres(boxes)[:, [1]] - [y, other_y]) < height).any(1)
        right = int(min([left + width, *boxes[beside & (boxes[:, 0] > left), 0] - 5]))
        edition = deepcopy(blank)
        one, other = (
            edition.view((left, top, right, top + height)) for top in (int(y) - height // 2, int(other_y) - height // 2)
        )
        has_words = (
            right - left > 2 * height and min((view[:, : 2 * height] < 128).mean() for view in (one, other)) > 0.05
        )
        if has_words and cv2.matchTemplate(one, other[4:-4, 4:-4], cv2.TM_CCOEFF_NORMED).max() < 0.85:
            one[:], other[:] = other.copy(), one.copy()
            yield edition, {columns[upper], columns[lower]}


def _readable_states(sheet: Sheet) -> list[int]:
    """A box that the picture's edge cuts off counts neither way."""
    return [spot.state if _is_whole(sheet, spot.box) else IGNORED for spot in sheet.spots]


def _is_whole(sheet: Sheet, box: Box) -> bool:
    return min(box) >= 0 and box[2] <= sheet.width and box[3] <= sheet.height


def fullest_page(form: Path) -> tuple[Sheet, bytes] | None:
    """Of the pages on which a box can be marked and scored, the one with the most widgets: drawn, and as a PDF."""

    def buttons(page: pypdf.PageObject) -> int:
        return sum(annotation.get_object().get_inherited("/FT") == "/Btn" for annotation in page.annotations or ())

    counts = [buttons(page) for page in editable(form).pages]
    for kept in sorted(np.flatnonzero(counts).tolist(), key=lambda index: -counts[index]):
        writer = editable(form)
        for index in reversed(range(len(counts))):
            if index != kept:
                writer.remove_page(index)
        with tempfile.TemporaryDirectory() as folder, suppress(DatasetError):  # a page that is too large to draw
            writer.write(Path(folder, form.name))
            sheet = BlankForms(Path(folder)).sheet(Rng(form.name))
            if any(spot.state != IGNORED for spot in sheet.spots):
                return sheet, Path(folder, form.name).read_bytes()
    return None


def measure_real(detector: omrkit.Detector, dataset: Path) -> None:
    """Every page of the dataset must list the same boxes in the same order."""
    pages = read_scored_pages(dataset)
    reference = omrkit.Reference.load(pages[0].path, detector)
    columns, first = _matched_columns(reference, pages[0].boxes), centres(pages[0].boxes)
    counts: Counter[str] = Counter()
    for page in pages:
        partners, _ = nearest(fitted(first, centres(page.boxes)).points(first), centres(page.boxes))
        if (partners != np.arange(len(first))).any():
            raise SystemExit(f"{page.path} lists its boxes in another order than {pages[0].path}")
        (copy,) = reference.read(page.path, detector)
        counts += _count(copy, columns, page.states.tolist())
    print_table(HEADINGS, [_row(dataset.name, counts)])


def columns_of(reference: omrkit.Reference, blank: Sheet) -> dict[int, str]:
    """The column of each of the blank's boxes that has one."""
    to_reference = Transform.scaling(reference.form.pages[0].width / blank.width)
    return _matched_columns(reference, to_reference.boxes([spot.box for spot in blank.spots]))


def _matched_columns(reference: omrkit.Reference, true_boxes: Floats) -> dict[int, str]:
    return {
        true: reference.columns[found] for true, found in match_boxes(true_boxes, reference.pages[0].boxes).tolist()
    }


def _count(copy: omrkit.Copy, columns: dict[int, str], states: list[int]) -> Counter[str]:
    counts = Counter(copies=1, refused=int(copy.error is not None))
    for index, state in enumerate(states):
        if state == IGNORED:
            continue
        if index not in columns:
            counts.update(["cells", "no column"])
            continue
        answer, is_flagged = copy.answers[columns[index]], columns[index] in copy.doubtful
        outcome = "empty" if answer is None else "right" if answer == (state == CHECKED) else "wrong"
        counts.update({"cells": 1, outcome: 1, "flagged": is_flagged, "silent": outcome == "wrong" and not is_flagged})
    return counts


def _row(name: str, counts: Counter[str]) -> list[str]:
    faults = (str(int(counts[key])) for key in ("no column", "empty", "wrong", "silent", "flagged", "refused"))
    return [
        name,
        str(counts["copies"]),
        str(counts["cells"]),
        f"{counts['right'] / max(counts['cells'], 1):.2%}",
        *faults,
    ]
