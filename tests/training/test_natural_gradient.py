"""Fine-tuning as it runs by default: it mends one form, and holds the others."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

import omrkit
from omrkit.datasets.coco import Dataset, read_scored_pages
from omrkit.datasets.coco_writer import CocoWriter
from omrkit.datasets.labelled import UNCHECKED
from omrkit.training.backends import build_backend
from omrkit.training.backends.protocol import NetworkSpec
from omrkit.training.batches import as_batch
from omrkit.training.checkpoint import BUNDLED_CHECKPOINT, read_checkpoint
from omrkit.training.natural_gradient import preconditioner
from omrkit.training.proposal_loss import ProposalLoss
from omrkit.training.validation import LiveModel, count_errors

FLATTENINGS = {"classifier.near.6.0.weight", "classifier.wide.4.0.weight", "cascade.classifier.gather.0.weight"}


def changed(before, after):
    return {name for name in before if not torch.equal(before[name], after[name])}


def errors(source, pages):
    checkpoint = read_checkpoint(source)
    network = checkpoint.model().eval()
    return sum(count_errors(LiveModel(network, checkpoint.contract(network.backend)), page).errors for page in pages)


def write_form(folder):
    """Two copies of a form whose empty boxes are printed with a stroke through them."""
    with CocoWriter(folder) as writer:
        for copy, side in enumerate((20, 22)):
            picture, boxes = Image.new("L", (1080, 1400), 255), []
            draw = ImageDraw.Draw(picture)
            for row, column in np.ndindex(8, 2):
                left, top = 300 + 200 * column + 7 * copy, 200 + 60 * row
                draw.rectangle((left, top, left + side - 1, top + side - 1), outline=0, width=2)
                draw.line((left, top + side - 1, left + side - 1, top), fill=0, width=2)
                draw.text((left + 32, top), ("Yes", "No")[column], fill=0, font_size=18)
                boxes.append((left, top, left + side, top + side))
            writer.add(f"{copy}.png", picture, np.array(boxes, float), np.full(len(boxes), UNCHECKED))
    return read_scored_pages(folder)


def test_a_step_hardly_moves_the_outputs_for_the_inputs_that_were_sampled():
    torch.manual_seed(0)
    sampled = torch.randn(500, 4) @ torch.randn(4, 30)
    new = torch.randn(30)
    step = new @ preconditioner(torch.randn(2, 30, 1, 1), sampled, torch.float32).inverse
    assert step @ new > 0.5 * new @ new
    assert (sampled @ step).abs().mean() < 0.05 * (sampled @ new).abs().mean()


def test_a_kernel_whose_inputs_are_all_zero_stays_as_it_is():
    inverse, gains = preconditioner(torch.ones(2, 3, 1, 1), torch.zeros(10, 3), torch.float32)
    assert inverse.isfinite().all() and not gains.any()


def test_one_page_mends_its_form_and_leaves_another_right(samples, tmp_path):
    labelled, other_copy = write_form(tmp_path / "form")
    run = omrkit.train(Dataset((labelled,), ()), tmp_path / "run", epochs=1, epoch_size=400, validations=0, workers=0)
    assert errors(BUNDLED_CHECKPOINT, [other_copy]) >= 12
    assert errors(run, [other_copy]) <= 2
    another = read_scored_pages(samples / "dataset")[:3]
    assert errors(run, another) <= errors(BUNDLED_CHECKPOINT, another) + 1
    before, after = read_checkpoint(BUNDLED_CHECKPOINT), read_checkpoint(run)
    assert changed(before.refiner, after.refiner) == FLATTENINGS
    assert not changed(before.weights, after.weights)


def test_of_the_proposals_only_the_kernels_after_the_backbone_learn(samples, brief, tmp_path):
    options = brief | {"generated_share": 0.3, "epoch_size": 32, "validations": 0, "freeze_proposals": False}
    run = omrkit.train(samples / "dataset", tmp_path, **options)
    before = read_checkpoint(BUNDLED_CHECKPOINT).weights
    names = changed(before, read_checkpoint(run).weights)
    assert "cls_pred.weight" in names
    assert all(before[name].ndim == 4 and not name.startswith("backbone") for name in names)


@pytest.mark.parametrize("arch", ["yolo-nas-n", "retinanet", "detr"])
def test_a_generated_crop_holds_the_proposals_and_its_labels_teach_them_nothing(samples, arch):
    torch.manual_seed(0)
    page = read_scored_pages(samples / "dataset")[0].load()
    left, top = page.boxes[0, :2].astype(int) - 20
    own = page.within(left, top, left + 64, top + 64)
    backend = build_backend(NetworkSpec(arch)).eval()
    loss = ProposalLoss(backend, distils=True, frozen=False)
    alone, _ = loss(as_batch([own]))
    batch = as_batch([replace(own, states=1 - own.states, generated=True), own])
    mixed, outputs = loss(batch)
    assert len(outputs) == 2 and mixed.pop("drift") < 1e-3
    torch.testing.assert_close(mixed, alone)
    with torch.no_grad():
        for name, weight in backend.named_parameters():
            if name.endswith(("cls_pred.bias", "cls_logits.bias", "first_head.layers.1.bias")):
                weight[:2] += 3
    assert loss(batch)[0]["drift"] > 1
