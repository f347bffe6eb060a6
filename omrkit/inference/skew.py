"""The angle of a page's print. Lines of text and rules each put a streak through the middle of its spectrum."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from omrkit.geometry import Pixels

SIDE = 256  # px of the thumbnail, in which lines of text are still told apart
LOWEST, HIGHEST = 12, 120  # waves across it: longer ones are light and shade
SPREAD = np.array([1, 2, 3, 2, 1])  # over neighbouring degrees, since perspective fans the lines out


def skew_of_print(pixels: Pixels) -> int:
    """Clockwise degrees from -45 to 44; a quarter turn makes no difference. 0 for bare paper."""
    picture = Image.fromarray(pixels)
    tones = np.asarray(picture.reduce(-(-max(picture.size) // SIDE)).convert("L"), np.float32)
    # Only fine detail is kept, or the thumbnail's own edges would be the strongest lines.
    detail = np.zeros((SIDE, SIDE), np.float32)
    sharp = 4 * tones[1:-1, 1:-1] - tones[:-2, 1:-1] - tones[2:, 1:-1] - tones[1:-1, :-2] - tones[1:-1, 2:]
    detail[: len(sharp), : sharp.shape[1]] = sharp
    power = np.square(np.abs(np.fft.rfft2(detail).take(_rays()))).sum(1).reshape(2, 90).sum(0)
    spread = np.convolve(np.pad(power, len(SPREAD) // 2, "wrap"), SPREAD, "valid")
    return (int(spread.argmax()) + 45) % 90 - 45


@cache
def _rays() -> NDArray[np.intp]:
    """For each degree from -90, the places along it in a flattened half spectrum."""
    waves = np.exp(1j * np.radians(np.arange(-90, 90)))[:, None] * np.arange(LOWEST, HIGHEST)
    return np.asarray(np.rint(waves.imag) % SIDE * (SIDE // 2 + 1) + np.rint(waves.real), np.intp)
