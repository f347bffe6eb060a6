"""DETR's set loss: Hungarian matching, then cross-entropy, L1 and GIoU, after every decoder layer.

One query a box is a thin signal, so the backbone's first guess is taught on every cell near a box, as in H-DETR.
"""

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from omrkit.datasets.labelled import IGNORED
from omrkit.training.backends.anchors import shifted_boxes
from omrkit.training.backends.detr.network import CELL, NO_OBJECT, DetrOutputs, Guess
from omrkit.training.backends.protocol import Targets

CLASS_WEIGHT, L1_WEIGHT, GIOU_WEIGHT = 2.0, 1.0, 2.0  # in the matching as in the loss; L1 is in cells
NO_OBJECT_WEIGHT = 0.1  # as in DETR: most queries have no box
REACH = 0.75 * CELL  # px from a box's centre, each way, within which a cell's centre is near it
FAR_COST = 10.0  # a cell beyond reach gets a box only when the near ones are taken

Pairs = tuple[Tensor, Tensor]
"""Indices of true boxes, and of the query that answers for each in its image."""


def set_loss(raw: DetrOutputs, targets: Targets) -> dict[str, Tensor]:
    centres = (targets.boxes[:, None, :2] + targets.boxes[:, None, 2:]) / 2
    distances = (centres - raw.anchors[:, :2]).abs().amax(-1)  # [G, Q]
    known = targets.states != IGNORED
    excused = raw.first.classes.new_zeros(raw.first.classes.shape[:2])
    excused = excused.index_add_(0, targets.images[~known], (distances[~known] <= REACH).float()) > 0

    first = _losses(raw.first, raw.anchors, targets, _near_pairs(distances, targets), excused)
    layers = [
        _losses(guess, raw.anchors, targets, _matched_pairs(guess, raw.anchors, distances, targets), excused)
        for guess in raw.refined
    ]
    means = {name: torch.stack([layer[name] for layer in layers]).mean() for name in first}
    return {**means, "first guess": torch.stack(list(first.values())).sum()}


def _near_pairs(distances: Tensor, targets: Targets) -> Pairs:
    """Every cell within reach of a box, paired with the nearest."""
    rows = targets.images[:, None].expand_as(distances)
    nearest = torch.zeros_like(distances[:1]).repeat(len(targets.images.bincount()), 1)
    nearest.scatter_reduce_(0, rows, distances, "amin", include_self=False)
    chosen = (distances <= REACH) & (distances == nearest[targets.images]) & (targets.states != IGNORED)[:, None]
    boxes, queries = chosen.nonzero().unbind(1)
    return boxes, queries


@torch.no_grad()
def _matched_pairs(guess: Guess, anchors: Tensor, distances: Tensor, targets: Targets) -> Pairs:
    """One query for each box, at the least total cost."""
    found = shifted_boxes(anchors, guess.shifts)[targets.images]  # [G, Q, 4]
    l1, giou = _misfits(found, targets.boxes[:, None].expand_as(found))
    right_state = guess.classes.softmax(-1)[targets.images, :, targets.states.clamp(min=0)]
    costs = l1 + giou - CLASS_WEIGHT * right_state + FAR_COST * (distances > REACH)
    costs = costs.nan_to_num(0, 0, 0).cpu()  # a run that diverges must reach the trainer as a loss, not fail here
    images = torch.where(targets.states != IGNORED, targets.images, -1).cpu()
    pairs = []
    for image in range(len(guess.classes)):
        own = (images == image).nonzero()[:, 0]
        rows, queries = map(torch.from_numpy, linear_sum_assignment(costs[own].numpy()))
        pairs.append(torch.stack([own[rows], queries]))
    boxes, queries = torch.cat(pairs, dim=1).to(anchors.device)
    return boxes, queries


def _misfits(found: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    return L1_WEIGHT * (found - truth).abs().sum(-1) / CELL, GIOU_WEIGHT * generalized_box_iou_loss(found, truth)


def _losses(guess: Guess, anchors: Tensor, targets: Targets, pairs: Pairs, excused: Tensor) -> dict[str, Tensor]:
    boxes, queries = pairs
    images = targets.images[boxes]
    wanted = torch.where(excused, IGNORED, NO_OBJECT)
    wanted[images, queries] = targets.states[boxes]
    weights = guess.classes.new_tensor([1, 1, NO_OBJECT_WEIGHT])
    entropy = functional.cross_entropy(
        guess.classes.flatten(0, 1), wanted.flatten(), weights, ignore_index=IGNORED, reduction="sum"
    )
    l1, giou = _misfits(shifted_boxes(anchors[queries], guess.shifts[images, queries]), targets.boxes[boxes])
    count = max(len(boxes), len(wanted))  # at least one an image, so that a batch with no box gives no huge step
    return {"class": CLASS_WEIGHT * entropy / count, "l1": l1.sum() / count, "giou": giou.sum() / count}
