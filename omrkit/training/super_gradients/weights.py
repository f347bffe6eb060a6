"""A super-gradients checkpoint as one of ours."""

from typing import Any

import torch
from torch import Tensor

from omrkit.datasets.classes import Classes, ClassState, class_states, parse_classes
from omrkit.errors import ModelError
from omrkit.training.backends.protocol import NetworkSpec
from omrkit.training.backends.yolo_nas.standard import SIZES
from omrkit.training.checkpoint import Checkpoint

TUTORIAL_SIZE = 1280  # px
CLASS_LAYER = "heads.head1.cls_pred.weight"  # [classes, hidden, 1, 1]; each size has its own hidden width


def from_super_gradients(content: Any, name: str, classes: Classes | None) -> Checkpoint:
    """`content` is a trainer's checkpoint, whose averaged weights are taken where it has them, or a bare state dict."""
    content = content if isinstance(content, dict) else {}
    stored = content.get("ema_net") or content.get("net") or content
    stored = stored if isinstance(stored, dict) else {}
    weights = {str(key).removeprefix("module."): value for key, value in stored.items() if isinstance(value, Tensor)}
    count, hidden = weights[CLASS_LAYER].shape[:2] if CLASS_LAYER in weights else (0, 0)
    arch = next((arch for arch, size in SIZES.items() if size.head_hidden == hidden), None)
    if arch is None:
        raise ModelError(f"{name} is neither an omrkit checkpoint nor YOLO-NAS S, M or L from super-gradients")
    processing = content.get("processing_params") or {}
    states = _class_states(processing.get("class_names"), count, classes, name)
    rows = torch.tensor([states.index("checked"), states.index("unchecked")])
    weights = {key: value[rows] if ".cls_pred." in key else value for key, value in weights.items()}
    size = _input_size(processing.get("image_processor")) or TUTORIAL_SIZE
    return Checkpoint(NetworkSpec(arch), weights, crop_size=size, long_side=size, channels=3)


def _class_states(names: Any, count: int, classes: Classes | None, owner: str) -> tuple[ClassState, ...]:
    if isinstance(names, list | tuple) and len(names) == count:
        states = class_states(list(map(str, names)), classes, owner)
    elif classes is None:
        raise ModelError(
            f"{owner} does not say which class is which: pass --classes, as in --classes checked,unchecked"
        )
    else:
        states = parse_classes(classes)
    if len(states) != count:
        raise ModelError(f"{owner} has {count} classes, but --classes gives {len(states)}")
    if (states.count("checked"), states.count("unchecked")) != (1, 1):
        raise ModelError(f"{owner} must have one checked and one unchecked class: give skip in --classes for any other")
    return states


def _input_size(steps: Any) -> int | None:
    """The side of the square that pages were scaled into, from the nested description of the preprocessing."""
    if isinstance(steps, dict):
        if isinstance(shape := steps.get("output_shape"), list | tuple):
            return int(max(shape))
        steps = list(steps.values())
    return next(filter(None, map(_input_size, steps)), None) if isinstance(steps, list) else None
