"""A picture with its true boxes: what datasets, the generator and augmentation all pass on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Floats, Pixels

CHECKED, UNCHECKED = 0, 1  # the order of a model's scores
IGNORED = -1  # counts neither way, in training or in scoring


@dataclass(frozen=True, eq=False)
class LabelledImage:
    pixels: Pixels  # grey, [height, width]
    boxes: Floats  # [N, 4]: x0, top, x1, bottom in pixels
    states: NDArray[np.int64]  # [N]: CHECKED, UNCHECKED or IGNORED
