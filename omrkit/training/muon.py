"""Muon (Jordan et al., 2024), which learns more from each crop than AdamW does. torch's own takes no convolutions."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from omrkit.training.settings import Precision

MOMENTUM = 0.95
QUINTIC = (3.4445, -4.7750, 2.0315)  # the paper's Newton-Schulz iteration
ROUNDS = 5  # of it
ADAM_SIZE = 0.2  # the root mean square of a usual AdamW step (Liu et al., 2025), so that one rate suits both
# Of a kernel's rows or columns, whichever are fewer. A predictor's few outputs have no directions to even out, and on a
# CPU the widest kernels would cost as much as the rest of the step.
NARROWEST = 16
WIDEST = 256


class Muon(torch.optim.AdamW):
    """AdamW, but in a group that is marked `orthogonal`, a kernel steps equally far in all its directions."""

    def __init__(self, groups: list[dict[str, Any]], precision: Precision) -> None:
        super().__init__(groups, betas=(0.9, 0.99), foreach=True)
        self._dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            kernels = [weight for weight in group["params"] if group.get("orthogonal") and _suits(weight)]
            if kernels:
                self._step_orthogonally(kernels, group)
        super().step()
        return loss

    def _step_orthogonally(self, weights: list[Tensor], group: dict[str, Any]) -> None:
        """In few calls, as a GPU takes less time over each than Python does."""
        for weight in (weight for weight in weights if not self.state[weight]):
            # AdamW loads no state without a step.
            self.state[weight].update(exp_avg=torch.zeros_like(weight), step=torch.zeros(()))
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        momenta = [self.state[weight]["exp_avg"] for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
        torch._foreach_lerp_(gradients, momenta, MOMENTUM)
        torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
        alike = defaultdict(list)
        for weight, gradient in zip(weights, gradients, strict=True):
            alike[weight.shape].append((weight, gradient))
        for kernels, ahead in (zip(*pairs, strict=True) for pairs in alike.values()):
            steps = _orthogonal(torch.stack(ahead).flatten(2).to(self._dtype))
            size = group["lr"] * ADAM_SIZE * max(steps.shape[1:]) ** 0.5
            for kernel, step in zip(kernels, steps.reshape(-1, *kernels[0].shape), strict=True):
                kernel.sub_(step, alpha=size)
                kernel.grad = None  # so that AdamW passes it over


def _suits(weight: Tensor) -> bool:
    return weight.grad is not None and NARROWEST <= min(len(weight), weight.numel() // len(weight)) <= WIDEST


def _orthogonal(matrices: Tensor) -> Tensor:
    """[N, rows, columns], with the same singular vectors and every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    a, b, c = QUINTIC
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
