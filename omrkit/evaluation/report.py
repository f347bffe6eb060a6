"""The pictures of `evaluate --report`."""

import json
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.evaluation.errors import NO_BOX, Indices
from omrkit.evaluation.results import STATE_NAMES, AveragePrecision, Evaluation, ScoredPage
from omrkit.files import writing
from omrkit.geometry import Floats, sizes

WORST_PAGES = 10  # that get a picture
PAGE_INCHES = 10  # the long side of each page's picture, at DPI: enough to see a mark in a small box
DPI = 140
RING_MARGIN = 0.25  # of a box's shorter side: the ring round an error must hide neither the box nor the next one
COLOURS = {CHECKED: "#009e73", UNCHECKED: "#0072b2", IGNORED: "#999999"}  # told apart with any colour vision
ERROR_COLOURS = {"missed": "#d55e00", "spurious": "#cc33cc", "wrong state": "#e6b800"}


def write_report(evaluation: Evaluation, folder: Path) -> None:
    """Write the figures and the pictures into `folder`, in place of an earlier report's."""
    faulty = [page for page in evaluation.pages if page.comparison.counts.errors]
    worst = sorted(faulty, key=lambda page: -page.comparison.counts.errors)[:WORST_PAGES]
    with writing(folder):
        (folder / "evaluation.json").write_text(json.dumps(evaluation.to_dict(), indent=2) + "\n", encoding="utf-8")
        _confusion(evaluation.confusion).savefig(folder / "confusion.png", dpi=DPI)
        _curves(evaluation.average_precision).savefig(folder / "precision-recall.png", dpi=DPI)
        for rank in range(WORST_PAGES):
            path = folder / f"worst-{rank + 1:02}.png"
            if rank < len(worst):
                _side_by_side(worst[rank]).savefig(path, dpi=DPI)
            else:
                path.unlink(missing_ok=True)


def _curves(precision: AveragePrecision | None) -> Figure:
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.set_title("Precision and recall at IoU 0.5" if precision else "No AP was measured")
    axes.grid(alpha=0.3)
    for state, curve in precision.curves.items() if precision else ():
        label = f"{STATE_NAMES[state]}: AP50 {curve.mean():.3f}"
        axes.plot(np.linspace(0, 1, len(curve)), curve, color=COLOURS[state], label=label)
        axes.legend(loc="lower left")
    return figure


def _confusion(matrix: Indices) -> Figure:
    figure = Figure(figsize=(5.5, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="found", ylabel="true", title="Boxes by true and found state")
    shades = np.log1p(matrix) / np.log1p(max(1, matrix.max()))  # or a few errors would not show beside the rest
    axes.imshow(shades, cmap="Blues", vmin=0, vmax=1)
    names = [*STATE_NAMES.values(), "no box"]
    axes.set(xticks=range(3), yticks=range(3), xticklabels=names, yticklabels=names)
    for (row, column), count in np.ndenumerate(matrix):
        if not row == column == NO_BOX:
            colour = "white" if shades[row, column] > 0.6 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour, size=14)
    return figure


def _side_by_side(page: ScoredPage) -> Figure:
    truth, found, comparison = page.truth, page.found, page.comparison
    pixels = truth.load().pixels
    height, width = (max(3, side * PAGE_INCHES / max(pixels.shape)) for side in pixels.shape)
    figure = Figure(figsize=(2 * width, height + 1), layout="constrained")
    errors = {
        "missed": truth.boxes[comparison.missed],
        "spurious": found.boxes[comparison.spurious],
        "wrong state": truth.boxes[comparison.wrong_state[:, 0]],
    }
    summary = ", ".join(f"{len(boxes)} {kind}" for kind, boxes in errors.items())
    figure.suptitle(f"{ascii(truth.path.name)[1:-1]}: {summary}", parse_math=False)  # the font lacks many scripts
    sides = ("truth", truth.boxes, truth.states), ("found", found.boxes, found.states)
    for axes, (title, shown, states) in zip(figure.subplots(1, 2), sides, strict=True):
        aspect = (pixels.shape[0] / truth.height) / (pixels.shape[1] / truth.width)  # a fax's pixels are not square
        axes.imshow(pixels, cmap="gray", vmin=0, vmax=255, extent=(0, truth.width, truth.height, 0), aspect=aspect)
        axes.set(title=title, xticks=[], yticks=[])
        for state, colour in COLOURS.items():
            _outline(axes, shown[states == state], colour, 0.8)
        for kind, boxes in errors.items():
            margins = RING_MARGIN * sizes(boxes).min(1, keepdims=True) * [-1, -1, 1, 1]
            _outline(axes, boxes + margins, ERROR_COLOURS[kind], 1.6)
    key = {**{name: COLOURS[state] for state, name in STATE_NAMES.items()}, "counts neither way": COLOURS[IGNORED]}
    handles = [Patch(fill=False, edgecolor=colour, label=name) for name, colour in (key | ERROR_COLOURS).items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return figure


def _outline(axes: Axes, boxes: Floats, colour: str, thickness: float) -> None:
    for (x0, top), (width, height) in zip(boxes[:, :2], sizes(boxes), strict=True):
        axes.add_artist(Rectangle((x0, top), width, height, fill=False, edgecolor=colour, linewidth=thickness))
