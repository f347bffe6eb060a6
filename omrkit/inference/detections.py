"""The network's raw boxes, reduced to one a place."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Floats, Transform, sizes

MIN_SCORE = 0.04  # of a box that is worth a thought
SAME_PLACE = 0.45  # of the smaller box's area: checkboxes never overlap, so two that do are one
SAME_OUTLINE = 0.6  # IoU from which a weaker box helps to place the strongest


@dataclass(frozen=True, eq=False)
class Detections:
    boxes: Floats  # [N, 4]
    scores: Floats  # [N, 2]: checked, unchecked

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, chosen: NDArray[Any]) -> "Detections":
        return Detections(self.boxes[chosen], self.scores[chosen])

    @classmethod
    def joined(cls, parts: list["Detections"]) -> Self:
        return cls(
            np.concatenate([np.empty((0, 4)), *(part.boxes for part in parts)]),
            np.concatenate([np.empty((0, 2)), *(part.scores for part in parts)]),
        )

    @property
    def score(self) -> Floats:
        return self.scores[:, 0] + self.scores[:, 1]

    def mapped(self, transform: Transform) -> "Detections":
        return Detections(transform.boxes(self.boxes), self.scores)

    def suppressed(self) -> "Detections":
        """One box for each cluster: as strong as its strongest member, placed and read by the members' vote."""
        ordered = self[np.argsort(-self.score, kind="stable")]
        ordered = ordered[sizes(ordered.boxes).min(1) > 0]
        strong, weak, overlap = _rivals(ordered.boxes)
        # Greedy suppression, many at a time: whoever has no stronger rival left is kept, and its own rivals go.
        undecided, kept = np.ones(len(ordered), bool), np.zeros(len(ordered), bool)
        while undecided.any():
            winners = undecided.copy()
            winners[weak[undecided[strong]]] = False
            kept |= winners
            undecided &= ~winners
            undecided[weak[winners[strong]]] = False
        voting = kept[strong] & (overlap >= SAME_OUTLINE)
        ballots = np.concatenate([ordered.boxes, ordered.scores, np.ones((len(ordered), 1))], axis=1)
        ballots *= ordered.score[:, None] ** 2
        np.add.at(ballots, strong[voting], ballots[weak[voting]])
        votes = ballots[kept, :6] / ballots[kept, 6:]
        return Detections(votes[:, :4], votes[:, 4:] * (ordered.score[kept] / votes[:, 4:].sum(1))[:, None])


def _rivals(boxes: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """The pairs that claim one place: the lower index, the higher, and their IoU. It compares only level boxes."""
    order = np.argsort(boxes[:, 1])
    x0, top, x1, bottom = np.ascontiguousarray(boxes[order].T)
    counts = np.searchsorted(top, bottom) - np.arange(len(boxes)) - 1
    one = np.repeat(np.arange(len(boxes)), counts)
    other = one + 1 + np.arange(len(one)) - np.repeat(np.cumsum(counts) - counts, counts)
    width = np.minimum(x1[one], x1[other]) - np.maximum(x0[one], x0[other])
    one, other, width = one[width > 0], other[width > 0], width[width > 0]
    shared, areas = width * (np.minimum(bottom[one], bottom[other]) - top[other]), (x1 - x0) * (bottom - top)
    same = shared >= SAME_PLACE * np.minimum(areas[one], areas[other])
    overlap = shared / (areas[one] + areas[other] - shared)
    one, other = order[one[same]], order[other[same]]
    return np.minimum(one, other), np.maximum(one, other), overlap[same]
