from dataclasses import replace

import pytest
import torch

from omrkit.datasets.coco import read_scored_pages
from omrkit.training.batches import as_batch
from omrkit.training.checkpoint import BUNDLED_CHECKPOINT, read_checkpoint
from omrkit.training.replay import CAPACITY, Replay
from omrkit.training.second_stage_loss import SecondStageLoss


@pytest.mark.parametrize(("generated", "distils"), [(True, True), (False, True), (True, False)])
def test_labels_count_unless_the_crop_is_generated_and_the_stage_distils(samples, generated, distils):
    page = read_scored_pages(samples / "dataset")[0].load()
    batch = as_batch([replace(page, states=1 - page.states, generated=generated)])
    boxes, scores = batch.boxes[None], torch.full((1, len(batch.boxes), 2), 0.45)
    stage = read_checkpoint(BUNDLED_CHECKPOINT).second_stage().eval()
    loss = SecondStageLoss(stage, distils)(batch, boxes, scores)["context"]
    assert loss < 1e-4 if generated and distils else loss > 1


def test_a_replayed_crop_is_turned_together_with_its_size():
    torch.manual_seed(0)
    flat, replay = torch.zeros(200, 1, 8, 8), Replay()
    flat[..., 3, 1:6] = 1
    replay.add((flat, torch.tensor([5.0, 1]).expand(200, 2)), torch.zeros(200, 3), torch.ones(200))
    _, (pictures, sizes) = replay.draw(200)
    assert torch.equal(torch.cat([pictures.amax(2).sum(2), pictures.amax(3).sum(2)], dim=1), sizes)
    assert len(pictures.unique(dim=0)) == 8


def test_hard_crops_are_replayed_and_old_ones_make_room():
    replay, numbers = Replay(), torch.arange(CAPACITY + 10.0)
    for part in numbers.split(1000):
        replay.add((part[:, None].expand(-1, 2),), torch.zeros(len(part), 3), (part % CAPACITY == 5).float())
    assert replay.draw(1)[1][0].tolist() == [[CAPACITY + 5] * 2]
