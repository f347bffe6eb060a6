"""What an evaluation gives: for a program as objects or JSON, and for a person as text."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.labelled import CHECKED, UNCHECKED
from omrkit.evaluation.errors import Comparison, ErrorCounts, Indices, compare_boxes
from omrkit.geometry import Floats

FORMAT = 1
STATE_NAMES = {CHECKED: "checked", UNCHECKED: "unchecked"}


@dataclass(frozen=True, eq=False)
class FoundBoxes:
    """What a model found on one page."""

    boxes: Floats  # [N, 4], in the page's pixels
    states: Indices
    confidences: Floats


@dataclass(frozen=True, eq=False)
class ScoredPage:
    truth: DatasetPage
    found: FoundBoxes
    trained_on: bool = False  # whether the model was trained on this page

    @cached_property
    def comparison(self) -> Comparison:
        truth, found = self.truth, self.found
        return compare_boxes(truth.boxes, truth.states, found.boxes, found.states, truth.complete)


@dataclass(frozen=True)
class ClassScores:
    """For one state, at the model's threshold. A share of no boxes is None."""

    boxes: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class AveragePrecision:
    """COCO's measures, as means over the states that have a true box."""

    ap: float  # over IoU 0.5 to 0.95
    ap50: float
    ap75: float
    curves: dict[int, Floats] = field(repr=False, compare=False)  # by state: precision at recall 0 to 1, at IoU 0.5


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a model did on a dataset. Print it, or read its figures."""

    model: str
    threshold: float
    pages: tuple[ScoredPage, ...] = field(repr=False)
    average_precision: AveragePrecision | None  # None without a true box

    @property
    def counts(self) -> ErrorCounts:
        return sum((page.comparison.counts for page in self.pages), ErrorCounts())

    @property
    def parts(self) -> dict[str, ErrorCounts]:
        """The counts of the pages that the model never saw and of those that it trained on, if it trained on any."""
        if not any(page.trained_on for page in self.pages):
            return {}
        return {
            name: sum((page.comparison.counts for page in self.pages if page.trained_on == seen), ErrorCounts())
            for name, seen in (("unseen", False), ("trained_on", True))
        }

    @property
    def errors_per_100(self) -> float:
        return self.counts.errors_per_100

    @property
    def confusion(self) -> Indices:
        """Boxes by true state (rows) and found state (columns): checked, unchecked, no box."""
        return np.sum([page.comparison.confusion for page in self.pages], axis=0)

    @property
    def classes(self) -> dict[str, ClassScores]:
        confusion = self.confusion
        scores = {}
        for state, name in STATE_NAMES.items():
            right, true, found = map(int, (confusion[state, state], confusion[state].sum(), confusion[:, state].sum()))
            scores[name] = ClassScores(true, _share(right, found), _share(right, true), _share(2 * right, true + found))
        return scores

    def to_dict(self) -> dict[str, Any]:
        """What `omrkit evaluate --json` prints."""
        return {
            "format": FORMAT,
            "model": self.model,
            "threshold": self.threshold,
            "errors_per_100": self.errors_per_100,
            **asdict(self.counts),
            **{name: {"errors_per_100": part.errors_per_100, **asdict(part)} for name, part in self.parts.items()},
            **{key: getattr(self.average_precision, key, None) for key in ("ap", "ap50", "ap75")},
            "classes": {name: asdict(scores) for name, scores in self.classes.items()},
        }

    def __str__(self) -> str:
        counts = self.counts
        headline = f"{self.errors_per_100:.2f} errors per 100 boxes" if counts.boxes else "no box is labelled"
        lines = [
            f"{headline} ({self.model}, threshold {self.threshold:g})",
            f"boxes: {counts.boxes}, missed: {counts.missed}, spurious: {counts.spurious}, "
            f"wrong state: {counts.wrong_state}",
            f"pages: {counts.pages}, without an error: {counts.clean_pages}",
            *(
                f"{name.replace('_', ' ')}: {part.errors} errors in {part.boxes} boxes on {part.pages} pages"
                for name, part in self.parts.items()
            ),
            "",
            f"{'':9}{'boxes':>10}{'precision':>10}{'recall':>10}{'F1':>10}",
        ]
        for name, scores in self.classes.items():
            shares = scores.precision, scores.recall, scores.f1
            cells = (f"{'-':>10}" if share is None else f"{share:10.3f}" for share in shares)
            lines.append(f"{name:9}{scores.boxes:10}{''.join(cells)}")
        if precision := self.average_precision:
            lines += ["", f"COCO AP {precision.ap:.3f}, AP50 {precision.ap50:.3f}, AP75 {precision.ap75:.3f}"]
        return "\n".join(lines)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
