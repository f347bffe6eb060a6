"""From paper to pixels: a renderer, a scanner, a fax machine or a phone."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.sheet import DPI, PAPER, Sheet, Spot
from omrkit.datasets.labelled import IGNORED, UNCHECKED
from omrkit.geometry import Pixels, Transform, as_boxes, sizes

KINDS = {"digital": 21, "scan": 42, "bilevel": 15, "fax": 4, "photo": 18}
FAINTEST_CONTRAST = 14  # tones: anything fainter is lost in the noise
LEAST_KEPT = 0.6  # of a box's printed pixels
LEAST_LIKENESS = 0.5  # the correlation with its undamaged self from which a box is still there


def capture(sheet: Sheet, dice: Dice, kind: str | None = None) -> tuple[Sheet, float]:
    """The sheet as captured by one of KINDS, and its pixels for each of the sheet's.

    A box that the damage has made unreadable counts neither way.
    """
    kind = kind or dice.pick(KINDS)
    dpi = DPI if kind == "fax" else dice.pick({DPI: 5, 150: 3, dice.uniform(100, 150): 1.6, dice.uniform(72, 100): 0.7})
    scale = (max(dpi, 130) if kind == "bilevel" else dpi) / DPI
    clean = _placed(sheet, dice, kind, scale)
    pixels = clean.pixels
    if kind != "digital":
        pixels = softened(pixels, dice, scale * (1.5 if kind == "photo" else 1))
    if kind in ("bilevel", "fax"):
        pixels = _bilevel(pixels, dice, coarse=kind == "fax")
    elif kind != "digital":
        pixels = noisy(_lit(pixels, dice) if kind == "photo" else toned(pixels, dice), dice)
    if dice.chance({"digital": 0.25, "scan": 0.65, "photo": 0.9}.get(kind, 0.1)):
        pixels = compressed(pixels, dice)
    captured = replace(clean, pixels=pixels)
    lost = np.array([not _survives(spot, clean, captured) for spot in captured.spots], bool)
    for index in np.flatnonzero(lost | _lost_with_their_kind(sheet.spots, lost)):
        captured.spots[index].state = IGNORED
    return captured, scale


def softened(pixels: Pixels, dice: Dice, scale: float = 1.0) -> Pixels:
    """Blurred, and perhaps with its ink spread or starved, or sharpened again by the scanner."""
    if dice.chance(0.2):
        changed = (cv2.erode if dice.chance(0.65) else cv2.dilate)(pixels, np.ones((2, 2), np.uint8))
        share = dice.uniform(0.2, 0.6)
        pixels = np.asarray(cv2.addWeighted(changed, share, pixels, 1 - share, 0), np.uint8)
    sigma = scale * dice.spread(0.35, 1.15)
    soft = cv2.GaussianBlur(pixels, (0, 0), sigma, sigmaY=sigma * dice.spread(0.7, 1.4))
    if dice.chance(0.2):
        soft = cv2.addWeighted(soft, 1.8, cv2.blur(soft, (5, 5)), -0.8, 0)
    return np.asarray(soft, np.uint8)


def toned(pixels: Pixels, dice: Dice) -> Pixels:
    black = dice.uniform(0, 50) if dice.chance(0.8) else dice.uniform(50, 140)
    white = dice.pick({255: 3, dice.uniform(255, 280): 2, dice.uniform(max(190, black + 90), 255): 4})
    curve = black + (white - black) * np.linspace(0, 1, 256) ** dice.spread(0.7, 1.7)
    return np.asarray(cv2.LUT(pixels, np.clip(curve, 0, 255).astype(np.uint8)), np.uint8)


def noisy(pixels: Pixels, dice: Dice) -> Pixels:
    return np.asarray(
        cv2.addWeighted(pixels, 1, dice.grain(*pixels.shape), dice.spread(0.5, 8), 0, dtype=cv2.CV_8U), np.uint8
    )


def compressed(pixels: Pixels, dice: Dice) -> Pixels:
    _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, round(dice.triangular(15, 95, 70))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.uint8)


def _placed(sheet: Sheet, dice: Dice, kind: str, scale: float) -> Sheet:
    """The sheet at the capture's resolution: skewed on the glass, or seen at an angle on a desk."""
    width, height = round(sheet.width * scale), round(sheet.height * scale)
    to_capture = Transform.scaling(width / sheet.width, height / sheet.height)
    pixels = sheet.pixels if scale == 1 else cv2.resize(sheet.pixels, (width, height), interpolation=cv2.INTER_AREA)
    if kind != "digital":
        skew = dice.gauss(0, dice.pick({0.6: 6, 2.5: 2.5, 6: 1 + 3 * (kind == "photo"), 25: 2.5 * (kind == "photo")}))
        view = Transform.shift(-width / 2, -height / 2).then(Transform.rotation(skew))
        if kind == "photo":
            tilt, size = np.eye(3), dice.uniform(0.8, 1.05)
            tilt[2, :2] = dice.arrays.normal(0, 0.09, 2) / max(width, height)
            view = view.then(Transform(tilt)).then(Transform.scaling(size, size * dice.uniform(0.88, 1.1)))
        view = view.then(Transform.shift(width / 2, height / 2))
        ground = np.full((height, width), PAPER if dice.chance(0.8) else dice.uniform(0, 200), np.uint8)
        if kind == "photo":
            desk = dice.uniform(10, 200) + dice.uniform(0, 30) * dice.clouds(height, width, dice.spread(3, 60))
            desk += dice.uniform(0, 200) * np.maximum(dice.clouds(height, width, dice.uniform(3, 9)) - 2, 0)  # crumbs
            ground = np.clip(desk, 0, 255).astype(np.uint8)
        matrix = view.between_centres().matrix
        pixels = cv2.warpPerspective(pixels, matrix, (width, height), ground, borderMode=cv2.BORDER_TRANSPARENT)
        to_capture = to_capture.then(view)
    decoys = [(x, y) for x, y in to_capture.points(np.reshape(sheet.decoys, (-1, 2))).tolist()]
    spots = [spot.mapped(to_capture) for spot in sheet.spots]
    return Sheet(np.asarray(pixels, np.uint8), spots, decoys=decoys, from_paper=to_capture)


