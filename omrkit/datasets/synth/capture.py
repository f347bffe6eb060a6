"""From paper to pixels: a renderer, a scanner, a fax machine or a phone."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from omrkit.datasets.labelled import IGNORED, MIN_SHOWN, UNCHECKED, shown_shares
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import DPI, PAPER, Sheet, Spot
from omrkit.geometry import Pixels, Transform, as_boxes, sizes

KINDS = {"digital": 30, "scan": 25, "bilevel": 11, "fax": 3, "archive": 21, "photo": 13}
IN_GREY = ("digital", "scan", "photo")
FAINTEST_CONTRAST = 14  # tones: anything fainter is lost in the noise
MIN_KEPT = 0.6  # of a box's printed pixels
MIN_LIKENESS = 0.5  # the correlation with its undamaged self from which a box is still there


def capture(sheet: Sheet, rng: Rng, kind: str | None = None) -> tuple[Sheet, float]:
    """The sheet as captured by one of KINDS, and its pixels for each of the sheet's.

    A box that the damage has made unreadable counts neither way, and nor does one that runs off the paper.
    """
    faint = 3 * sum(spot.faint for spot in sheet.spots) > len(sheet.spots)
    kind = kind or rng.pick({name: KINDS[name] for name in IN_GREY} if faint else KINDS)
    dpi = DPI if kind == "fax" else rng.pick({DPI: 5, 150: 3, rng.uniform(100, 150): 1.6, rng.uniform(72, 100): 0.4})
    scale = {"bilevel": max(dpi, 130), "archive": DPI}.get(kind, dpi) / DPI
    clean = _placed(sheet, rng, kind, scale)
    pixels = clean.pixels
    if kind != "digital":
        pixels = softened(pixels, rng, scale * (1.5 if kind == "photo" else 1))
    if kind == "archive":  # copied in black and white, and then kept as a small grey picture
        scale = rng.uniform(75, 115) / DPI
        clean = _placed(clean, rng, "digital", scale)
        small = cv2.resize(_photocopied(pixels, rng), clean.pixels.shape[::-1], interpolation=cv2.INTER_AREA)
        pixels = np.asarray(small, np.uint8)
    elif kind in ("bilevel", "fax"):
        pixels = _bilevel(pixels, rng, coarse=kind == "fax")
    elif kind != "digital":
        pixels = noisy(_lit(pixels, rng) if kind == "photo" else toned(pixels, rng), rng)
    if rng.chance({"digital": 0.25, "scan": 0.65, "photo": 0.9, "archive": 0.7}.get(kind, 0.1)):
        pixels = compressed(pixels, rng)
    captured = replace(clean, pixels=pixels)
    lost = np.array([not _survives(spot, clean, captured) for spot in captured.spots], bool)
    for index in np.flatnonzero(lost | _lost_with_their_kind(sheet.spots, lost) | _off_the_paper(sheet)):
        captured.spots[index].state = IGNORED
    return captured, scale


def softened(pixels: Pixels, rng: Rng, scale: float = 1.0) -> Pixels:
    """Blurred, and perhaps with its ink spread or starved, or sharpened again by the scanner."""
    if rng.chance(0.2):
        changed = (cv2.erode if rng.chance(0.65) else cv2.dilate)(pixels, np.ones((2, 2), np.uint8))
        share = rng.uniform(0.2, 0.6)
        pixels = np.asarray(cv2.addWeighted(changed, share, pixels, 1 - share, 0), np.uint8)
    sigma = scale * rng.spread(0.35, 1.15)
    soft = cv2.GaussianBlur(pixels, (0, 0), sigma, sigmaY=sigma * rng.spread(0.7, 1.4))
    if rng.chance(0.2):
        soft = cv2.addWeighted(soft, 1.8, cv2.blur(soft, (5, 5)), -0.8, 0)
    return np.asarray(soft, np.uint8)


def toned(pixels: Pixels, rng: Rng) -> Pixels:
    black = rng.uniform(0, 50) if rng.chance(0.8) else rng.uniform(50, 140)
    white = rng.pick({255: 3, rng.uniform(255, 280): 2, rng.uniform(max(190, black + 90), 255): 4})
    curve = black + (white - black) * np.linspace(0, 1, 256) ** rng.spread(0.7, 1.7)
    return np.asarray(cv2.LUT(pixels, np.clip(curve, 0, 255).astype(np.uint8)), np.uint8)


def noisy(pixels: Pixels, rng: Rng) -> Pixels:
    return np.asarray(
        cv2.addWeighted(pixels, 1, rng.grain(*pixels.shape), rng.spread(0.5, 8), 0, dtype=cv2.CV_8U), np.uint8
    )


def compressed(pixels: Pixels, rng: Rng) -> Pixels:
    _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, round(rng.triangular(15, 95, 70))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.uint8)


def _placed(sheet: Sheet, rng: Rng, kind: str, scale: float) -> Sheet:
    """The sheet at the capture's resolution: skewed on the glass, or seen at an angle on a desk."""
    width, height = round(sheet.width * scale), round(sheet.height * scale)
    to_capture = Transform.scaling(width / sheet.width, height / sheet.height)
    pixels = sheet.pixels if scale == 1 else cv2.resize(sheet.pixels, (width, height), interpolation=cv2.INTER_AREA)
    if kind != "digital":
        skew = rng.gauss(0, rng.pick({0.6: 6, 2.5: 2.5, 6: 1 + 3 * (kind == "photo"), 25: 0.7 * (kind == "photo")}))
        view = Transform.shift(-width / 2, -height / 2).then(Transform.rotation(skew))
        if kind == "photo":
            tilt, size = np.eye(3), rng.uniform(0.8, 1.05)
            tilt[2, :2] = rng.arrays.normal(0, 0.09, 2) / max(width, height)
            view = view.then(Transform(tilt)).then(Transform.scaling(size, size * rng.uniform(0.88, 1.1)))
        view = view.then(Transform.shift(width / 2, height / 2))
        ground = np.full((height, width), PAPER if rng.chance(0.8) else rng.uniform(0, 200), np.uint8)
        if kind == "photo":
            desk = rng.uniform(10, 200) + rng.uniform(0, 30) * rng.clouds(height, width, rng.spread(3, 60))
            desk += rng.uniform(0, 200) * np.maximum(rng.clouds(height, width, rng.uniform(3, 9)) - 2, 0)  # crumbs
            ground = np.clip(desk, 0, 255).astype(np.uint8)
        matrix = view.between_centres().matrix
        pixels = cv2.warpPerspective(pixels, matrix, (width, height), ground, borderMode=cv2.BORDER_TRANSPARENT)
        to_capture = to_capture.then(view)
    decoys = [(x, y) for x, y in to_capture.points(np.reshape(sheet.decoys, (-1, 2))).tolist()]
    spots = [spot.mapped(to_capture) for spot in sheet.spots]
    return Sheet(np.asarray(pixels, np.uint8), spots, decoys=decoys, from_paper=sheet.from_paper.then(to_capture))


