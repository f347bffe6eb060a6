"""Changes of tone and sharpness that leave a picture's boxes where they are."""

from dataclasses import replace

import cv2
import numpy as np

from omrkit.datasets.labelled import LabelledImage
from omrkit.datasets.synth import capture
from omrkit.datasets.synth.rng import Rng
from omrkit.geometry import Pixels, sizes

MIN_PIXELS = 8  # across a box, once its picture has been coarsened
SWELLING_PIXELS = 9  # across a box that stays open when its outline swells
MAX_RIPPLE = 1.5  # px: too little to move a box off its label


def worn(image: LabelledImage, rng: Rng) -> LabelledImage:
    """A real page, or a part of one, as another scanner might have given it."""
    pixels = image.pixels
    if rng.chance(0.3):
        pixels = capture.softened(pixels, rng, 0.7)
    if rng.chance(0.12):
        pixels = _thresholded(pixels, rng)
    smallest = np.median(sizes(image.boxes).min(1)) if len(image.boxes) else np.inf
    if rng.chance(0.16) and smallest > SWELLING_PIXELS:
        pixels = _swollen(pixels, rng)
    if rng.chance(0.25) and (scale := max(rng.uniform(0.5, 0.9), MIN_PIXELS / smallest)) < 1:
        coarse = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        pixels = np.asarray(cv2.resize(coarse, pixels.shape[::-1], interpolation=cv2.INTER_CUBIC), np.uint8)
    for damage, chance in ((capture.toned, 0.6), (capture.noisy, 0.3), (capture.compressed, 0.2)):
        if rng.chance(chance):
            pixels = damage(pixels, rng)
    return replace(image, pixels=pixels)


def _thresholded(pixels: Pixels, rng: Rng) -> Pixels:
    """Nearly black and white, against the paper nearby. Faint print is darkened, not lost."""
    paper = cv2.blur(cv2.dilate(pixels, np.ones((31, 31), np.uint8)), (31, 31))
    return 255 - np.asarray(cv2.convertScaleAbs(cv2.subtract(paper, pixels), alpha=rng.uniform(1.5, 4)), np.uint8)


def _swollen(pixels: Pixels, rng: Rng) -> Pixels:
    """With heavy strokes, as a copy of a copy has them."""
    soft = np.asarray(cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.6, 1.1)), np.uint8)
    return _thresholded(soft, rng)


def rippled(image: LabelledImage, rng: Rng) -> LabelledImage:
    """Now and then with wavering lines, as a crumpled sheet, a slipping feeder or a hand gives them."""
    if not rng.chance(0.12):
        return image
    (height, width), length = image.pixels.shape, rng.spread(4, 40)
    reach = min(1.2, 0.07 * length) * rng.uniform(0.5, 1)  # px
    places = np.indices((height, width), np.float32)
    rows, columns = (
        axis + (reach * rng.clouds(height, width, length)).clip(-MAX_RIPPLE, MAX_RIPPLE) for axis in places
    )
    pixels = cv2.remap(image.pixels, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return replace(image, pixels=np.asarray(pixels, np.uint8))


def relit(image: LabelledImage, rng: Rng) -> LabelledImage:
    """Now and then in dark mode, in faded ink or in poor light."""
    kind = rng.pick({"as it is": 96, "dark mode": 2, "faded": 1, "dim": 1})
    if kind == "as it is":
        return image
    contrast = rng.spread(0.4, 0.7)
    black, white = {
        "dark mode": (rng.uniform(190, 255), rng.uniform(0, 60)),
        "faded": (255 * (1 - contrast), 255),
        "dim": (0, 255 * contrast),
    }[kind]
    return replace(image, pixels=np.linspace(black, white, 256).round().astype(np.uint8)[image.pixels])
