import argparse
import os

import numpy as np
import pytest
import torch

from omrkit.errors import ModelError, UsageError
from omrkit.training.backends import build_backend
from omrkit.training.backends.protocol import NetworkSpec
from omrkit.training.checkpoint import BUNDLED_CHECKPOINT, read_checkpoint

BIAS = "heads.head2.cls_pred.bias"


def test_a_checkpoint_is_plain_data_with_a_version(short_run):
    assert torch.load(short_run.checkpoint, weights_only=True)["omrkit"]["version"] == 1
    assert short_run.checkpoint.stat().st_size < 9e6


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "cannot be read: No such file"),
        (lambda path: path.touch(), "not a checkpoint, or is cut short"),
        (lambda path: path.write_bytes(BUNDLED_CHECKPOINT.read_bytes()[:9999]), "not a checkpoint, or is cut short"),
        (lambda path: torch.save([1, 2], path), "neither an omrkit checkpoint nor YOLO-NAS"),
        (lambda path: torch.save({"net": 3}, path), "neither an omrkit checkpoint nor YOLO-NAS"),
        (lambda path: torch.save({"omrkit": {"version": 2}}, path), "from a newer omrkit"),
        (lambda path: torch.save({"omrkit": {"version": 1}}, path), "damaged omrkit checkpoint"),
    ],
)
def test_a_file_that_is_no_checkpoint_is_named_with_the_cause(tmp_path, write, message):
    write(tmp_path / "a.pt")
    with pytest.raises(ModelError, match=rf"a\.pt.*{message}"):
        read_checkpoint(tmp_path / "a.pt")


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.makedirs, (str(self.path),)


def as_super_gradients(path, names, **extra):
    """Only the layers that tell a size and its classes. Class n has the bias n."""
    count = len(names) if names else 2
    net = {"heads.head1.cls_pred.weight": torch.zeros(count, 96, 1, 1), BIAS: torch.arange(float(count))}
    steps = {"Compose": {"processings": ["Reverse", {"Rescale": {"output_shape": (640, 640)}}]}}
    about = {"processing_params": {"class_names": names, "image_processor": steps}} if names else {}
    raw = {f"module.{name}": tensor - 9 for name, tensor in net.items()}
    torch.save(
        {"net": raw, "ema_net": {f"module.{name}": tensor for name, tensor in net.items()}} | about | extra, path
    )
    return path


@pytest.mark.parametrize(
    ("names", "classes", "rows"),
    [
        (["checked", "unchecked"], None, [0, 1]),
        (["Empty", "Ticked"], None, [1, 0]),
        (["boxes", "a", "b"], "skip,unchecked,checked", [2, 1]),
        (None, "unchecked,checked", [1, 0]),
    ],
)
def test_a_super_gradients_file_gives_its_averaged_weights_with_checked_first(tmp_path, names, classes, rows):
    checkpoint = read_checkpoint(as_super_gradients(tmp_path / "ckpt_best.pth", names), classes)
    assert checkpoint.weights[BIAS].tolist() == rows
    assert (checkpoint.spec.arch, checkpoint.channels, checkpoint.long_side) == (
        "yolo-nas-m",
        3,
        640 if names else 1280,
    )


@pytest.mark.parametrize(
    ("names", "classes", "message"),
    [
        (None, None, "does not say which class is which"),
        (["a", "b"], None, "pass --classes"),
        (["empty", "ticked"], "checked,unchecked", "would make the class 'empty'"),
        (None, "checked,unchecked,skip", "has 2 classes"),
        (["ticked", "crossed", "empty"], None, "one checked and one unchecked"),
    ],
)
def test_the_order_of_classes_is_never_guessed(tmp_path, names, classes, message):
    with pytest.raises(UsageError, match=message):
        read_checkpoint(as_super_gradients(tmp_path / "ckpt_best.pth", names), classes)


def test_objects_beside_the_weights_are_passed_over(tmp_path):
    extra = {"acc": np.float64(0.5), "curve": np.ones(3), "args": argparse.Namespace(a=1)}
    path = as_super_gradients(tmp_path / "ckpt_best.pth", ["checked", "unchecked"], **extra)
    assert read_checkpoint(path).weights[BIAS].tolist() == [0, 1]


def test_code_in_a_file_is_never_run(tmp_path):
    path = as_super_gradients(tmp_path / "ckpt_best.pth", ["checked", "unchecked"], extra=MakesFolder(tmp_path / "ran"))
    with pytest.raises(ModelError, match="holds code that omrkit will not run"):
        read_checkpoint(path)
    assert not (tmp_path / "ran").exists()


def test_weights_that_do_not_fit_their_architecture_are_refused(tmp_path):
    checkpoint = read_checkpoint(as_super_gradients(tmp_path / "ckpt_best.pth", ["checked", "unchecked"]))
    with pytest.raises(ModelError, match="do not fit yolo-nas-m"):
        checkpoint.model()


def test_the_bundled_checkpoint_fits_the_bundled_architecture():
    assert (
        read_checkpoint(BUNDLED_CHECKPOINT).weights.keys()
        == build_backend(NetworkSpec("yolo-nas-n")).stored_weights().keys()
    )