def _lit(pixels: Pixels, dice: Dice) -> Pixels:
    """Uneven light, and perhaps the edge of a shadow."""
    height, width = pixels.shape
    light = dice.uniform(0.55, 1) + dice.uniform(0.02, 0.1) * dice.clouds(200, 200, dice.uniform(30, 160))
    if dice.chance(0.5):
        shadow = np.clip(dice.clouds(200, 200, 120) * dice.spread(2, 30), 0, 1)
        light = light * (1 - dice.uniform(0.15, 0.55) * shadow)
    light = cv2.resize((np.clip(light, 0.2, 1) * 255).astype(np.uint8), (width, height))
    return np.asarray(cv2.multiply(toned(pixels, dice), light, scale=1 / 255), np.uint8)


def _bilevel(pixels: Pixels, dice: Dice, coarse: bool) -> Pixels:
    """Black and white, by a threshold or by dithering; `coarse` halves the lines, as a fax's standard mode does."""
    height, width = pixels.shape
    if coarse:
        pixels = np.asarray(cv2.resize(pixels, (width, height // 2), interpolation=cv2.INTER_AREA), np.uint8)
    if dice.chance(0.25):
        stretched = cv2.convertScaleAbs(cv2.subtract(pixels, np.full_like(pixels, 50)), alpha=dice.uniform(1.25, 1.45))
        black = ~np.asarray(Image.fromarray(stretched).convert("1"))
    else:
        black = pixels + dice.spread(2, 22) * dice.grain(*pixels.shape) < dice.uniform(135, 195)
    return np.asarray(
        cv2.resize((~black).astype(np.uint8) * 255, (width, height), interpolation=cv2.INTER_NEAREST), np.uint8
    )


def _lost_with_their_kind(spots: list[Spot], lost: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Where most empty boxes of a size are lost, so are the others, though a mark or a rule is left in their place."""
    empty = np.array([spot.state == UNCHECKED for spot in spots], bool)
    _, kinds = np.unique(sizes(as_boxes([spot.box for spot in spots])).round(), axis=0, return_inverse=True)
    return (2 * np.bincount(kinds, lost & empty) > np.bincount(kinds, empty))[kinds]


def _survives(spot: Spot, clean: Sheet, captured: Sheet) -> bool:
    x0, top, x1, bottom = spot.box
    around = (x0 - 3, top - 3, x1 + 3, bottom + 3)
    if min(clean.view(around).shape) < 4:
        return True  # off the page
    before, after = (cv2.blur(sheet.view(around), (3, 3)) for sheet in (clean, captured))
    likeness = cv2.matchTemplate(after, before, cv2.TM_CCOEFF_NORMED)[0, 0]
    if likeness < LEAST_LIKENESS or np.ptp(after) < FAINTEST_CONTRAST:
        return False
    if np.median(before) < 128:  # light on dark, or filled
        return True
    # A rule through the box can be alike enough on its own, so each printed pixel has the same say here.
    printed, trace = clean.view(around), cv2.erode(captured.view(around), np.ones((3, 3), np.uint8))
    inked = printed < np.median(printed) - 2 * FAINTEST_CONTRAST
    if (trace[inked] < after.max() - FAINTEST_CONTRAST).sum() < LEAST_KEPT * inked.sum():
        return False
    if spot.mark is None:
        return True
    columns, rows = np.clip(spot.mark.astype(int), 0, [captured.width - 1, captured.height - 1]).T
    darkest = np.minimum(captured.pixels[rows, columns], captured.pixels[rows - 1, columns - 1])
    return bool((darkest < np.percentile(after, 90) - FAINTEST_CONTRAST).mean() > 0.4)
