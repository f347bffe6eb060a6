"""What the crop classifier and the context stage learn from a batch's proposals."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from omrkit.datasets.labelled import IGNORED
from omrkit.evaluation.errors import NO_BOX
from omrkit.training.backends.protocol import Targets
from omrkit.training.candidates import Candidates, match, select
from omrkit.training.classifier import Crops
from omrkit.training.model import SecondStage, as_ink
from omrkit.training.replay import Replay

MIN_SCORE = 0.18  # lower than in detection, as unseen pages bring look-alikes that the training pages no longer do
MAX_CANDIDATES = 1 / 2400  # for each pixel of a crop: bounds a step's time
JITTER = 0.03  # of a box's size: another backend would place it a little differently
SCORE_DROPOUT = 0.3  # the share of crops whose proposals' scores are hidden: another backend's would differ too
CROWD = 20  # candidates from which each of a crop counts for less, or answer sheets would be all that is learned
HARD_SHARE = 0.22  # of the candidates: on a CPU, only these pass a gradient to the crop classifier
REPLAY_SHARE = 0.45  # as many earlier hard crops go with them
EASY_LOSS = 0.02  # added to each loss as they are drawn, so that easy ones have a chance too
MAX_LOSS = 2  # likewise, as the worst are often wrongly labelled
FADING = 0.35  # of a priority and the latest loss, each time that a crop is replayed
CACHED_CROPS = 96  # embedded at a time, so that they stay in the processor's cache
CLASS_WEIGHT = 3
OUTLINE_WEIGHT = 2


def second_stage_loss(
    stage: SecondStage, pixels: Tensor, boxes: Tensor, scores: Tensor, targets: Targets, replay: Replay
) -> dict[str, Tensor]:
    """Named float32 scalars, to be added up. `boxes` and `scores` are the proposals. It may run under autocast."""
    with torch.autocast(pixels.device.type, enabled=False), torch.no_grad():
        found, _ = select(boxes, scores, MIN_SCORE, max(2, round(MAX_CANDIDATES * pixels[0, 0].numel())))
        classes, true_boxes = match(found, targets)
        found = _perturbed(found, len(pixels))
        weights = (found.images.bincount()[found.images] + CROWD) ** -0.35
        weights /= weights.sum().clamp(min=1)

    def weighted(logits: Tensor) -> Tensor:
        return _cross_entropy(logits, classes) * weights

    crops, parts = stage.cut(as_ink(pixels), found), {}
    if pixels.device.type != "cpu":
        embeddings = stage.embed(crops)
    else:  # hard example mining: a backward pass costs three times a forward one
        embeddings = _embed_unseen(stage, crops)
        with torch.no_grad():
            guessed = stage.decide(embeddings, found, len(pixels))
            hardness = torch.stack([*map(weighted, guessed.logits.values())]).sum(0)
            odds = (hardness.minimum(MAX_LOSS * weights) + EASY_LOSS * weights).nan_to_num(1, 1)
            chosen = odds.multinomial(int(HARD_SHARE * len(odds)) + 1)
        fresh = tuple(part[chosen] for part in crops)
        replay.add(fresh, classes[chosen], odds[chosen] * len(odds) / len(guessed.logits))
        rows, earlier = replay.draw(int(REPLAY_SHARE * len(odds)) + 1)
        again = stage.embed(tuple(map(torch.cat, zip(fresh, earlier, strict=True))))
        embeddings = embeddings.index_copy(0, chosen, again[: len(chosen)])
        losses = _cross_entropy(stage.classify(again[len(chosen) :]), replay.classes[rows])
        replay.priorities[rows] = (replay.priorities[rows] + losses.detach().nan_to_num().clamp(max=MAX_LOSS)) * FADING
        parts["replay"] = CLASS_WEIGHT * losses.sum() * weights.mean()
    refined = stage.decide(embeddings, found, len(pixels))
    parts |= {name: CLASS_WEIGHT * weighted(logits).sum() for name, logits in refined.logits.items()}
    misplaced = (refined.shifts - (true_boxes - found.boxes) / found.sizes.repeat(1, 2)).abs().mean(1)
    is_box = (classes != IGNORED) & (classes != NO_BOX)
    return parts | {"outline": OUTLINE_WEIGHT * (misplaced * weights * is_box).sum()}


def _cross_entropy(logits: Tensor, classes: Tensor) -> Tensor:
    return functional.cross_entropy(logits, classes, ignore_index=IGNORED, reduction="none")


def _perturbed(found: Candidates, batch: int) -> Candidates:
    shift, growth = JITTER * torch.randn(2, *found.sizes.shape, device=found.sizes.device)
    shown = torch.rand(batch, 1, device=found.sizes.device) > SCORE_DROPOUT
    logits = found.logits * shown[found.images]
    return Candidates(found.centres + shift * found.sizes, found.sizes * growth.exp(), found.images, logits)


@torch.no_grad()
def _embed_unseen(stage: SecondStage, crops: Crops) -> Tensor:
    """With no trace in the gradients or in batch norm's statistics."""
    norms = [module for module in stage.modules() if isinstance(module, nn.BatchNorm2d) and module.training]
    for norm in norms:
        norm.eval()
    chunks = zip(*(part.split(CACHED_CROPS) for part in crops), strict=True)
    embeddings = torch.cat([stage.embed(chunk) for chunk in chunks])
    for norm in norms:
        norm.train()
    return embeddings
