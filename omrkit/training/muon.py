"""Muon (Jordan et al., 2024), which learns more from each crop than AdamW does. torch's own takes no convolutions."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from omrkit.training.settings import Precision

MOMENTUM = 0.95
QUINTIC, ROUNDS = (3.4445, -4.7750, 2.0315), 5  # the paper's Newton-Schulz iteration
ADAM_SIZE = 0.2  # the root mean square of a usual AdamW step (Liu et al., 2025), so that one rate suits both
# Of a kernel's rows or columns, whichever are fewer. A predictor's few outputs have no directions to even out, and on a
# CPU the widest kernels would cost as much as the rest of the step.
NARROWEST, WIDEST = 16, 256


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
            alike = defaultdict(list)
            for weight in group["params"] if group.get("orthogonal") else ():
                if weight.grad is not None and NARROWEST <= min(len(weight), weight[0].numel()) <= WIDEST:
                    alike[weight.shape].append(weight)
            for weights in alike.values():
                self._step_orthogonally(weights, group)
        super().step()
        return loss

    def _step_orthogonally(self, weights: list[Tensor], group: dict[str, Any]) -> None:
        ahead = []
        for weight in weights:
            assert weight.grad is not None
            state = self.state[weight]
            if not state:
                state.update(exp_avg=torch.zeros_like(weight), step=torch.zeros(()))  # AdamW loads none without a step
            momentum = state["exp_avg"].lerp_(weight.grad, 1 - MOMENTUM)
            ahead.append(weight.grad.lerp(momentum, MOMENTUM).to(self._dtype).flatten(1))
            weight.grad = None  # so that AdamW passes it over
        steps = _orthogonal(torch.stack(ahead))
        size = group["lr"] * ADAM_SIZE * max(steps.shape[1:]) ** 0.5
        for weight, step in zip(weights, steps, strict=True):
            weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(step.reshape_as(weight), alpha=size)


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
