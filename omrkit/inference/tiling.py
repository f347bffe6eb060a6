"""Run the model over a picture of any size: padded where it is small, in overlapping tiles where it is large."""

import itertools
import math

import numpy as np

from omrkit.geometry import Pixels, Transform, centres, holds
from omrkit.inference.contract import MAX_CANDIDATES, Contract
from omrkit.inference.detections import MIN_SCORE, Detections
from omrkit.inference.model import Model
from omrkit.inference.prepare import PAPER

MAX_TILE = 1664  # px a side: bounds the memory of a model that takes any size
MIN_TILE = 400  # px a side: one that is still too crowded holds noise, and is split no further
TILE_OVERLAP = 128  # px: more than a box, so that each is whole in the tile that answers for it
TUTORIAL_PADDING = 114  # what the colour models were trained to see beyond the page


def scan(pixels: Pixels, model: Model, side: int = MAX_TILE) -> Detections:
    """The candidates in a grey or RGB picture, in its pixels, from tiles of at most `side` px."""
    side = model.contract.input_size or side
    found = []
    for (top, bottom, own_top, own_bottom), (x0, x1, own_x0, own_x1) in itertools.product(
        *(_spans(length, side) for length in pixels.shape[:2])
    ):
        tile = pixels[top:bottom, x0:x1]
        if tile.min() == tile.max():
            continue
        (boxes,), (scores,) = model.run(as_input(tile, model.contract))
        if boxes.any(1).sum() == MAX_CANDIDATES and side > MIN_TILE and not model.contract.input_size:
            seen = scan(tile, model, (max(tile.shape[:2]) + TILE_OVERLAP) // 2 + 1)
        else:
            seen = Detections(boxes, scores)
        seen = seen[seen.score >= MIN_SCORE].mapped(Transform.shift(x0, top))
        # Tiles share a few pixels of their own parts, lest each should leave a box on the border to the other.
        own = np.array([[own_x0 - 2, own_top - 2, own_x1 + 2, own_bottom + 2]])
        found.append(seen[holds(own, centres(seen.boxes))[0]])
    return Detections.joined(found).suppressed()


def as_input(picture: Pixels, contract: Contract) -> Pixels:
    """A batch of one, padded to a size that the model takes."""
    height, width = picture.shape[:2]
    size = [contract.input_size or length + -length % contract.size_multiple for length in (height, width)]
    batch = np.full((1, contract.channels, *size), PAPER if contract.channels == 1 else TUTORIAL_PADDING, np.uint8)
    batch[0, :, :height, :width] = np.atleast_3d(picture).transpose(2, 0, 1)
    return batch


def _spans(length: int, side: int) -> list[tuple[int, int, float, float]]:
    """Along one axis, each tile's start and end, and the start and end of the part that it answers for."""
    overlap = min(TILE_OVERLAP, side // 4)
    count = max(1, math.ceil((length - overlap) / (side - overlap)))
    borders = np.linspace(overlap / 2, length - overlap / 2, count + 1).tolist()
    own = [0, *borders[1:-1], length]
    starts = [round(border - overlap / 2) for border in borders]
    return [(starts[n], min(starts[n + 1] + overlap, starts[n] + side), own[n], own[n + 1]) for n in range(count)]
