"""What a copy has at a box that the reference has not: a second opinion beside the model's."""

from enum import Enum, auto

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageFilter

from omrkit.answers.like.ink import seen_through
from omrkit.geometry import Floats, Pixels, Transform, centres, sizes
from omrkit.reading.page import Raster

BOX, VIEW = 20, 48  # px a side, at which a box and its surroundings are compared
PLAY = 4  # px by which the two may be out of register
PRINT, MARK, TRACE = 35, 50, 28  # ink, of 255: printed on the reference; surely a mark; perhaps a faint one
USUAL_PRINT = 150  # the ink of an outline in a good scan
SMEAR = 1.8  # px
SAME_OUTLINE = 0.8  # the share of a box's printed outline that the copy must show
MARKED = 0.1  # the share of a box's free inside that a tick covers
GRAZED = 22  # px of ink on and near a box: a stroke as long as its side
CLEAN = 3  # px

_DISTANCE = np.abs(np.indices((VIEW, VIEW)) - (VIEW - 1) / 2).max(0) / (BOX / 2)  # 1 on the box's outer edge


class Sight(Enum):
    NO_BOX = auto()
    CLEAN = auto()
    UNCLEAR = auto()
    GRAZED = auto()
    MARKED = auto()


def blank_views(raster: Raster, boxes: Floats, checked: list[bool]) -> Pixels:
    """The ink around each box of the reference, [N, VIEW, VIEW]. A marked box borrows the inside of an empty one."""
    picture, to_raster = Image.fromarray(raster.pixels).convert("L"), raster.to_page.inverse()
    views = np.array([_view(picture, _from_view(box).then(to_raster), VIEW) for box in boxes], np.uint8)
    empty = np.flatnonzero(np.logical_not(checked))
    for index in np.flatnonzero(checked):
        unlike = np.abs(np.log(sizes(boxes[empty]) / sizes(boxes)[index])).sum(1)
        twin = views[empty[unlike.argmin()]] if len(empty) else 0
        views[index] = np.where(_DISTANCE < 1.2, twin, views[index])
    return views


def compare(picture: Image.Image, to_picture: Transform, box: Floats, blank: Pixels) -> Sight:
    """`to_picture` maps the reference's page, on which `box` lies, to the copy's picture."""
    wide = _view(picture, Transform.shift(-PLAY, -PLAY).then(_from_view(box)).then(to_picture), VIEW + 2 * PLAY)
    pattern = (blank - blank[_DISTANCE < 1.4].mean()) * (_DISTANCE < 1.4)
    windows = sliding_window_view(np.minimum(wide, max(MARK, int(blank.max()))), (VIEW, VIEW))
    down, across = np.unravel_index(np.tensordot(windows, pattern).argmax(), windows.shape[:2])
    seen = wide[down : down + VIEW, across : across + VIEW]
    outline = (blank > blank[_DISTANCE < 1.1].max() / 2) & (np.abs(_DISTANCE - 0.85) < 0.25)
    if not outline.any() or ((darkness := _spread(seen, 3)[outline]) > TRACE).mean() < SAME_OUTLINE:
        return Sight.NO_BOX
    # A pale copy has pale marks, and a blurred one has its print smeared into the box.
    print_ink = float(np.median(darkness))
    smear = np.asarray(Image.fromarray(blank).filter(ImageFilter.GaussianBlur(SMEAR))) / float(
        np.median(blank[outline])
    )
    added = (seen - 1.5 * print_ink * smear) * np.clip(USUAL_PRINT / print_ink, 1, 2)
    inside, near = (blank < PRINT) & (_DISTANCE < 0.55), (_spread(blank, 5) < PRINT) & (_DISTANCE < 1.6)
    if inside.sum() < BOX:
        return Sight.UNCLEAR
    if (added[inside] > MARK).mean() > MARKED:
        return Sight.MARKED
    if (added[near] > MARK).sum() > GRAZED:
        return Sight.GRAZED
    return Sight.CLEAN if (added[inside] > TRACE).sum() <= CLEAN else Sight.UNCLEAR


def _from_view(box: Floats) -> Transform:
    (middle,), (size,) = centres(box[None]), sizes(box[None])
    return Transform.shift(-VIEW / 2, -VIEW / 2).then(Transform.scaling(*size / BOX)).then(Transform.shift(*middle))


def _view(picture: Image.Image, to_picture: Transform, side: int) -> Pixels:
    tones = np.asarray(seen_through(picture, to_picture, (side, side), beyond=255))
    paper = max(float(np.quantile(tones, 0.75)), 1)
    return np.clip(255 - tones * (255 / paper), 0, 255).astype(np.uint8)


def _spread(ink: Pixels, side: int) -> Pixels:
    return np.asarray(Image.fromarray(np.ascontiguousarray(ink)).filter(ImageFilter.MaxFilter(side)))
