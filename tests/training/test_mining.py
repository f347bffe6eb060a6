from dataclasses import replace
from itertools import islice

import numpy as np

from omrkit.datasets.coco import read_scored_pages
from omrkit.datasets.crops import CropSettings, crop_stream
from omrkit.datasets.labelled import IGNORED
from omrkit.geometry import centres
from omrkit.training.checkpoint import BUNDLED_CHECKPOINT, read_checkpoint
from omrkit.training.mining import hard_places, proposals_suffice


def test_a_box_that_the_model_gets_wrong_is_a_hard_place(detector, samples):
    page = read_scored_pages(samples / "dataset")[0]
    relabelled = replace(page, states=np.r_[1 - page.states[:1], page.states[1:]])
    mined, unread, repeated = hard_places(detector.model, [relabelled, page, relabelled], most=1)
    assert repeated is mined
    assert np.isclose(mined * [page.width, page.height], centres(page.boxes[:1])).all(1).any()
    assert len(mined) < len(page.boxes) / 2 and not len(unread)


def test_most_crops_of_a_page_show_its_hard_place(samples):
    page = read_scored_pages(samples / "dataset")[0]
    lone = replace(page, boxes=page.boxes[:1], states=np.array([IGNORED]))

    def shown(places):
        settings = CropSettings(size=128, generated_share=0, hard_places=places)
        return np.mean([(crop.states == IGNORED).any() for crop in islice(crop_stream([lone], settings, 0), 60)])

    assert shown([centres(lone.boxes) / [page.width, page.height]]) > 0.45 > 2 * shown([])


def test_the_proposals_suffice_unless_a_box_has_no_candidate(samples):
    page, checkpoint = read_scored_pages(samples / "dataset")[0], read_checkpoint(BUNDLED_CHECKPOINT)
    on_bare_paper = replace(page, boxes=np.array([[2.0, 2, 20, 20]]), states=page.states[:1])
    model = checkpoint.model().eval()
    enough = [proposals_suffice(model, checkpoint.contract(model.backend), [one]) for one in (page, on_bare_paper)]
    assert enough == [True, False]
