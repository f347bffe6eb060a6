"""The pair classifier's crops: a box of the copy and of the reference, both in the reference's frame."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from PIL import Image

from omrkit.geometry import Floats, Pixels, centres, sizes
from omrkit.inference.prepare import PAPER, USUAL_LONG_SIDE, page_scale
from omrkit.reading.page import Raster, SourcePage
from omrkit.template.ink import correlated

BOX = 16  # px a side: whatever its shape, a box is drawn as a square
SURROUNDINGS = 128  # px a side: room to tell a tick from a line or a stamp
VIEW = 64  # px a side of the crop, into which the surroundings are squeezed
CORE = 40  # px a side of the part by which the two crops are registered
PLAY = 4  # px by which they may be out
OFF_CENTRE_COST = 0.005  # of the fits' range, a square px: of equal fits, as on bare paper, the middle one is taken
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
_NEAR = slice(_CORE.start, _CORE.stop + 2 * PLAY)

Warp = Callable[[Floats], Floats]
"""Carries points [N, 2] from the reference's page to a copy's."""


class Blanks(NamedTuple):
    """How the boxes of a reference's page look when they are empty."""

    views: Pixels  # [N, VIEW, VIEW]
    cores: Pixels  # [N, CORE, CORE]

    def of(self, chosen: ArrayLike) -> "Blanks":
        return Blanks(*(array[np.asarray(chosen)] for array in self))


def blanks(page: SourcePage, boxes: Floats, checked: Sequence[bool]) -> Blanks:
    """A marked box is shown as the most alike empty one on bare paper, since its own mark may reach far."""
    marked, empty, shown = np.flatnonzero(checked), boxes[np.logical_not(checked)], boxes.copy()
    for at in marked if len(empty) else ():
        shown[at] = empty[np.abs(np.log(sizes(empty) / sizes(boxes[[at]]))).sum(1).argmin()]
    tones = _surroundings(page, shown, np.asarray, None)[:, PLAY:-PLAY, PLAY:-PLAY]
    for at in marked:
        tones[at, (_DISTANCE >= 1.2) | (not len(empty))] = np.median(tones[at])
    return Blanks(_squeezed(tones), tones[:, _CORE, _CORE].copy())


def pairs(page: SourcePage, boxes: Floats, looks: Sequence[Blanks], warp: Warp, drawn: Raster | None = None) -> Pixels:
    """[N, 2, VIEW, VIEW]: the copy `page`, then the reference in that one of its `looks` which is most like it.

    `warp` carries the reference's `boxes` to the copy. `drawn` is the whole of `page` at any scale.
    """
    wide = _surroundings(page, boxes, warp, drawn)
    near = wide[:, _NEAR, _NEAR].astype(np.float32)
    look, fits = max(((look, _fits(near, look.cores)) for look in looks), key=lambda way: way[1].max((1, 2)).sum())
    off_centre = np.square(np.indices(fits.shape[1:]) - PLAY).sum(0)
    fits -= OFF_CENTRE_COST * (np.ptp(fits, (1, 2), keepdims=True) + 1) * off_centre
    down, across = np.divmod(fits.reshape(len(fits), -1).argmax(1), 2 * PLAY + 1)
    registered = sliding_window_view(wide, (SURROUNDINGS,) * 2, (1, 2))[np.arange(len(wide)), down, across]
    return np.stack([_squeezed(registered), look.views], axis=1)


def _surroundings(page: SourcePage, boxes: Floats, warp: Warp, drawn: Raster | None) -> Pixels:
    """[N, side, side]: what `page` shows around each of the reference's boxes, with a margin of PLAY."""
    middles, steps = centres(boxes), sizes(boxes) / BOX
    frames = np.stack([warp(middles + steps * step) for step in ([1, 0], [0, 1], [0, 0])], axis=1)
    side = BOX * float(np.median(np.linalg.norm((frames[:, :2] - frames[:, 2:]) * [1, page.pixel_aspect], axis=2)))
    scale = min(DRAWN_BOX / side, MAX_ZOOM * page_scale(page, USUAL_LONG_SIDE))
    if drawn is None or not 1 / MAX_RESCALING < drawn.pixels.shape[1] / page.width / scale < MAX_RESCALING:
        drawn = page.render(scale)
    picture, frames = Image.fromarray(drawn.pixels).convert("L"), drawn.to_page.inverse().points(frames)

    def sampled(frame: Floats, side: int, resampling: Image.Resampling) -> Image.Image:
        across, down = frame[:2] - frame[2]
        affine = np.transpose([across, down, frame[2] - (across + down) * side / 2]).ravel().tolist()
        return picture.transform((side, side), Image.Transform.AFFINE, affine, resampling, fillcolor=PAPER)

    # Interpolation is slow, and is lost on the outer part, which is squeezed.
    tones = np.array([sampled(frame, SURROUNDINGS + 2 * PLAY, Image.Resampling.NEAREST) for frame in frames])
    tones[:, _NEAR, _NEAR] = [sampled(frame, CORE + 2 * PLAY, Image.Resampling.BILINEAR) for frame in frames]
    return tones


def _fits(near: Floats, cores: Pixels) -> Floats:
    """How well the reference's print fits each place in the copy, [N, 2 * PLAY + 1, 2 * PLAY + 1]."""
    centred = cores - cores.mean((1, 2), np.float32, keepdims=True)
    return correlated(near, centred / (np.linalg.norm(centred, axis=(1, 2), keepdims=True) + 1))


def _squeezed(tones: Pixels) -> Pixels:
    return np.rint(_SQUEEZE @ tones.astype(np.float32) @ _SQUEEZE.T).astype(np.uint8)
