"""Each architecture through the one trainer, the one exporter and Detector."""

import numpy as np
import onnx
import pytest
import torch
from PIL import Image, ImageDraw

import omrkit
from omrkit.datasets.labelled import CHECKED, UNCHECKED, LabelledImage
from omrkit.evaluation.errors import compare_boxes
from omrkit.geometry import as_boxes, sizes
from omrkit.inference.model import Model
from omrkit.inference.tiling import scan
from omrkit.training.backends import build_backend
from omrkit.training.backends.protocol import NetworkSpec
from omrkit.training.batches import as_batch
from omrkit.training.checkpoint import Checkpoint, read_checkpoint
from omrkit.training.graph import checked_bytes, trace
from omrkit.training.int8 import quantised
from omrkit.training.plan import starting_checkpoint
from omrkit.training.settings import Settings
from omrkit.training.validation import LiveModel

ARCHITECTURES = ["yolo-nas-n", "yolo-nas-s", "retinanet", "detr"]
SIDE = 96


def drawn_crop(seed):
    """An empty box and a crossed one."""
    rng = np.random.default_rng(seed)
    picture = Image.new("L", (SIDE, SIDE), 255)
    corners = rng.integers([[4, 4], [52, 4]], [[26, 70], [72, 70]])
    boxes, states = np.c_[corners, corners + rng.integers(14, 20)], rng.permutation([CHECKED, UNCHECKED])
    for (x0, top, x1, bottom), state in zip(boxes.tolist(), states, strict=True):
        pen = ImageDraw.Draw(picture)
        pen.rectangle((x0, top, x1 - 1, bottom - 1), outline=0, width=2)
        if state == CHECKED:
            pen.line((x0, top, x1 - 1, bottom - 1, x1 - 1, top, x0, bottom - 1), fill=0, width=2)
    return LabelledImage(np.asarray(picture), as_boxes(boxes), states)


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_it_trains_exports_agrees_with_torch_and_runs_through_detector(arch, samples, brief, tmp_path):
    # From random weights, so that nothing is downloaded.
    torch.manual_seed(0)
    spec = NetworkSpec(arch)
    start = Checkpoint(spec, build_backend(spec).stored_weights(), 64, 1400)
    start.save(tmp_path / "start.pt")
    options = {"validations": 0, "retrain": True, "backbone_phase": 0.5 if arch == "retinanet" else 0}
    run = omrkit.train(samples / "dataset", tmp_path / "run", init=tmp_path / "start.pt", **brief, **options)
    trained = read_checkpoint(run).weights
    assert sum(not torch.equal(tensor, trained[name]) for name, tensor in start.weights.items()) > len(trained) / 4

    detector = omrkit.Detector(omrkit.export(run, tmp_path / "model.onnx", calibration_pages=0))
    assert detector.model.contract.architecture == arch
    assert {"NonMaxSuppression", "LayerNormalization"} <= {
        node.op_type for node in onnx.load(detector.model.path).graph.node
    }
    (page,) = detector.detect(drawn_crop(0).pixels[:48, :48]).pages
    assert (page.width, page.height) == (48, 48)
    for path in tmp_path.rglob("*.*"):  # hundreds of megabytes, which pytest would keep
        path.unlink()


@pytest.mark.parametrize("arch", ["yolo-nas-s", "yolo-nas-m", "yolo-nas-l"])
@torch.no_grad()
def test_a_larger_size_starts_with_the_bundled_scores_and_finds_boxes_untrained(arch):
    small, large = (starting_checkpoint(Settings(arch=name)) for name in (None, arch))
    model, crop = large.model().eval(), drawn_crop(0)
    pixels = as_batch([crop]).pixels
    scores = small.model().backend.eval()(pixels).classes.sigmoid()
    torch.testing.assert_close(
        model.backend(pixels).classes[..., : scores.shape[2]].sigmoid(), scores, atol=0.01, rtol=0
    )
    found = scan(crop.pixels, LiveModel(model, large.contract(model.backend)))
    found = found[found.score >= 0.5]
    assert compare_boxes(crop.boxes, crop.states, found.boxes, found.scores.argmax(1)).counts.errors == 0


@pytest.mark.slow
@pytest.mark.parametrize("arch", ARCHITECTURES[1:])  # the bundled one has its own test, with trained weights
def test_in_int8_it_is_smaller_and_scores_alike(arch, tmp_path):
    torch.manual_seed(0)
    checkpoint = Checkpoint(NetworkSpec(arch), build_backend(NetworkSpec(arch)).stored_weights(), SIDE, 1400)
    model, pixels = checkpoint.model(), as_batch([drawn_crop(0), drawn_crop(1)]).pixels.numpy()
    graph = trace(model, contract := checkpoint.contract(model.backend))
    path, sizes_and_scores = tmp_path / "model.onnx", []
    for version in (graph, quantised(graph, [pixels])):
        size = path.write_bytes(checked_bytes(version, contract))
        sizes_and_scores.append((size, Model(path).run(pixels)[1].mean()))
    path.unlink()
    (size, score), (int8_size, int8_score) = sizes_and_scores
    assert int8_size < 0.75 * size
    assert int8_score == pytest.approx(score, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_it_learns_a_handful_of_crops_by_heart(arch):
    torch.manual_seed(0)
    crops = [drawn_crop(seed) for seed in range(4)]
    batch, backend = as_batch(crops), build_backend(NetworkSpec(arch))
    backend.start(np.concatenate([sizes(crop.boxes) for crop in crops]))
    steps = 200
    optimizer = torch.optim.AdamW(backend.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, backend.profile.learning_rate / 2, steps, pct_start=0.1)
    backend.train()
    for _ in range(steps):
        optimizer.zero_grad()
        sum(backend.loss(backend(batch.pixels), batch.targets).values()).backward()
        torch.nn.utils.clip_grad_norm_(backend.parameters(), backend.profile.gradient_clip)
        optimizer.step()
        schedule.step()

    checkpoint = Checkpoint(NetworkSpec(arch), backend.stored_weights(), SIDE, 1400)
    model = LiveModel(checkpoint.model().eval(), checkpoint.contract(backend))
    for crop in crops:
        found = scan(crop.pixels, model)
        found = found[found.score >= 0.5]
        assert compare_boxes(crop.boxes, crop.states, found.boxes, found.scores.argmax(1)).counts.errors == 0
