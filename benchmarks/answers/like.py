"""The cells of a --like table against the truth. A box that has no column counts as an empty cell in every copy."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pypdf

import omrkit
from benchmarks.answers.fields import editable
from benchmarks.tables import print_table
from omrkit.datasets.coco import read_scored_pages
from omrkit.datasets.generated.blank_forms import BlankForms
from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.pages import filled_in
from omrkit.datasets.generated.sheet import Sheet
from omrkit.datasets.labelled import CHECKED, IGNORED
from omrkit.evaluation.errors import match_boxes
from omrkit.geometry import Box, Floats, as_boxes, centres
from omrkit.template.fitting import fitted, nearest

HEADINGS = ["Form", "Copies", "Cells", "Right", "Empty", "Wrong", "Wrong, not flagged", "Copies not matched", "Shifted"]
SHIFTED = 0.15  # the share of wrong cells from which a copy's columns are taken to be shifted


def measure_made(detector: omrkit.Detector, forms: list[Path], copies: int) -> None:
    print_table(HEADINGS, _made_rows(detector, forms, copies))


def _made_rows(detector: omrkit.Detector, forms: list[Path], copies: int) -> Iterator[list[str]]:
    total: Counter[str] = Counter()
    for form in forms:
        blank = _fullest_page(form)
        reference = omrkit.Reference.load(blank.pixels, detector)
        columns = _columns(reference, as_boxes([spot.box for spot in blank.spots]))
        counts: Counter[str] = Counter()
        for number in range(copies):
            sheet = Sheet(blank.pixels.copy(), [replace(spot) for spot in blank.spots], list(blank.blanks))
            sheet, _ = filled_in(sheet, Dice(f"{form.name} {number}"))
            (copy,) = reference.read(np.ascontiguousarray(np.rot90(sheet.pixels, number % 4)), detector)
            counts += _count(copy, columns, _readable_states(sheet)[: len(blank.spots)])
        total += counts
        yield _row(form.stem, counts)
    yield _row("All", total)


def _readable_states(sheet: Sheet) -> list[int]:
    """A box that the picture's edge cuts off counts neither way."""
    return [spot.state if _is_whole(sheet, spot.box) else IGNORED for spot in sheet.spots]


def _is_whole(sheet: Sheet, box: Box) -> bool:
    return min(box) >= 0 and box[2] <= sheet.width and box[3] <= sheet.height


def _fullest_page(form: Path) -> Sheet:
    def buttons(page: pypdf.PageObject) -> int:
        return sum(annotation.get_object().get_inherited("/FT") == "/Btn" for annotation in page.annotations or ())

    writer = editable(form)
    kept = int(np.argmax([buttons(page) for page in writer.pages]))
    for index in reversed(range(len(writer.pages))):
        if index != kept:
            writer.remove_page(index)
    with tempfile.TemporaryDirectory() as folder:
        writer.write(Path(folder, form.name))
        return BlankForms(Path(folder)).sheet(Dice(form.name))


def measure_real(detector: omrkit.Detector, dataset: Path) -> None:
    """Every page of the dataset must list the same boxes in the same order."""
    pages = read_scored_pages(dataset)
    reference = omrkit.Reference.load(pages[0].path, detector)
    columns, first = _columns(reference, pages[0].boxes), centres(pages[0].boxes)
    counts: Counter[str] = Counter()
    for page in pages:
        partners, _ = nearest(fitted(first, centres(page.boxes)).points(first), centres(page.boxes))
        if (partners != np.arange(len(first))).any():
            raise SystemExit(f"{page.path} lists its boxes in another order than {pages[0].path}")
        (copy,) = reference.read(page.path, detector)
        counts += _count(copy, columns, page.states.tolist())
    print_table(HEADINGS, [_row(dataset.name, counts)])


def _columns(reference: omrkit.Reference, true_boxes: Floats) -> dict[int, str]:
    return {
        true: reference.columns[found] for true, found in match_boxes(true_boxes, reference.pages[0].boxes).tolist()
    }


def _count(copy: omrkit.Copy, columns: dict[int, str], states: list[int]) -> Counter[str]:
    counts = Counter(copies=1, unmatched=int(copy.error is not None))
    for index, state in enumerate(states):
        if state != IGNORED:
            answer = copy.answers[columns[index]] if index in columns else None
            outcome = "empty" if answer is None else "right" if answer == (state == CHECKED) else "wrong"
            counts.update(["cells", outcome])
            counts["silent"] += outcome == "wrong" and columns[index] not in copy.doubtful
    counts["shifted"] += counts["wrong"] > max(2, SHIFTED * counts["cells"])
    return counts


def _row(name: str, counts: Counter[str]) -> list[str]:
    faults = (str(counts[key]) for key in ("empty", "wrong", "silent", "unmatched", "shifted"))
    return [name, str(counts["copies"]), str(counts["cells"]), f"{counts['right'] / counts['cells']:.2%}", *faults]
