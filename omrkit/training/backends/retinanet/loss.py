"""RetinaNet's losses: focal for the classes, CIoU for the boxes, and the backbone phase's own."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_convert, box_iou, complete_box_iou_loss, sigmoid_focal_loss

from omrkit.datasets.labelled import IGNORED
from omrkit.training.backends.anchors import shifted_boxes
from omrkit.training.backends.protocol import Targets

# An anchor's overlap with a box, as a share of the best that any anchor has with that box. The usual fixed IoU of 0.5
# would give none to a box of 10 px that lies between anchors 8 px apart.
POSITIVE_FROM = 0.7
NEGATIVE_BELOW = 0.45
POSITIVE_WEIGHT = 0.5  # focal loss's alpha; the usual 0.25 leaves the scores of a short run too low
BOX_WEIGHT = 1.0


@dataclass
class RetinaOutputs:
    classes: Tensor  # logits [B, A, 2]
    shifts: Tensor  # [B, A, 4]
    anchors: Tensor  # [A, 4]: centre x, y, width, height


def detection_loss(raw: RetinaOutputs, targets: Targets) -> dict[str, Tensor]:
    owner, fit = _assign(raw, targets)
    near = fit >= NEGATIVE_BELOW
    states = torch.full_like(owner, IGNORED)
    states[near] = targets.states[owner[near]]
    placed = states != IGNORED  # anchors between the two limits may fire, so they learn the outline too
    positive = placed & (fit >= POSITIVE_FROM)

    wanted = functional.one_hot(states.clamp(min=0), 2) * positive[..., None]
    focal = sigmoid_focal_loss(raw.classes, wanted.float(), alpha=POSITIVE_WEIGHT).sum(-1)
    boxes = shifted_boxes(raw.anchors.expand_as(raw.shifts)[placed], raw.shifts[placed])
    misfit = complete_box_iou_loss(boxes, targets.boxes[owner[placed]], reduction="sum")
    least = len(raw.classes)  # one an image, so that a batch with few boxes or none doesn't give a huge step
    return {
        "class": focal[positive | ~near].sum() / positive.sum().clamp(min=least),
        "overlap": BOX_WEIGHT * misfit / placed.sum().clamp(min=least),
    }


def presence_loss(logits: Tensor, targets: Targets) -> dict[str, Tensor]:
    """Which states each crop holds, from logits [B, 2]. A box that counts neither way may be of either."""
    known = targets.states != IGNORED
    present, weight = torch.zeros_like(logits), torch.ones_like(logits)
    present[targets.images[known], targets.states[known]] = 1
    weight[targets.images[~known]] = 0
    return {"presence": functional.binary_cross_entropy_with_logits(logits, present, weight.maximum(present))}


@torch.no_grad()
def _assign(raw: RetinaOutputs, targets: Targets) -> tuple[Tensor, Tensor]:
    """For each anchor of each image, [B, A]: the box that it fits best, and how well, from 0 to 1."""
    overlap = box_iou(targets.boxes, box_convert(raw.anchors, "cxcywh", "xyxy"))  # [G, A]
    shares = overlap / overlap.amax(1, keepdim=True).clamp(min=1e-6)
    fit = raw.classes.new_zeros(raw.classes.shape[:2])
    owner = torch.zeros_like(fit, dtype=torch.int64)
    for image in targets.images.unique().tolist():
        own = (targets.images == image).nonzero()[:, 0]
        fit[image], best = shares[own].max(0)
        owner[image] = own[best]
    return owner, fit
