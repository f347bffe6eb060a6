"""The PP-YOLOE loss: varifocal classification, GIoU and distribution focal loss, and a term for the state."""

import torch
from torch import Tensor
from torch.nn import functional

from omrkit.training.backends.protocol import Targets
from omrkit.training.backends.yolo_nas.assignment import Assignment, area, assign, shared_and_union
from omrkit.training.backends.yolo_nas.heads import Bins, YoloOutputs

# The outline counts for half of what it does on COCO: boxes are easy to place, and hard to tell from their look-alikes.
CLASS_WEIGHT = 1.0
STATE_WEIGHT = 1.0
OVERLAP_WEIGHT = 1.25
SIDES_WEIGHT = 0.25
NEGATIVE_WEIGHT = 0.75
NEGATIVE_POWER = 1.5  # an empty anchor counts as much as it is wrong


def ppyoloe_loss(raw: YoloOutputs, targets: Targets, bins: Bins) -> dict[str, Tensor]:
    classes, sides = raw.classes.float(), raw.sides.transpose(1, 2)
    boxes = bins.boxes(sides.detach().float(), raw.anchors)
    chosen = assign(classes.detach(), boxes, raw.anchors[:, :2], targets)
    # At least one an image, so that a batch with few boxes or none doesn't give a huge step.
    total = chosen.quality.sum().clamp(min=len(classes))

    logits = sides[targets.images[:, None], chosen.anchors].float()  # [G, k, 4 * bins]
    anchors, truth = raw.anchors[chosen.anchors], targets.boxes[:, None]
    return {
        "class": CLASS_WEIGHT * _varifocal(classes, chosen, targets) / total,
        "state": STATE_WEIGHT * (_state_loss(classes, chosen, targets) * chosen.quality).sum() / total,
        "overlap": OVERLAP_WEIGHT * (_giou_loss(bins.boxes(logits, anchors), truth) * chosen.quality).sum() / total,
        "sides": SIDES_WEIGHT * (_distribution_focal(logits, anchors, truth, bins) * chosen.quality).sum() / total,
    }


def _varifocal(classes: Tensor, chosen: Assignment, targets: Targets) -> Tensor:
    batch, kinds, count = classes.shape
    places = (targets.images * kinds + targets.states.clamp(min=0))[:, None] * count + chosen.anchors
    wanted = classes.new_zeros(batch * kinds * count)
    wanted = wanted.scatter_reduce_(0, places.flatten(), chosen.quality.flatten(), "amax").view(batch, kinds, count)
    as_negative = NEGATIVE_WEIGHT * (NEGATIVE_POWER * functional.logsigmoid(classes)).exp() * ~chosen.ignored[:, None]
    weight = torch.where(wanted > 0, wanted, as_negative)
    return (functional.binary_cross_entropy_with_logits(classes, wanted, reduction="none") * weight).sum()


def _state_loss(classes: Tensor, chosen: Assignment, targets: Targets) -> Tensor:
    """Cross-entropy between the two states, [G, k]. The focal weight alone would hardly push the wrong one down."""
    logits = classes.transpose(1, 2)[targets.images[:, None], chosen.anchors]  # [G, k, 2]
    states = targets.states.clamp(min=0)[:, None].expand_as(chosen.anchors)
    return functional.cross_entropy(logits.transpose(1, 2), states, reduction="none")


def _giou_loss(boxes: Tensor, truth: Tensor) -> Tensor:
    """Not torchvision's, which gives a box that is inside out a negative area."""
    shared, union = shared_and_union(boxes, truth)
    corners = [torch.minimum(boxes[..., :2], truth[..., :2]), torch.maximum(boxes[..., 2:], truth[..., 2:])]
    hull = area(torch.cat(corners, dim=-1)).clamp(min=1e-6)
    return 1 - shared / union + (hull - union) / hull


def _distribution_focal(logits: Tensor, anchors: Tensor, truth: Tensor, bins: Bins) -> Tensor:
    """Cross-entropy with the two bins round each true distance, as the mean over the four sides."""
    reach = torch.cat([anchors[..., :2] - truth[..., :2], truth[..., 2:] - anchors[..., :2]], dim=-1)
    place = (reach / anchors[..., 2:] - bins.first).clamp(0, bins.count - 1)
    shares = (1 - (place[..., None] - torch.arange(bins.count, device=place.device)).abs()).clamp(min=0)
    return -(shares * logits.unflatten(-1, (4, bins.count)).log_softmax(-1)).sum(-1).mean(-1)
