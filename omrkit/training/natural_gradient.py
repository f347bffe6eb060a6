"""The optimiser that fits a model to a user's form, and leaves what it makes of other forms alone.

Each kernel's gradient is divided by the covariance of its inputs on other forms (one side of K-FAC: Martens and
Grosse, 2015), so it moves in directions that those forms hardly use. AdamW would move every weight equally far.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from omrkit.datasets.crops import CropSettings, crop_stream
from omrkit.training.batches import as_batch
from omrkit.training.classifier import Flattening
from omrkit.training.model import CheckboxModel
from omrkit.training.plan import Plan

# At the architecture's learning rate for fine-tuning, and in proportion to any other.
PROPOSAL_RATE = 0.1
SECOND_STAGE_RATE = 0.04
MOMENTUM = 0.9
MAX_NORM = 3  # of a stage's gradients together
DAMPING = 0.1  # of the inputs' mean square: a sample leaves out directions that real forms use
SAMPLED_BATCHES = 10
SAMPLED_BATCH = 16  # crops
SAMPLED_PATCHES = 500  # of a batch, for each kernel


def leave_only_kernels_learning(model: CheckboxModel) -> None:
    """Of the later stages, only those that flatten a crop: their many inputs tell one kind of box from another."""
    kernels: list[Tensor] = [conv.weight for conv in _learning_convolutions(model.backend)]
    kernels += [layer.get_parameter("0.weight") for layer in model.modules() if isinstance(layer, Flattening)]
    model.requires_grad_(False).second_stage.eval()
    for kernel in kernels:
        kernel.requires_grad_()


class Preconditioner(NamedTuple):
    inverse: Tensor  # [D, D]: shrinks the directions that a kernel's inputs use, and keeps the others
    gains: Tensor  # [outputs, 1]: the spread of each for inputs of unit size, so that one rate suits every kernel


class NaturalGradient(torch.optim.SGD):
    def __init__(self, model: CheckboxModel, plan: Plan) -> None:
        groups = [
            {"params": kernels, "share": rate / plan.profile.fine_tuning_rate}
            for stage, rate in ((model.backend, PROPOSAL_RATE), (model.second_stage, SECOND_STAGE_RATE))
            if (kernels := [conv.weight for conv in _learning_convolutions(stage)])
        ]
        super().__init__(groups, momentum=MOMENTUM, foreach=True)
        dtype = torch.bfloat16 if plan.precision == "bfloat16" else torch.float32
        self._preconditioners = {
            kernel: preconditioner(kernel, patches, dtype) for kernel, patches in _sampled_patches(model, plan).items()
        }

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            learning = [(w.grad, self._preconditioners[w]) for w in group["params"] if w.grad is not None]
            scaled = [gradient.flatten(1) * gains for gradient, (_, gains) in learning]
            excess = (nn.utils.get_total_norm(scaled) / MAX_NORM).clamp(min=1)
            for rows, (gradient, (inverse, gains)) in zip(scaled, learning, strict=True):
                gradient.copy_((rows.to(inverse.dtype) @ inverse * (gains / excess)).view(gradient.shape))
        super().step()
        return loss

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Momentum is back within ten steps, so none is loaded, and a run that AdamW began can go on too."""


@torch.no_grad()
def preconditioner(kernel: Tensor, patches: Tensor, dtype: torch.dtype) -> Preconditioner:
    """From a sample [N, D] of the kernel's inputs."""
    patches = patches / patches.square().mean().sqrt().clamp(min=1e-6)
    damped = (patches.T @ patches).cpu() / (DAMPING * len(patches)) + torch.eye(patches.shape[1])
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(damped))
    return Preconditioner(inverse.to(kernel.device, dtype), (kernel.flatten(1) @ patches.T).std(1, keepdim=True))


def _learning_convolutions(network: nn.Module) -> list[nn.Conv2d]:
    return [module for module in network.modules() if isinstance(module, nn.Conv2d) and module.weight.requires_grad]


@torch.no_grad()
def _sampled_patches(model: CheckboxModel, plan: Plan) -> dict[Tensor, Tensor]:
    """For each kernel that learns, inputs [N, D] from generated crops. Every device draws the same ones."""
    seen, generator = defaultdict(list), torch.Generator().manual_seed(0)

    def keep(conv: Any, inputs: tuple[Tensor]) -> None:
        (height, width), (down, across) = conv.kernel_size, conv.padding
        maps = functional.pad(inputs[0], (across, across, down, down))
        patches = maps.unfold(2, height, 1).unfold(3, width, 1).movedim(1, 3)  # [B, H, W, C, height, width]
        chosen = torch.randperm(patches.shape[:3].numel(), generator=generator)[:SAMPLED_PATCHES]
        seen[conv.weight].append(patches[torch.unravel_index(chosen, patches.shape[:3])].flatten(1).float())

    hooks = [conv.register_forward_pre_hook(keep) for conv in _learning_convolutions(model)]
    crops, device = crop_stream((), CropSettings(plan.crop_size, plan.long_side), 0), next(model.parameters()).device
    with torch.autocast(device.type, torch.bfloat16, enabled=plan.precision == "bfloat16"):
        for _ in range(SAMPLED_BATCHES):
            model(as_batch(islice(crops, SAMPLED_BATCH)).pixels.to(device))
    for hook in hooks:
        hook.remove()
    return {kernel: torch.cat(parts) for kernel, parts in seen.items()}
