"""The pair classifier's crops: a box of the copy and of the reference, both in the reference's frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from omrkit.geometry import Floats, Pixels, Transform, centres, sizes
from omrkit.inference.prepare import PAPER, USUAL_LONG_SIDE, box_sides, page_scale
from omrkit.reading.deskewed import seen_through
from omrkit.reading.page import Raster, SourcePage

BOX = 16  # px a side: whatever its shape, a box is drawn as a square
SURROUNDINGS = 128  # px a side: room to tell a tick from a line or a stamp
VIEW = 64  # px a side of the crop, into which the surroundings are squeezed
CORE = 40  # px a side of the part by which the two crops are registered
PLAY = 4  # px by which they may be out
DRAWN_BOX = 20  # px a side of a usual box on the page as drawn
MAX_RESCALING = 1.35  # either way, within which a picture that is drawn already will do
MAX_ZOOM = 2  # of the usual working scale, for a page of tiny boxes


def _squeeze(side: int, squeezed: int, middle_share: float) -> Floats:
    """Resampling weights [squeezed, side] that keep a picture's middle sharp and shrink its surroundings.

    `middle_share` of the picture would fit across at the scale of the middle.
    """
    along = np.linspace(-1, 1, squeezed + 1)
    edges = (middle_share * along + (1 - middle_share) * along**3 + 1) * side / 2
    middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges).clip(min=1)
    weights = (1 - np.abs(np.arange(side) + 0.5 - middles[:, None]) / widths[:, None]).clip(min=0)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


_SQUEEZE = _squeeze(SURROUNDINGS, VIEW, VIEW / SURROUNDINGS)
_DISTANCE = np.abs(np.indices((SURROUNDINGS,) * 2) - (SURROUNDINGS - 1) / 2).max(0) / (BOX / 2)  # 1 on the box's edge
_CORE = slice((SURROUNDINGS - CORE) // 2, (SURROUNDINGS + CORE) // 2)


class Blank(NamedTuple):
    """How a box of the reference looks when it is empty."""

    view: Pixels  # [VIEW, VIEW]
    core: Pixels  # [CORE, CORE]


def blanks(page: SourcePage, boxes: Floats, checked: Sequence[bool]) -> list[Blank]:
    """A marked box is shown as the most alike empty one on bare paper, since its own mark may reach far."""
    picture, to_picture = _drawn(page, boxes)
    empty, found = np.flatnonzero(np.logical_not(checked)), []
    for box, is_checked in zip(boxes, checked, strict=True):
        if is_checked and len(empty):
            box = boxes[empty[np.abs(np.log(sizes(boxes[empty]) / sizes(box[None]))).sum(1).argmin()]]
        tones = _tones(picture, _from_view(box).then(to_picture), 0)
        if is_checked:
            tones = np.where((_DISTANCE < 1.2) & bool(len(empty)), tones, int(np.median(tones))).astype(np.uint8)
        found.append(Blank(_squeezed(tones), tones[_CORE, _CORE].copy()))
    return found


def pairs(
    page: SourcePage, boxes: Floats, known: Sequence[Blank], to_page: Sequence[Transform], drawn: Raster | None = None
) -> Pixels:
    """[N, 2, VIEW, VIEW]: the copy `page`, then the reference. Each of `to_page` carries one of its `boxes` there.

    `drawn` is the whole of `page` at any scale.
    """
    picture, to_picture = _drawn(page, to_page[0].boxes(boxes), drawn)
    views = []
    for box, blank, way in zip(boxes, known, to_page, strict=True):
        wide = _tones(picture, _from_view(box).then(way).then(to_picture), PLAY)
        down, across = _register(wide, blank.core)
        views.append([_squeezed(wide[down : down + SURROUNDINGS, across : across + SURROUNDINGS]), blank.view])
    return np.array(views)


def _drawn(page: SourcePage, boxes: Floats, raster: Raster | None = None) -> tuple[Image.Image, Transform]:
    scale = min(DRAWN_BOX / float(np.median(box_sides(page, boxes))), MAX_ZOOM * page_scale(page, USUAL_LONG_SIDE))
    if raster is None or not 1 / MAX_RESCALING < raster.pixels.shape[1] / page.width / scale < MAX_RESCALING:
        raster = page.render(scale)
    return Image.fromarray(raster.pixels).convert("L"), raster.to_page.inverse()


def _from_view(box: Floats) -> Transform:
    (middle,), (size,) = centres(box[None]), sizes(box[None])
    centred = Transform.shift(-SURROUNDINGS / 2, -SURROUNDINGS / 2)
    return centred.then(Transform.scaling(*size / BOX)).then(Transform.shift(*middle))


def _tones(picture: Image.Image, to_picture: Transform, margin: int) -> Pixels:
    side = SURROUNDINGS + 2 * margin
    return np.asarray(seen_through(picture, Transform.shift(-margin, -margin).then(to_picture), (side, side), PAPER))


def _register(wide: Pixels, core: Pixels) -> tuple[int, int]:
    """Where in `wide` the reference's print fits best. Of equal fits, as on bare paper, the middle one."""
    near = wide[_CORE.start : _CORE.stop + 2 * PLAY, _CORE.start : _CORE.stop + 2 * PLAY].astype(np.float32)
    fit = np.tensordot(sliding_window_view(near, core.shape), (core - core.mean()).astype(np.float32))
    off_centre = np.square(np.indices(fit.shape) - PLAY).sum(0)
    down, across = np.unravel_index((fit - 0.005 * (np.ptp(fit) + 1) * off_centre).argmax(), fit.shape)
    return int(down), int(across)


def _squeezed(tones: Pixels) -> Pixels:
    return np.rint(_SQUEEZE @ tones @ _SQUEEZE.T).astype(np.uint8)
