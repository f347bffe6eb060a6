"""Run the network over a picture of any size: padded where it is small, in overlapping tiles where it is large."""

import itertools
import math

import numpy as np

from omrkit.geometry import Pixels, Transform, centres, holds
from omrkit.inference.candidates import FAINTEST_SCORE, Candidates
from omrkit.inference.model import Model

LARGEST_TILE = 1664  # px a side: bounds the memory of a network that takes any size
TILE_OVERLAP = 128  # px: more than a box, so that each is whole in the tile that answers for it
PAPER = 255
TUTORIAL_PADDING = 114  # what the colour models were trained to see beyond the page


def scan(pixels: Pixels, model: Model) -> Candidates:
    """The candidates in a grey or RGB picture, in its pixels."""
    height, width = pixels.shape[:2]
    side = model.contract.input_size or LARGEST_TILE
    found = []
    for (top, bottom, own_top, own_bottom), (x0, x1, own_x0, own_x1) in itertools.product(
        _spans(height, side), _spans(width, side)
    ):
        tile = pixels[top:bottom, x0:x1]
        if tile.min() == tile.max():
            continue
        raw = run_pictures([tile], model)[0].mapped(Transform.shift(x0, top))
        # Tiles share a few pixels of their own parts, lest each should leave a box on the border to the other.
        own = np.array([[own_x0 - 2, own_top - 2, own_x1 + 2, own_bottom + 2]])
        found.append(raw[holds(own, centres(raw.boxes))[0]])
    return Candidates.joined(found).suppressed()


def run_pictures(pictures: list[Pixels], model: Model) -> list[Candidates]:
    """Each picture's raw boxes, from one batch. No picture may be larger than the model's input."""
    contract = model.contract
    height, width = (
        contract.input_size
        or math.ceil(max(picture.shape[axis] for picture in pictures) / contract.size_multiple) * contract.size_multiple
        for axis in (0, 1)
    )
    padding = PAPER if contract.channels == 1 else TUTORIAL_PADDING
    batch = np.full((len(pictures), contract.channels, height, width), padding, np.uint8)
    for slot, picture in zip(batch, pictures, strict=True):
        slot[:, : picture.shape[0], : picture.shape[1]] = np.atleast_3d(picture).transpose(2, 0, 1)
    raw = [Candidates(boxes, scores) for boxes, scores in zip(*model.run(batch), strict=True)]
    return [candidates[candidates.strength >= FAINTEST_SCORE] for candidates in raw]


def _spans(length: int, side: int) -> list[tuple[int, int, float, float]]:
    """Along one axis, each tile's start and end, and the start and end of the part that it answers for."""
    overlap = min(TILE_OVERLAP, side // 4)
    count = max(1, math.ceil((length - overlap) / (side - overlap)))
    borders = np.linspace(overlap / 2, length - overlap / 2, count + 1).tolist()
    own = [0, *borders[1:-1], length]
    starts = [round(border - overlap / 2) for border in borders]
    return [(starts[n], min(starts[n + 1] + overlap, starts[n] + side), own[n], own[n + 1]) for n in range(count)]
