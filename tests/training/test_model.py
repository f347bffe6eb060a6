"""The stages after the proposals, and that each has its say."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from omrkit.datasets.coco import read_scored_pages
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.evaluation.errors import NO_BOX
from omrkit.training.backends.protocol import Targets
from omrkit.training.candidates import Candidates, match, select
from omrkit.training.checkpoint import BUNDLED_CHECKPOINT, read_checkpoint
from omrkit.training.classifier import sample_crops
from omrkit.training.context import nearest
from omrkit.training.exporter import at_working_scale

CHECKPOINT = read_checkpoint(BUNDLED_CHECKPOINT)


def candidates(centres, images=None):
    centres = torch.as_tensor(centres).float()
    return Candidates(centres, torch.full_like(centres, 10), torch.as_tensor(images or [0] * len(centres)), 0 * centres)


@pytest.fixture(scope="module")
def pixels(samples):
    page = read_scored_pages(samples / "dataset")[0].load()
    whole = at_working_scale(page, CHECKPOINT.contract(CHECKPOINT.model().backend)).pixels
    return torch.from_numpy(np.stack([whole[top : top + 384, :704] for top in (200, 600)]))[:, None]


@pytest.mark.parametrize(
    "stage",
    [
        "classifier.near.1.conv",
        "classifier.wide.1.conv",
        "context.blocks.0.other",
        "context.blocks.0.key",
        "cascade.blocks.0.other",
        "shifts",
    ],
)
@torch.no_grad()
def test_no_stage_is_disconnected(pixels, stage):
    model = CHECKPOINT.model().eval()
    before = torch.cat(model(pixels), 2)
    model.second_stage.get_submodule(stage).weight.zero_()
    assert (torch.cat(model(pixels), 2) - before).abs().max() > 1e-5


@pytest.mark.parametrize(("size", "consulted"), [(1, False), (0, True)], ids=["sure", "in doubt"])
@torch.no_grad()
def test_the_large_classifier_has_a_say_only_where_the_context_stage_doubts(pixels, size, consulted):
    model = CHECKPOINT.model().eval()
    head = model.second_stage.context.classes[-1]
    head.weight.zero_()
    head.bias.copy_(size * torch.tensor([0, 9, 0]))
    before = model(pixels)[1]
    model.second_stage.cascade.classifier.narrow.conv.weight.zero_()
    assert ((model(pixels)[1] - before).abs().max() > 1e-6) == consulted


@torch.no_grad()
def test_a_checkpoint_from_before_the_cascade_gives_its_own_answers(pixels, tmp_path):
    older = {name: weights for name, weights in CHECKPOINT.refiner.items() if not name.startswith("cascade.")}
    replace(CHECKPOINT, refiner=older).save(tmp_path / "older.pt")
    model = read_checkpoint(tmp_path / "older.pt").model().eval()
    assert model.second_stage.state_dict().keys() == older.keys()
    assert (model(pixels)[1] > 0.5).sum() == (CHECKPOINT.model().eval()(pixels)[1] > 0.5).sum() > 1


@torch.no_grad()
def test_the_images_of_a_batch_know_nothing_of_each_other(pixels):
    model = CHECKPOINT.model().eval()
    together, alone = model(pixels)[1][1], model(pixels[1:])[1][0]
    assert together.sum() > 1
    torch.testing.assert_close(together.sort(0).values, alone.sort(0).values, atol=1e-3, rtol=0)


def test_overlapping_proposals_become_one_candidate_in_each_image():
    boxes = torch.tensor([[0.0, 0, 10, 10], [1, 0, 11, 10], [10, 0, 20, 10], [50, 0, 60, 10]]).expand(2, -1, -1)
    scores = torch.tensor([[0.5, 0], [0.1, 0.8], [0, 0.3], [0.01, 0]]).expand(2, -1, -1)
    assert sorted(select(boxes, scores, 0.1, 9)[1].tolist()) == [1, 2, 5, 6]
    assert len(select(boxes, scores / 100, 0.1, 9)[1]) == 1


def test_each_true_box_goes_to_one_candidate_of_its_own_image():
    truth = torch.tensor([[0.0, 0, 10, 10], [40, 0, 90, 30], [0, 0, 10, 10]])
    targets = Targets(truth, torch.tensor([CHECKED, IGNORED, UNCHECKED]), torch.tensor([0, 0, 1]))
    found = candidates([(7, 5), (5, 5), (60, 10), (200, 5), (6, 5), (60, 10)], [0, 0, 0, 0, 1, 1])
    assert match(found, targets)[0].tolist() == [NO_BOX, CHECKED, IGNORED, NO_BOX, UNCHECKED, NO_BOX]


@given(st.floats(-20, 60), st.floats(-20, 50), st.integers(0, 1))
def test_a_crop_is_what_grid_sample_gives(x, y, image):
    ink, offsets = torch.rand(2, 1, 30, 40, generator=torch.Generator().manual_seed(0)), torch.linspace(-9, 9, 7)
    grid = torch.stack(torch.meshgrid((x + offsets) / 20 - 1, (y + offsets) / 15 - 1, indexing="xy"), 2)
    expected = functional.grid_sample(ink[image, None], grid[None], align_corners=False)
    torch.testing.assert_close(sample_crops(ink, candidates([(x, y)], [image]), offsets), expected, atol=1e-4, rtol=0)


@given(st.integers(1, 40), st.integers(0, 999))
def test_neighbours_are_the_nearest_of_the_same_image(count, seed):
    rng = np.random.default_rng(seed)
    centres, images = rng.uniform(0, 1600, (count, 2)), rng.integers(0, 2, count)
    found = candidates(centres, images.tolist())
    for index, (others, weights) in enumerate(
        zip(*nearest(found, functional.one_hot(found.images, 2).float()), strict=True)
    ):
        same = np.flatnonzero(images == images[index])
        expected = same[np.hypot(*(centres[same] - centres[index]).T).argsort()][: len(others)]
        assert set(others[weights > 0].tolist()) == set(expected.tolist())
