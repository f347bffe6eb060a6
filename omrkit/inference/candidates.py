"""The network's raw boxes, reduced to one a place."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Floats, Transform, intersections, overlaps, sizes

FAINTEST_SCORE = 0.05  # below this, a raw box is not worth a thought
SAME_PLACE = 0.45  # of the smaller box's area: checkboxes never overlap, so two that do are one
SAME_OUTLINE = 0.6  # IoU from which a weaker box helps to place the strongest


@dataclass(frozen=True, eq=False)
class Candidates:
    boxes: Floats  # [N, 4]
    scores: Floats  # [N, 2]: checked, unchecked; not calibrated

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, chosen: NDArray[Any]) -> "Candidates":
        return Candidates(self.boxes[chosen], self.scores[chosen])

    @classmethod
    def joined(cls, parts: list["Candidates"]) -> Self:
        return cls(
            np.concatenate([np.empty((0, 4)), *(part.boxes for part in parts)]),
            np.concatenate([np.empty((0, 2)), *(part.scores for part in parts)]),
        )

    @property
    def strength(self) -> Floats:
        return self.scores[:, 0] + self.scores[:, 1]

    def mapped(self, transform: Transform) -> "Candidates":
        return Candidates(transform.boxes(self.boxes), self.scores)

    def suppressed(self) -> "Candidates":
        """One box for each cluster: as strong as its strongest member, placed and read by the members' vote."""
        ordered = self[np.argsort(self.boxes[:, 1], kind="stable")]
        boxes, strength, areas = ordered.boxes, ordered.strength, sizes(ordered.boxes).prod(1)
        tallest = sizes(boxes)[:, 1].max(initial=0)
        starts = np.searchsorted(boxes[:, 1], boxes[:, 1] - tallest)
        ends = np.searchsorted(boxes[:, 1], boxes[:, 3])
        free = areas > 0
        kept = []
        for best in np.argsort(-strength, kind="stable").tolist():
            if not free[best]:
                continue
            near = starts[best] + np.flatnonzero(free[starts[best] : ends[best]])
            shared = intersections(boxes[None, best], boxes[near])[0]
            near = near[shared >= SAME_PLACE * np.minimum(areas[best], areas[near])]
            free[near] = False
            voters = near[overlaps(boxes[None, best], boxes[near])[0] >= SAME_OUTLINE]
            weights = strength[voters] ** 2
            votes = weights @ ordered.scores[voters]
            box = weights @ boxes[voters] / weights.sum()
            kept.append(Candidates(box[None], votes[None] * strength[best] / votes.sum()))
        return Candidates.joined(kept)
