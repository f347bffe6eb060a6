"""What the proposal stage learns from a batch."""

import copy
from typing import Any

import torch
from torch import Tensor

from omrkit.training.backends.protocol import Backend
from omrkit.training.batches import Batch

DISTILLED_WEIGHT = 4  # more forgets less of other forms, and finds fewer of the user's boxes
MIN_HELD_SCORE = 0.02  # under which a place is bare to both networks, and its score is free to move
MIN_HELD = 10  # places, so that a batch with few doesn't give a huge step


class ProposalLoss:
    """With `distils`, generated crops only hold the scores to what `backend` says now. A `frozen` one has no loss."""

    def __init__(self, backend: Backend, distils: bool, frozen: bool) -> None:
        self.backend, self.frozen = backend, frozen
        self.start = _fused_copy(backend) if distils or frozen else None

    def __call__(self, batch: Batch) -> tuple[dict[str, Tensor], list[Any]]:
        """Named float32 scalars to add up, and raw outputs that cover the crops in order. It may run under autocast."""
        device = batch.pixels.device
        if self.start and self.frozen:
            return {}, [self.start.to(device)(batch.pixels)]
        parts: dict[str, Tensor] = {}
        outputs, own = [], batch.own if self.start else batch
        if len(own.pixels):
            outputs.append(self.backend(own.pixels))
            with torch.autocast(device.type, enabled=False):
                parts |= self.backend.loss(outputs[-1], own.targets)
        if self.start and len(generated := batch.pixels[len(own.pixels) :]):
            outputs.append(self.backend(generated))
            before = self.start.scores(self.start.to(device)(generated))
            parts["drift"] = DISTILLED_WEIGHT * _drift(self.backend.scores(outputs[-1]), before)
        return parts, outputs


def _fused_copy(backend: Backend) -> Backend:
    """One that cannot learn, and is faster for it."""
    fused = copy.deepcopy(backend).eval()
    fused.fuse()
    return fused.requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def _drift(now: Tensor, before: Tensor) -> Tensor:
    """The mean squared change of the scores' logits, where the higher scores count for more."""
    higher = torch.maximum(now.detach(), before)
    weights = higher.sqrt() * (higher > MIN_HELD_SCORE)
    return (weights * (now.logit(1e-5) - before.logit(1e-5)) ** 2).sum() / weights.sum().clamp(min=MIN_HELD)
