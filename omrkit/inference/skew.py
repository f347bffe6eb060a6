"""The angle of a page's print. Lines of text and rules each put a streak through the middle of its spectrum."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from omrkit.geometry import Floats, Pixels, Transform, centres, sizes
from omrkit.reading.limits import MAX_PIXELS

SIDE = 256  # px of the thumbnail, in which lines of text are still told apart
MIN_WAVES = 12  # across it: longer ones are light and shade
MAX_WAVES = 120
SPREAD = np.array([1, 2, 3, 2, 1])  # over neighbouring degrees, since perspective fans the lines out
STEEP = 8  # degrees from which the model begins to miss boxes
MAX_GROWTH = 3  # of a picture's area as it is turned: a long strip holds no steep page
LEVEL = 2.0  # degrees within which boxes line up with the picture
MIN_BOXES = 4  # that can show it
MAX_BOXES = 50  # that are consulted


def skew_to_undo(pixels: Pixels, sure_boxes: Floats) -> int:
    """The skew of a picture's print, or 0 if it is best read as it is. The boxes are in its pixels."""
    if _line_up_level(sure_boxes) or abs(skew := skew_of_print(pixels)) < STEEP:
        return 0
    height, width = pixels.shape[:2]
    turned = sizes(Transform.rotation(skew).boxes((0, 0, width, height))).prod()
    return skew if turned < min(MAX_GROWTH * width * height, 0.99 * MAX_PIXELS) else 0


def _line_up_level(boxes: Floats) -> bool:
    if len(boxes) < MIN_BOXES:
        return False
    middles = centres(boxes) @ np.array([1, 1j])
    steps = middles - middles[:MAX_BOXES, None]
    nearest = np.take_along_axis(steps, np.abs(steps).argpartition(1)[:, 1:2], 1)
    return bool((np.abs((np.angle(nearest, deg=True) + 45) % 90 - 45) < LEVEL).mean() > 0.5)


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
    waves = np.exp(1j * np.radians(np.arange(-90, 90)))[:, None] * np.arange(MIN_WAVES, MAX_WAVES)
    return np.asarray(np.rint(waves.imag) % SIDE * (SIDE // 2 + 1) + np.rint(waves.real), np.intp)
