"""Fit WEIGHTS in omrkit/template/cells.py by logistic regression, on damaged and clean copies of blank fillable PDFs.

python -m recipe.cell_weights FORM.pdf... [--copies N]
"""

import argparse
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

import omrkit
from benchmarks.answers.like import COPIES_A_CLEAN_ONE, clean_copy, damaged_copy, fullest_page
from omrkit.datasets.labelled import CHECKED, IGNORED
from omrkit.errors import UsageError
from omrkit.evaluation.errors import match_boxes
from omrkit.geometry import Floats, as_boxes
from omrkit.questions.attach import whole_page
from omrkit.reading import open_source
from omrkit.template.alignment import Target, align
from omrkit.template.cells import DOUBTFUL_BELOW, evidence, partners_of
from omrkit.template.ink import Ink

WEIGHT_DECAY = 0.3
NEWTON_STEPS = 25


def examples(form: Path, copies: int, detector: omrkit.Detector) -> Iterator[list[float]]:
    """For each cell, its features and then whether it is checked."""
    if not (fullest := fullest_page(form)):
        return
    blank, _ = fullest
    try:
        reference = omrkit.Reference.load(blank.pixels, detector)
    except UsageError:
        return
    (known,) = reference.pages
    spot_of = dict(match_boxes(as_boxes([spot.box for spot in blank.spots]), known.boxes)[:, ::-1].tolist())
    damaged = (damaged_copy(blank, form.name, number) for number in range(copies))
    clean = (clean_copy(blank, reference, form.name, number) for number in range(copies // COPIES_A_CLEAN_ONE))
    for pixels, states in chain(damaged, clean):
        with open_source(pixels) as file, file.page(1) as page:
            found, raster = detector.read_page(page).checkboxes, whole_page(page, None)
            boxes = as_boxes([box.bbox for box in found])
            for way in align([known], Target(Ink.of(raster), boxes, (page.width, page.height))):
                asked, features, _ = evidence(page, raster, way, partners_of(way.boxes(known.boxes), found))
                for at, row in zip(asked, features.tolist(), strict=True):
                    if at in spot_of and states[spot_of[at]] != IGNORED:
                        yield [*row, states[spot_of[at]] == CHECKED]


def fit(features: Floats, checked: Floats) -> Floats:
    weights = np.zeros(features.shape[1])
    for _ in range(NEWTON_STEPS):
        chance = (1 + np.tanh(features @ weights / 2)) / 2
        hessian = features.T * (chance * (1 - chance)) @ features + WEIGHT_DECAY * np.eye(len(weights))
        weights += np.linalg.solve(hessian, features.T @ (checked - chance) - WEIGHT_DECAY * weights)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("forms", type=Path, nargs="+")
    parser.add_argument("--copies", type=int, default=8, help="damaged ones, of each form")
    args = parser.parse_args()
    detector = omrkit.Detector()
    table = np.array([row for form in args.forms for row in examples(form, args.copies, detector)])
    features, checked = table[:, :-1], table[:, -1]
    odds = features @ (weights := fit(features, checked))
    wrong, flagged = (odds > 0) != checked, np.abs(odds) < DOUBTFUL_BELOW
    print("WEIGHTS:", weights.round(2).tolist())
    print(f"{len(odds)} cells, {flagged.sum()} flagged, {wrong.sum()} wrong, {(wrong & ~flagged).sum()} with no flag")


if __name__ == "__main__":
    main()
