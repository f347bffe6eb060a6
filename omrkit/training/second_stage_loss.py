"""What the crop classifier and the context stage learn from a batch's proposals."""

import copy
from collections import defaultdict

import torch
from torch import Tensor, nn
from torch.nn import functional

from omrkit.datasets.labelled import CHECKED, IGNORED
from omrkit.evaluation.errors import NO_BOX
from omrkit.training.batches import Batch
from omrkit.training.candidates import Candidates, match, select
from omrkit.training.classifier import Crops
from omrkit.training.model import MIN_SCORE, Refined, SecondStage, as_ink

MAX_CANDIDATES = 1 / 2400  # for each pixel of a crop: bounds a step's time
JITTER = 0.03  # of a box's size: another backend would place it a little differently
SCORE_DROPOUT = 0.5  # the share of crops whose proposals' scores are hidden: another backend's would differ too
CROWD = 20  # candidates from which each of a crop counts for less, or answer sheets would be all that is learned
CROWD_POWER = 0.35
HARD_SHARE = 0.42  # of the candidates: on a CPU, only these pass a gradient to the crop classifier
EASY_LOSS = 0.015  # added to each loss as they are drawn, so that easy ones have a chance too
MAX_LOSS = 1  # likewise, as the worst are often wrongly labelled
CACHED_CROPS = 96  # embedded at a time, so that they stay in the processor's cache
CHECKED_WEIGHT = 1.5  # a missed mark loses an answer, and icons and blots teach the stages to refuse marks
DISTILLED_WEIGHT = 2  # more forgets less of other forms, and learns less of the user's
TEMPERATURE = 4  # of distillation: at 1, a sure refusal can fade unseen, and real look-alikes become boxes
CLASS_WEIGHT = 3
OUTLINE_WEIGHT = 2


class SecondStageLoss:
    """With `distils`, the targets on generated crops are what `stage` says now: only the user's pages change it.

    That is learning without forgetting (Li and Hoiem, 2016). True labels would pull it away from real forms.
    """

    def __init__(self, stage: SecondStage, distils: bool) -> None:
        self.stage = stage
        self.teacher = copy.deepcopy(stage).requires_grad_(False).eval() if distils else None

    def __call__(self, batch: Batch, boxes: Tensor, scores: Tensor) -> dict[str, Tensor]:
        """Named float32 scalars, to be added up. `boxes` and `scores` are the proposals. It may run under autocast."""
        pixels, stage = batch.pixels, self.stage
        with torch.autocast(pixels.device.type, enabled=False), torch.no_grad():
            found, _ = select(boxes, scores, MIN_SCORE, max(2, round(MAX_CANDIDATES * pixels[0, 0].numel())))
            classes, true_boxes = match(found, batch.targets)
            found = perturbed(found, len(pixels))
            weights = candidate_weights(found, classes)
            weights /= weights.sum().clamp(min=1)
            distilled = batch.generated[found.images] & bool(self.teacher)
            weights *= torch.where(distilled, DISTILLED_WEIGHT, 1)
            temperatures = torch.where(distilled, TEMPERATURE, 1)[:, None]
        crops = stage.cut(ink := as_ink(pixels), found)
        wanted = self._wanted(classes, ink, crops, found, distilled)

        def losses(refined: Refined) -> dict[str, Tensor]:
            """[N] by stage. Against a true label, the divergence is the cross-entropy."""
            return {
                name: _divergence(logits, wanted[name], temperatures) * weights
                for name, logits in refined.logits.items()
            }

        # Hard example mining: a backward pass costs three times a forward one, unless it stops at the flattening.
        if pixels.device.type == "cpu" and not self.teacher:
            embeddings = embed_unseen(stage, crops)
            with torch.no_grad():
                quick = stage.decide(ink, embeddings, found, thorough=False)
                hardness = torch.stack([*losses(quick).values()]).mean(0)
            odds = (hardness.minimum(MAX_LOSS * weights) + EASY_LOSS * weights).nan_to_num(1, 1)
            chosen = odds.multinomial(int(HARD_SHARE * len(odds)) + 1)
            embeddings = embeddings.index_copy(0, chosen, stage.embed(tuple(part[chosen] for part in crops)))
        else:
            embeddings = stage.embed(crops)
        refined = stage.decide(ink, embeddings, found)
        parts = {name: CLASS_WEIGHT * loss.sum() for name, loss in losses(refined).items()}
        misplaced = (refined.shifts - (true_boxes - found.boxes) / found.sizes.repeat(1, 2)).abs().mean(1)
        is_box = (classes != IGNORED) & (classes != NO_BOX)
        return parts | {"outline": OUTLINE_WEIGHT * (misplaced * weights * is_box).sum()}

    @torch.no_grad()
    def _wanted(
        self, classes: Tensor, ink: Tensor, crops: Crops, found: Candidates, distilled: Tensor
    ) -> dict[str, Tensor]:
        """For each stage, the probabilities [N, 3] that it should give; all 0 where a candidate counts neither way."""
        true = (classes[:, None] == torch.arange(3, device=classes.device)).float()
        wanted: dict[str, Tensor] = defaultdict(true.clone)
        if self.teacher and distilled.any():
            embeddings = embed_unseen(self.teacher.to(classes.device), tuple(part[distilled] for part in crops))
            for name, logits in self.teacher.decide(ink, embeddings, found.taken(distilled)).logits.items():
                wanted[name][distilled] = (logits / TEMPERATURE).softmax(1)
        return wanted


def _divergence(logits: Tensor, wanted: Tensor, temperatures: Tensor) -> Tensor:
    """[N]. The square keeps the gradient's size at any temperature (Hinton et al., 2015)."""
    softened = (logits / temperatures).log_softmax(1)
    return (temperatures**2 * functional.kl_div(softened, wanted, reduction="none")).sum(1)


def candidate_weights(found: Candidates, classes: Tensor) -> Tensor:
    crowding = (found.images.bincount()[found.images] + CROWD) ** -CROWD_POWER
    return crowding * torch.where(classes == CHECKED, CHECKED_WEIGHT, 1)


def perturbed(found: Candidates, batch: int) -> Candidates:
    shift, growth = JITTER * torch.randn(2, *found.sizes.shape, device=found.sizes.device)
    shown = torch.rand(batch, 1, device=found.sizes.device) > SCORE_DROPOUT
    logits = found.logits * shown[found.images]
    return Candidates(found.centres + shift * found.sizes, found.sizes * growth.exp(), found.images, logits)


@torch.no_grad()
def embed_unseen(stage: SecondStage, crops: Crops) -> Tensor:
    """With no trace in the gradients or in batch norm's statistics."""
    norms = [module for module in stage.modules() if isinstance(module, nn.BatchNorm2d) and module.training]
    for norm in norms:
        norm.eval()
    chunks = zip(*(part.split(CACHED_CROPS) for part in crops), strict=True)
    embeddings = torch.cat([stage.embed(chunk) for chunk in chunks])
    for norm in norms:
        norm.train()
    return embeddings
