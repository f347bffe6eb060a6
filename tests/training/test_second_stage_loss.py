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
