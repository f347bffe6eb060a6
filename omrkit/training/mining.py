"""Hard example mining: where a model errs or doubts on the pages that it is about to train on."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from tqdm import tqdm

from omrkit.datasets.coco import DatasetPage
from omrkit.evaluation.errors import ErrorCounts
from omrkit.geometry import Floats, centres
from omrkit.inference.contract import Contract
from omrkit.inference.model import Model
from omrkit.training.model import CheckboxModel
from omrkit.training.validation import LiveModel, compared, count_errors

MIN_FALSE_SCORE = 0.05  # from which a look-alike is hard
MAX_UNPROPOSED = 0.005  # the share of true boxes that may have no candidate
REPORT_ALL = (0.0, 0, 9, 0, 0)  # a calibration under which every candidate is a box
MAX_TRUE_SCORE = 0.9  # of a box's right state, under which it is hard


def hard_places(model: Model, pages: Sequence[DatasetPage], most: int) -> tuple[Floats, ...]:
    """For each page, centres [N, 2] as shares of its width and height. Only the first `most` distinct ones are read."""
    read = tqdm(list(dict.fromkeys(pages))[:most], "mining", leave=False, disable=None)
    mined = {page: _hard_places(model, page) for page in read}
    return tuple(mined.get(page, np.empty((0, 2))) for page in pages)


def proposals_suffice(network: CheckboxModel, contract: Contract, pages: Sequence[DatasetPage]) -> bool:
    """Whether nearly every true box becomes a candidate, so that the later stages alone can mend these pages."""
    trusting = copy.deepcopy(network)
    trusting.second_stage.calibration.copy_(torch.tensor(REPORT_ALL))
    counts = sum((count_errors(LiveModel(trusting, contract), page) for page in pages), ErrorCounts())
    return counts.missed < MAX_UNPROPOSED * counts.boxes


def _hard_places(model: Model, page: DatasetPage) -> Floats:
    found, outcome = compared(model, page, MIN_FALSE_SCORE)
    true, partners = outcome.pairs.T
    doubted = true[found.scores[partners, page.states[true]] < MAX_TRUE_SCORE]
    boxes = np.concatenate([page.boxes[doubted], page.boxes[outcome.missed], found.boxes[outcome.spurious]])
    return centres(boxes) / np.array([page.width, page.height], float)
