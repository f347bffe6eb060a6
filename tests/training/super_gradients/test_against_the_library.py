"""omrkit beside the real super-gradients. These run in the environment that docs/fine-tuning.md sets up for it."""

import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import torch

import omrkit
from omrkit.inference.model import Model
from omrkit.training.backends import build_backend
from omrkit.training.backends.protocol import NetworkSpec
from omrkit.training.checkpoint import Checkpoint, read_checkpoint

pytestmark = pytest.mark.skipif(not find_spec("super_gradients"), reason="super-gradients is not installed")
SIDE = 128
RGB = torch.from_numpy(np.random.default_rng(0).integers(0, 256, (2, 3, SIDE, SIDE), np.uint8))
# Any use of the network by Python ends the run.
OFFLINE = """
import sys
def refuse(event, arguments):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and isinstance(arguments[1], tuple)):
        sys.exit(f"network use: {arguments}")
sys.addaudithook(refuse)
from omrkit.cli.main import main
sys.exit(main())
"""


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUPER_GRADIENTS_LOG_DIR", str(tmp_path_factory.mktemp("logs")))
        for stream in ("stdout", "stderr"):  # importing it replaces both
            patch.setattr(sys, stream, getattr(sys, stream))
        from super_gradients.training import models
    return models


def lively(network, example):
    """Random weights whose outputs depend on every layer: new ones give the same score everywhere."""
    torch.manual_seed(0)
    with torch.no_grad():
        for name, weight in network.named_parameters():
            weight.add_(0.05 * torch.randn_like(weight) * (weight.ndim == 1 or "_pred" in name))
            if name.endswith("cls_pred.bias"):
                weight.zero_()
        for module in network.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = 1.0
        network.train()(example)
    return network.eval()


@torch.no_grad()
def assert_same_outputs(theirs, ours):
    """Both in float64, from the same rounded input: a deep random network magnifies float32's rounding."""
    (boxes, scores), _ = theirs.double().eval()((RGB.flip(1).float() / 255).double())
    ours.network.backbone["stem"].register_forward_pre_hook(lambda _, inputs: inputs[0].double())
    raw = ours.double().eval()(RGB)
    assert scores.std() > 1e-3
    assert torch.allclose(raw.classes.transpose(1, 2).sigmoid(), scores.double(), atol=1e-4)
    assert torch.allclose(ours.network.bins.boxes(raw.sides.transpose(1, 2), raw.anchors), boxes.double(), atol=0.05)


@pytest.mark.parametrize("size", "sml")
def test_their_weights_give_the_same_outputs_here(models, size, tmp_path):
    theirs = lively(models.get(f"yolo_nas_{size}", num_classes=2), RGB / 255)
    torch.save({"net": theirs.state_dict()}, tmp_path / "theirs.pth")
    checkpoint = read_checkpoint(tmp_path / "theirs.pth", "checked,unchecked")
    (tmp_path / "theirs.pth").unlink()
    assert checkpoint.spec.arch == f"yolo-nas-{size}"
    assert_same_outputs(theirs, checkpoint.model().backend)


@pytest.mark.parametrize("size", "sml")
def test_our_checkpoint_gives_the_same_outputs_there(models, size, tmp_path):
    spec = NetworkSpec(f"yolo-nas-{size}")
    ours = lively(build_backend(spec), RGB)
    Checkpoint(spec, ours.stored_weights(), SIDE, 1400).save(tmp_path / "best.pt")
    theirs = models.get(f"yolo_nas_{size}", num_classes=2, checkpoint_path=str(tmp_path / "best.pt"))
    (tmp_path / "best.pt").unlink()
    assert list(ours.stored_weights()) == list(theirs.state_dict())
    assert_same_outputs(theirs, ours)


def test_a_file_exported_as_in_the_tutorial_works_in_detector(models, tmp_path):
    theirs = lively(models.get("yolo_nas_s", num_classes=2), RGB / 255)
    path = tmp_path / "yolo_model.onnx"
    example = torch.randn(1, 3, SIDE, SIDE)
    torch.onnx.export(theirs, example, path, input_names=["input"], output_names=["output"], dynamo=False)
    with pytest.raises(omrkit.OmrkitError, match="pass --classes"):
        omrkit.Detector(path)

    with torch.no_grad():
        (_, scores), _ = theirs.eval()(RGB[:1].flip(1) / 255)
    assert Model(path, classes="unchecked,checked").run(RGB[:1].numpy())[1] == pytest.approx(scores.flip(2), abs=1e-3)
    states = []
    for classes in ("checked,unchecked", "unchecked,checked"):
        detector = omrkit.Detector(path, classes=classes)
        states.append([box.checked for box in detector.detect(RGB[0].permute(1, 2, 0).numpy()).checkboxes])
    assert states[0]
    assert states[0] == [not state for state in states[1]]


def test_the_engine_trains_offline_inside_its_folder_and_resumes(samples, tmp_path):
    places = {name: tmp_path / name for name in ("HOME", "TMPDIR", "cwd")}
    for place in places.values():
        place.mkdir()
    run = tmp_path / "run"
    options = [
        "--engine",
        "super-gradients",
        "--epochs",
        "2",
        "--epoch-size",
        "2",
        "--long-side",
        "256",
        "--workers",
        "0",
    ]

    def train(*more):
        command = [sys.executable, "-c", OFFLINE, "train", samples / "dataset", "-o", run, *options, *more]
        environment = os.environ | {name: str(place) for name, place in places.items()}
        done = subprocess.run(command, env=environment, cwd=places["cwd"], capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
        (latest,) = run.rglob("ckpt_latest.pth")
        return latest

    assert torch.load(train(), weights_only=False)["epoch"] == 2
    (run / "resume.ckpt").touch()  # as a kill during the last epoch leaves it
    latest = train("--resume")
    assert [path for place in places.values() for path in place.rglob("*")] == []

    best = latest.with_name("ckpt_best.pth")
    averaged = torch.load(best, weights_only=False)["ema_net"]
    assert all(torch.equal(tensor, averaged[name]) for name, tensor in read_checkpoint(run).weights.items())
    contract = omrkit.Detector(omrkit.export(best, tmp_path / "model.onnx", calibration_pages=0)).model.contract
    assert (contract.architecture, contract.channels, contract.long_side) == ("yolo-nas-s", 3, 256)
    for path in run.rglob("*.pt*"):  # hundreds of megabytes, which pytest would keep
        path.unlink()
