"""A picture with its true boxes: what datasets, the generator and augmentation all pass on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Floats, Pixels, sizes

CHECKED, UNCHECKED = 0, 1  # the order of a model's scores
IGNORED = -1  # counts neither way, in training or in scoring
MIN_SHOWN = 0.8  # of a box's area


@dataclass(frozen=True, eq=False)
class LabelledImage:
    pixels: Pixels  # grey, [height, width]
    boxes: Floats  # [N, 4]: x0, top, x1, bottom in pixels
    states: NDArray[np.int64]  # [N]: CHECKED, UNCHECKED or IGNORED
    generated: bool = False  # known of training crops

    def cut_to_picture(self) -> "LabelledImage":
        """Without the boxes that lie off the picture. One that the edge cuts deeply counts neither way."""
        inside, shown = self.boxes.clip(0, self.pixels.shape[::-1] * 2), shown_shares(self.boxes, self.pixels)
        states = np.where(shown < MIN_SHOWN, IGNORED, self.states)
        return LabelledImage(self.pixels, inside[shown > 0], states[shown > 0])

    def within(self, x0: int, top: int, x1: int, bottom: int) -> "LabelledImage":
        boxes = self.boxes - np.array([x0, top] * 2)
        return LabelledImage(self.pixels[top:bottom, x0:x1], boxes, self.states).cut_to_picture()


def shown_shares(boxes: Floats, pixels: Pixels) -> Floats:
    """How much of each box's area lies on the picture."""
    return sizes(boxes.clip(0, pixels.shape[::-1] * 2)).prod(1) / np.maximum(sizes(boxes).prod(1), 1e-9)
