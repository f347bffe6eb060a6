from dataclasses import replace

import numpy as np
import pytest
import torch

from omrkit.datasets.coco import read_scored_pages
from omrkit.datasets.labelled import IGNORED
from omrkit.training.calibration import calibrate
from omrkit.training.checkpoint import BUNDLED_CHECKPOINT, read_checkpoint
from omrkit.training.exporter import at_working_scale

CHECKPOINT = read_checkpoint(BUNDLED_CHECKPOINT)
CONTRACT = CHECKPOINT.contract(CHECKPOINT.model().backend)
LIKELY_BOX = torch.tensor([5.0, 2, 1])


@pytest.fixture(scope="module")
def page(samples):
    return at_working_scale(read_scored_pages(samples / "dataset")[0].load(), CONTRACT).within(0, 0, 1100, 700)


def fitted(pages, own=0):
    model = CHECKPOINT.model().eval()
    calibrate(model, CONTRACT, pages, own)
    return model.second_stage.calibration


def test_no_pages_change_nothing():
    assert torch.equal(fitted([]), CHECKPOINT.refiner["calibration"])


def test_a_model_that_is_often_wrong_becomes_less_sure(page):
    other_states = np.where(page.states == IGNORED, IGNORED, np.arange(len(page.states)) // 2 % 2)
    right, wrong = fitted([page]), fitted([replace(page, boxes=page.boxes[::2], states=other_states[::2])])
    assert wrong[:3] @ LIKELY_BOX < right[:3] @ LIKELY_BOX - 1
    assert wrong[3:].sum() < right[3:].sum()


def test_a_few_own_pages_outweigh_their_share(page):
    pages = [replace(page, boxes=page.boxes[::4], states=page.states[::4]), *[page] * 3]
    assert fitted(pages, own=1)[:3] @ LIKELY_BOX < fitted(pages)[:3] @ LIKELY_BOX - 0.5


def test_a_crowded_page_counts_no_more_than_an_ordinary_one(page):
    def crowded(times):
        return replace(page, boxes=np.repeat(page.boxes[::4], times, 0), states=np.repeat(page.states[::4], times))

    assert fitted([crowded(200), page])[:3] @ LIKELY_BOX > fitted([crowded(1), page])[:3] @ LIKELY_BOX + 0.5
