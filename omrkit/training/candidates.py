"""The proposals that the later stages look at, one for each place, and what each should turn out to be."""

from typing import NamedTuple

import torch
from torch import Tensor
from torchvision.ops import nms

from omrkit.datasets.labelled import IGNORED
from omrkit.evaluation.errors import NO_BOX
from omrkit.training.backends.protocol import Targets
from omrkit.training.backends.yolo_nas.assignment import shared_and_union

MAX_OVERLAP = 0.3  # IoU: checkboxes never overlap, so two that do are one
MAX_CANDIDATE_OVERLAP = 0.45  # IoU: any less, and a letter can suppress its brackets before they are classified
IMAGE_SPACING = 8192  # px between images while they are suppressed together; batched_nms would export a branch
MIN_FIT = 0.33  # IoU from which a candidate is its true box
MAX_MISFIT = 0.2  # IoU under which it is not; between the two it counts neither way, unless another fits better
MAX_SCORE = 0.99  # a proposal's two scores can add up to more than 1, and beyond this they say nothing more
MIN_SIDE = 2.0  # px: an untrained network proposes boxes that are empty or inside out


class Candidates(NamedTuple):
    """Those of a whole batch, in one run."""

    centres: Tensor  # [N, 2] in input pixels
    sizes: Tensor  # [N, 2]
    images: Tensor  # int64 [N]: which image of the batch each is in
    logits: Tensor  # [N, 2]: the proposal's, that there is a box and that it is checked

    def taken(self, chosen: Tensor) -> "Candidates":
        return Candidates(*(values[chosen] for values in self))

    @property
    def boxes(self) -> Tensor:
        return torch.cat([self.centres - self.sizes / 2, self.centres + self.sizes / 2], dim=1)


def select(boxes: Tensor, scores: Tensor, min_score: float, most: int) -> tuple[Candidates, Tensor]:
    """From boxes [B, K, 4] and scores [B, K, 2] to the best candidates, and the row [N] of each among the B * K.

    There is always one, as runtimes differ on empty tensors, and there are at most `most` for each image.
    """
    batch, count = scores.shape[:2]
    score = scores.sum(2).flatten()
    rows = torch.arange(score.shape[0], device=score.device)
    rows = ((score >= min_score) | (rows == score.argmax())).nonzero()[:, 0]
    corners, images, pairs = boxes.flatten(0, 1)[rows], rows // count, scores.flatten(0, 1)[rows].clamp(1e-4)
    presence = pairs.sum(1).clamp(max=MAX_SCORE)
    logits = torch.stack([presence / (1 - presence), pairs[:, 0] / pairs[:, 1]], dim=1).log()
    sizes = (corners[:, 2:] - corners[:, :2]).clamp(MIN_SIDE)
    found = Candidates((corners[:, :2] + corners[:, 2:]) / 2, sizes, images, logits)
    kept = suppress(found, score[rows], MAX_CANDIDATE_OVERLAP)[: most * batch]
    return found.taken(kept), rows[kept]


def suppress(found: Candidates, scores: Tensor, max_overlap: float = MAX_OVERLAP) -> Tensor:
    """The indices of the candidates that non-maximum suppression keeps, the best first."""
    return nms(found.boxes + IMAGE_SPACING * found.images[:, None], scores, max_overlap)


def match(found: Candidates, targets: Targets) -> tuple[Tensor, Tensor]:
    """Each candidate's class [N] (a state, NO_BOX or IGNORED) and true box [N, 4]. A true box goes to one candidate."""
    boxes = found.boxes
    if not len(targets.boxes):
        return torch.full_like(found.images, NO_BOX), boxes
    truth, together = targets.boxes, found.images[:, None] == targets.images  # [N, G]
    shared, union = shared_and_union(boxes[:, None], truth)
    offsets = (found.centres[:, None] - (truth[:, :2] + truth[:, 2:]) / 2).abs()
    in_true, holds_true = (
        (2 * offsets <= sizes).all(2) for sizes in (truth[:, 2:] - truth[:, :2], found.sizes[:, None])
    )
    ignored = targets.states == IGNORED
    overlap = shared / union * (together & ~ignored)
    best, partners = (overlap * (overlap == overlap.amax(0))).max(1)
    doubtful = (best > MAX_MISFIT) | (together & ignored & (in_true | holds_true)).any(1)
    return torch.where(best >= MIN_FIT, targets.states[partners], torch.where(doubtful, IGNORED, NO_BOX)), truth[
        partners
    ]
