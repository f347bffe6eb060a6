"""The ink round each box, on a page whose text is not read: rules between boxes, and captions that look alike."""

import numpy as np
from PIL import Image

from omrkit.geometry import Floats, Pixels, Transform, centres, sizes
from omrkit.questions.linking.positions import Positions
from omrkit.questions.linking.spatial import Indices, follow, take

SAMPLES = 4  # to a box's side
ALONG = 0.75 + np.arange(6 * SAMPLES, dtype=np.float32) / SAMPLES  # box sides from a middle, starting past the outline
ACROSS = np.arange(-3, 4, dtype=np.float32) / SAMPLES  # wider than a line of print, which only a rule is
COARSE_SAMPLES = 2.5  # to a box's side, at which words blur into lines
SIDEWAYS = 1.3  # the ratio of the changes across and down, which no upright page of 250 went beyond
PAPER = 0.8  # the quantile of the grey levels round a box that is its paper
GRAIN = 0.03  # the darkness up to which paper is blank
GAIN = 4  # brings the features to the spread of the others
CAPTION = 4 * SAMPLES  # samples along a strip that are compared between boxes
_WAYS = np.array([[-1, 0], [1, 0], [0, -1], [0, 1]])  # of DIRECTIONS
_FRAMES = [[0, 1, 2, 3], [1, 0, 2, 3], [2, 3, 0, 1], [3, 2, 0, 1]]  # for each: ahead, behind and the two sides


def lies_sideways(boxes: Floats, pixels: Pixels, to_pixels: Transform) -> bool:
    """Whether the print runs down the page. Seen coarsely, it changes more from line to line than along a line."""
    grey = _reduced(pixels, np.median(sizes(to_pixels.boxes(boxes)).min(1)) / COARSE_SAMPLES)[0].astype(np.int16)
    changes = [np.abs(np.diff(grey, axis=axis)).sum() for axis in (1, 0)]
    across, down = np.abs(to_pixels.matrix[:2, :2]).T @ changes
    return bool(across > SIDEWAYS * down)


def _reduced(pixels: Pixels, about: float) -> tuple[Pixels, int]:
    factor = max(1, round(about))
    return np.asarray(Image.fromarray(pixels).reduce(factor).convert("L")), factor


def strips_round(upright_boxes: Floats, pixels: Pixels, to_pixels: Transform) -> Floats:
    """The darkness [4, ALONG, ACROSS, boxes], from 0 to 1, of a strip that leaves each box in each direction."""
    middles, size = centres(upright_boxes), sizes(upright_boxes)
    side = max(np.median(size.min(1)), 1e-3)
    origins = to_pixels.points(middles)
    axes = to_pixels.points(middles + side * np.eye(2)[:, None]) - origins  # [x or y, boxes, 2]: a side, in pixels
    grey, factor = _reduced(pixels, np.median(np.linalg.norm(axes, axis=2)) / SAMPLES)
    strips = []
    for way in _WAYS:
        along, across = np.tensordot(way, axes, 1), np.tensordot(np.abs(way[::-1]), axes, 1)
        starts = origins + along * (size @ np.abs(way) / side - 1)[:, None] / 2  # further out for a long box
        start, step, aside = ((own.T / factor).astype(np.float32)[:, None, None] for own in (starts, along, across))
        x, y = (start + step * ALONG[:, None, None] + aside * ACROSS[:, None]).astype(np.intp)
        strips.append(grey.take(y.clip(0, grey.shape[0] - 1) * grey.shape[1] + x.clip(0, grey.shape[1] - 1)))
    around = np.sort(np.concatenate(strips)[::3, ::3].reshape(-1, len(size)), axis=0, kind="stable")
    paper = np.maximum(around[int(PAPER * (len(around) - 1))], 1).astype(np.float32)
    return np.maximum(1 - GRAIN - strips / paper, 0)


def ink_features(strips: Floats, positions: Positions) -> Floats:
    """[4, boxes, F]: what each box sees in each direction, as far as the next box. `positions` are in box sides."""
    clear = (ALONG[:, None] < positions.gaps[:, None] + 0.25).astype(np.float32)
    dark = np.sqrt(strips) * clear[:, :, None]
    ruled = np.maximum(dark[:, 1:], dark[:, :-1]).min(2)
    profiles = dark[:, :, 2:-2].mean(2)
    edges = [np.abs(np.diff(dark, axis=axis)).mean((1, 2)) for axis in (1, 2)]  # show which way the print runs
    summary = np.stack([ruled.max(1), ruled[:, :SAMPLES].max(1), dark.mean((1, 2)), *edges], axis=1)
    of_page = np.broadcast_to(summary.mean(2, keepdims=True), summary.shape)
    alike = []
    for first, frame in zip(positions.next, _FRAMES, strict=True):
        others = np.stack([first, take(first, first, -1), np.where(first < 0, -1, follow(first)[0])])
        alike.append(_likeness(profiles[frame, :CAPTION], clear[frame, :CAPTION], others))
    coarse = (profiles[:, ::2] + profiles[:, 1::2]) / 2
    return GAIN * np.concatenate([coarse, summary, of_page, alike], axis=1).swapaxes(1, 2)


def _likeness(profiles: Floats, clear: Floats, others: Indices) -> Floats:
    """[4 * K, boxes]: how much ink each box's strips [4, samples, boxes] share with those of others [K, boxes]."""
    shared = clear[:, :, None] * clear.take(others, 2) * (others >= 0)
    own, its = profiles[:, :, None] * shared, profiles.take(others, 2) * shared
    both, either = np.minimum(own, its).sum(1), np.maximum(own, its).sum(1)
    return ((2 * both - either) / (1 + either)).reshape(-1, others.shape[1])
