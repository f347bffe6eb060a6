from dataclasses import replace

import pytest
import torch

from omrkit.datasets.coco import read_scored_pages
from omrkit.training.batches import as_batch
from omrkit.training.checkpoint import BUNDLED_CHECKPOINT, read_checkpoint
from omrkit.training.second_stage_loss import SecondStageLoss


@pytest.mark.parametrize(("generated", "distils"), [(True, True), (False, True), (True, False)])
def test_labels_count_unless_the_crop_is_generated_and_the_stage_distils(samples, generated, distils):
    page = read_scored_pages(samples / "dataset")[0].load()
    batch = as_batch([replace(page, states=1 - page.states, generated=generated)])
    boxes, scores = batch.boxes[None], torch.full((1, len(batch.boxes), 2), 0.45)
    stage = read_checkpoint(BUNDLED_CHECKPOINT).second_stage().eval()
    loss = SecondStageLoss(stage, distils)(batch, boxes, scores)["context"]
    assert loss < 1e-4 if generated and distils else loss > 1


def test_distillation_holds_a_sure_refusal_before_it_fades_into_a_box(samples):
    page = read_scored_pages(samples / "dataset")[0].load()
    batch = as_batch([replace(page, generated=True)])
    boxes, scores = batch.boxes[None], torch.full((1, len(batch.boxes), 2), 0.45)
    stage = read_checkpoint(BUNDLED_CHECKPOINT).second_stage().eval().requires_grad_(False)
    stage.classes.weight.zero_()
    stage.classes.bias.copy_(torch.tensor([0, 0, 12]))
    loss = SecondStageLoss(stage, distils=True)
    stage.classes.bias.copy_(torch.tensor([0, 0, 6]))  # still 99.5% sure that there is no box
    assert loss(batch, boxes, scores)["crop"] > 1
