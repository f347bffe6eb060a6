"""The boxes that most copies in a stack show, and for which the reference has no column."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from omrkit.geometry import Floats, as_boxes, overlaps

if TYPE_CHECKING:
    from omrkit.template.copies import Copy

SAME_PLACE = 0.3  # IoU, between the boxes of two copies on the reference's page
MIN_COPIES = 2  # that must show a box: on one alone it may be handwriting
MIN_SHARE = 0.4  # of the copies; what detection missed on the reference, it misses on some of them too
MAX_COPIES = 50  # of each page that are counted, since every stray find is kept


class MissedBoxes:
    def __init__(self) -> None:
        self._copies: Counter[int] = Counter()
        self._boxes: dict[int, Floats] = defaultdict(lambda: as_boxes([]))
        self._votes: dict[int, Floats] = defaultdict(lambda: np.zeros(0))

    def add(self, copies: "Iterable[Copy]") -> None:
        for page in (page for copy in copies for page in copy.aligned):
            if self._copies[number := page.form_page] < MAX_COPIES:
                same = overlaps(self._boxes[number], extra := as_boxes(page.extra_boxes)) > SAME_PLACE
                new = extra[~same.any(0)]
                self._copies[number] += 1
                self._boxes[number] = np.concatenate([self._boxes[number], new])
                self._votes[number] = np.concatenate([self._votes[number] + same.any(1), np.ones(len(new))])

    def on_page(self, number: int) -> Floats:
        """[N, 4] on that page of the reference, from its top."""
        boxes = self._boxes[number][self._votes[number] >= max(MIN_COPIES, MIN_SHARE * self._copies[number])]
        return boxes[boxes[:, 1].argsort()]

    @property
    def counts(self) -> dict[int, int]:
        """For each page of the reference that lacks any."""
        return {number: count for number in sorted(self._copies) if (count := len(self.on_page(number)))}
