"""The crop classifier that some model files hold beside their graph, in the metadata entry `omrkit.judge`."""

import numpy as np

from omrkit.geometry import Floats, Pixels, centres
from omrkit.inference.contract import logit, presence_logit, sigmoid
from omrkit.inference.detections import Detections
from omrkit.inference.model import Model
from omrkit.inference.prepare import PAPER, box_sides
from omrkit.reading.page import SourcePage

CROP_SIDE = 128  # px
CROP_SPAN = 6  # box sides
# Presence from the classifier's logit, the graph's and 1; then the state from the classifier's and the graph's.
WEIGHTS = (0.9, 0.5, -0.6, 0.9, 0.75)
MIN_SCORE = 0.3  # it was not trained on weaker candidates
SURE_SCORE = 0.95  # nor on surer ones
MAX_OTHER_STATE = 0.1  # the score of a sure candidate's other state
BATCH = 32  # crops


def reclassified(page: SourcePage, model: Model, found: Detections) -> Detections:
    """The same candidates, the doubtful ones with the joint scores of the file's two networks."""
    doubtful = (found.score < SURE_SCORE) | (found.scores.min(1) > MAX_OTHER_STATE)
    chosen, scores = np.flatnonzero(doubtful & (found.score >= MIN_SCORE)), found.scores.copy()
    for start in range(0, len(chosen), BATCH):
        batch = chosen[start : start + BATCH]
        first, (checked, unchecked, nothing) = scores[batch], model.judge(_crops(page, found.boxes[batch])).T
        terms = [np.logaddexp(checked, unchecked) - nothing, presence_logit(first), np.ones(len(batch))]
        state = sigmoid(np.dot(WEIGHTS[3:], [checked - unchecked, logit(first[:, 0] / first.sum(1))]))
        scores[batch] = (sigmoid(np.dot(WEIGHTS[:3], terms)) * [state, 1 - state]).T
    return Detections(found.boxes, scores)


def _crops(page: SourcePage, page_boxes: Floats) -> Pixels:
    """[N, 1, CROP_SIDE, CROP_SIDE], drawn from the page's own resolution. Beyond the page is paper."""
    crops = np.full((len(page_boxes), 1, CROP_SIDE, CROP_SIDE), PAPER, np.uint8)
    scales = CROP_SIDE / CROP_SPAN / box_sides(page, page_boxes)
    for (crop,), middle, scale in zip(crops, centres(page_boxes), scales.tolist(), strict=True):
        half = CROP_SIDE / 2 / scale / np.array([1, page.pixel_aspect])
        raster = page.render(scale, (*middle - half, *middle + half))
        left, top = np.rint(CROP_SIDE / 2 - raster.to_page.inverse().points(middle)).astype(int).tolist()
        room, drawn = crop[max(top, 0) :, max(left, 0) :], raster.pixels[max(-top, 0) :, max(-left, 0) :]
        height, width = map(min, room.shape, drawn.shape)
        room[:height, :width] = drawn[:height, :width]
    return crops
