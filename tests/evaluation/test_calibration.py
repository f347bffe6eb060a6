from dataclasses import replace

import numpy as np

from omrkit.datasets.coco import read_scored_pages
from omrkit.datasets.labelled import IGNORED
from omrkit.evaluation.calibration import fit_calibration
from omrkit.inference.contract import Calibration


def test_no_pages_change_nothing(detector):
    assert fit_calibration(detector.model, []) == Calibration()


def test_a_model_that_is_often_wrong_becomes_less_sure(detector, samples):
    page = read_scored_pages(samples / "dataset")[0].load()
    other_states = np.where(page.states == IGNORED, IGNORED, np.arange(len(page.states)) % 2)
    right = fit_calibration(detector.model, [page])
    wrong = fit_calibration(detector.model, [replace(page, boxes=page.boxes[::2], states=other_states[::2])])
    scores = np.array([[0.85, 0.05]])
    assert wrong.presence(scores) < right.presence(scores) - 0.1
    assert wrong.checked(scores) < right.checked(scores)


def test_a_few_own_pages_outweigh_their_share(detector, samples):
    page = read_scored_pages(samples / "dataset")[0].load()
    pages = [replace(page, boxes=page.boxes[::4], states=page.states[::4]), *[page] * 5]
    scores = np.array([[0.95, 0.02]])
    as_own, as_any = (fit_calibration(detector.model, pages, own).presence(scores) for own in (1, 0))
    assert as_own < as_any - 0.1
