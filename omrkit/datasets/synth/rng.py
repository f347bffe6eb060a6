"""The one source of chance, so that a seed gives the same page again."""

import math
import random
from collections.abc import Mapping
from functools import cache
from typing import TypeVar

import cv2
import numpy as np

from omrkit.geometry import Floats

Choice = TypeVar("Choice")
NOISE_SIDE = 2048  # px


@cache
def _noise() -> Floats:
    return np.random.default_rng(0).standard_normal((NOISE_SIDE, NOISE_SIDE), dtype=np.float32)


class Rng(random.Random):
    def __init__(self, seed: int | str) -> None:
        super().__init__(seed)
        self.arrays = np.random.default_rng(self.getrandbits(64))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def spread(self, low: float, high: float) -> float:
        """Between the two, with each doubling as likely as the next."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def pick(self, weights: Mapping[Choice, float]) -> Choice:
        return self.choices(list(weights), list(weights.values()))[0]

    def grain(self, height: int, width: int) -> Floats:
        """Unit noise a pixel. It is cut from one stored sheet, as drawing it anew would cost more than the page."""
        noise = _noise()
        if max(height, width) > NOISE_SIDE:
            noise = np.tile(noise, (height // NOISE_SIDE + 1, width // NOISE_SIDE + 1))
        top, left = self.randint(0, noise.shape[0] - height), self.randint(0, noise.shape[1] - width)
        return noise[top : top + height, left : left + width]

    def clouds(self, height: int, width: int, size: float) -> Floats:
        """Noise of about unit strength that changes smoothly over `size` pixels."""
        coarse = self.grain(int(height / size) + 2, int(width / size) + 2)
        return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR), np.float32)