def _lit(pixels: Pixels, rng: Rng) -> Pixels:
    """Uneven light, and perhaps the edge of a shadow."""
    height, width = pixels.shape
    light = rng.uniform(0.55, 1) + rng.uniform(0.02, 0.1) * rng.clouds(200, 200, rng.uniform(30, 160))
    if rng.chance(0.5):
        shadow = np.clip(rng.clouds(200, 200, 120) * rng.spread(2, 30), 0, 1)
        light = light * (1 - rng.uniform(0.15, 0.55) * shadow)
    light = cv2.resize((np.clip(light, 0.2, 1) * 255).astype(np.uint8), (width, height))
    return np.asarray(cv2.multiply(toned(pixels, rng), light, scale=1 / 255), np.uint8)


def _bilevel(pixels: Pixels, rng: Rng, coarse: bool) -> Pixels:
    """Black and white, by a threshold or by dithering; `coarse` halves the lines, as a fax's standard mode does."""
    height, width = pixels.shape
    if coarse:
        pixels = np.asarray(cv2.resize(pixels, (width, height // 2), interpolation=cv2.INTER_AREA), np.uint8)
    if rng.chance(0.25):
        stretched = cv2.convertScaleAbs(cv2.subtract(pixels, np.full_like(pixels, 50)), alpha=rng.uniform(1.25, 1.45))
        black = ~np.asarray(Image.fromarray(stretched).convert("1"))
    else:
        black = pixels + rng.spread(2, 22) * rng.grain(*pixels.shape) < rng.uniform(135, 195)
    return np.asarray(
        cv2.resize((~black).astype(np.uint8) * 255, (width, height), interpolation=cv2.INTER_NEAREST), np.uint8
    )


def _photocopied(pixels: Pixels, rng: Rng) -> Pixels:
    """Black and white, with strokes that swell or break up from place to place."""
    height, width = pixels.shape
    if rng.chance(0.45):  # a copy of a copy, whose corners are round
        swollen = cv2.erode(pixels, np.ones((rng.randint(1, 3), rng.randint(1, 3)), np.uint8))
        pixels = np.asarray(cv2.GaussianBlur(swollen, (0, 0), rng.uniform(0.6, 1.7)), np.uint8)
    rough = cv2.addWeighted(pixels, 1, rng.grain(height, width), rng.spread(8, 45), 0, dtype=cv2.CV_32F)
    rough = cv2.GaussianBlur(rough, (5, 5), rng.uniform(0.6, 1.3))
    rough = rough + rng.uniform(0, 14) * rng.clouds(height, width, rng.uniform(15, 150))
    return np.asarray(
        cv2.threshold(rough, rng.uniform(135, rng.choice((195, 215))), PAPER, cv2.THRESH_BINARY)[1], np.uint8
    )


def _off_the_paper(sheet: Sheet) -> NDArray[np.bool_]:
    return shown_shares(as_boxes([spot.box for spot in sheet.spots]), sheet.pixels) < MIN_SHOWN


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
    if likeness < MIN_LIKENESS or np.ptp(after) < FAINTEST_CONTRAST:
        return False
    printed, seen, is_dark = clean.view(around), captured.view(around), np.median(before) < 128
    if is_dark:  # light on dark, or filled
        printed, seen, after = 255 - printed, 255 - seen, 255 - after
    # A rule through the box can be alike enough on its own, so each printed pixel has the same say here.
    trace = cv2.erode(seen, np.ones((3, 3), np.uint8))
    inked = printed < np.median(printed) - 2 * FAINTEST_CONTRAST
    if (trace[inked] < after.max() - FAINTEST_CONTRAST).sum() < MIN_KEPT * inked.sum():
        return False
    if spot.mark is None or is_dark:
        return True
    columns, rows = np.clip(spot.mark.astype(int), 0, [captured.width - 1, captured.height - 1]).T
    darkest = np.minimum(captured.pixels[rows, columns], captured.pixels[rows - 1, columns - 1])
    return bool((darkest < np.percentile(after, 90) - FAINTEST_CONTRAST).mean() > 0.4)
