"""The Lightning module: one step of training, for any backend."""

import copy
import logging
import signal
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities.exceptions import SIGTERMException
from torch import Tensor, nn
from torch.utils.data import DataLoader

from omrkit.datasets.coco import DatasetPage
from omrkit.training.batches import Batch, Batches
from omrkit.training.cascade import Cascade
from omrkit.training.model import CheckboxModel
from omrkit.training.muon import Muon
from omrkit.training.natural_gradient import NaturalGradient, leave_only_kernels_learning
from omrkit.training.plan import Plan
from omrkit.training.proposal_loss import ProposalLoss
from omrkit.training.second_stage_loss import SecondStageLoss

# The average reaches back over this share of the steps so far, so it suits a run of any length.
AVERAGED_SHARE = 0.06
LIGHTNING_PRECISION: dict[str, Any] = {"float32": "32-true", "bfloat16": "bf16-mixed", "float16": "16-mixed"}


class TrainingModule(LightningModule):
    """A model as it learns, beside the running average of its weights, which is what a run keeps."""

    def __init__(self, model: CheckboxModel, plan: Plan, pages: Sequence[DatasetPage]) -> None:
        super().__init__()
        self.plan, self.pages = plan, pages
        self.model = model.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.average: CheckboxModel = copy.deepcopy(model).requires_grad_(False).eval()
        self.in_backbone_phase = False
        self.proposal_loss = ProposalLoss(model.backend, plan.distils, bool(plan.settings.freeze_proposals))
        self.second_stage_loss = SecondStageLoss(model.second_stage, plan.distils)
        self._norms = [module for module in model.modules() if isinstance(module, nn.BatchNorm2d)]
        if plan.fine_tunes:
            # Statistics would follow the new pages at full speed, however small the steps.
            for norm in self._norms:
                norm.eval()
            for cascade in (module for module in model.modules() if isinstance(module, Cascade)):
                cascade.classifier.requires_grad_(False).eval()  # it would take half of a short run's time
        if plan.settings.freeze_backbone or plan.distils:
            model.backend.backbone_module().requires_grad_(False).eval()
        if plan.settings.freeze_proposals:
            model.backend.requires_grad_(False).eval()
        if not plan.trains_second_stage:
            model.second_stage.requires_grad_(False).eval()
        if plan.distils:
            leave_only_kernels_learning(model)

    def train_dataloader(self) -> DataLoader[Batch]:
        return Batches(self.pages, self.plan, self.global_rank, self.global_step).loader()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        if self.plan.distils:
            return NaturalGradient(self.model, self.plan)
        profile = self.plan.profile
        shares = dict.fromkeys(self.model.backend.backbone_module().parameters(), profile.backbone_rate)
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for weight in self.model.parameters():
            if weight.requires_grad:
                decay = profile.weight_decay if weight.ndim > 1 else 0.0
                groups.setdefault((shares.get(weight, 1.0), decay), []).append(weight)
        orthogonal = profile.muon and not self.plan.fine_tunes
        return Muon(
            [
                {"params": group, "share": share, "weight_decay": decay, "orthogonal": orthogonal}
                for (share, decay), group in groups.items()
            ],
            self.plan.precision,
        )

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Older states also hold a copy of frozen proposals, which is made anew."""
        checkpoint["state_dict"] = {k: w for k, w in checkpoint["state_dict"].items() if not k.startswith("frozen.")}

    def set_rate(self, rate: float) -> None:
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = rate * group["share"]

    def on_train_start(self) -> None:
        # Batch norm's running statistics are averaged with the weights that they belong to.
        self._current, self._averaged = (
            [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
            for network in (self.model, self.average)
        )
        self._unsettled = [] if self.plan.from_checkpoint else [(norm, norm.momentum or 0.0) for norm in self._norms]

    def training_step(self, batch: Batch, index: int) -> dict[str, Tensor]:
        self._settle_norms()
        if self.in_backbone_phase:
            parts = self.model.backend.presence_loss(batch.pixels, batch.targets)
        else:
            parts = self._losses(batch)
        return {
            "loss": torch.stack(list(parts.values())).sum(),
            **{name: part.detach() for name, part in parts.items()},
        }

    def _losses(self, batch: Batch) -> dict[str, Tensor]:
        parts, outputs = self.proposal_loss(batch)
        if not self.plan.trains_second_stage:
            return parts
        with torch.autocast(self.device.type, enabled=False), torch.no_grad():
            boxes, scores = map(torch.cat, zip(*map(self.model.backend.decode, outputs), strict=True))
        return parts | self.second_stage_loss(batch, boxes, scores)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        if not nn.utils.clip_grad_norm_(weights, self.plan.profile.gradient_clip).isfinite():
            optimizer.zero_grad()  # one batch that overflows must not end the run

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        super().optimizer_step(*args, **kwargs)
        newest = 1 / (1 + AVERAGED_SHARE * self.global_step)  # which does not count this step yet
        torch._foreach_lerp_(self._averaged, self._current, newest)

    def _settle_norms(self) -> None:
        """New statistics start as a plain mean of the batches so far: their initial values would linger for long."""
        plain = 1 / (self.global_step + 1)
        for norm, usual in self._unsettled:
            norm.momentum = max(usual, plain)
        self._unsettled = [(norm, usual) for norm, usual in self._unsettled if plain > usual]


def fit(module: TrainingModule, callbacks: list[Callback], state: Path | None = None) -> None:
    """Step until a callback sets `trainer.should_stop`. `state` is a saved trainer to go on from."""
    plan, settings = module.plan, module.plan.settings
    several = settings.devices * settings.nodes > 1
    # Some layers get no gradient in each phase of a run with a backbone phase, or from a batch that is only distilled.
    parallel = "ddp_find_unused_parameters_true" if module.model.backend.has_backbone_phase or plan.distils else "ddp"
    first = plan.device.index or 0
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    on_interrupt = signal.getsignal(signal.SIGINT)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"lightning\.")  # advice on choices that were made on purpose
        trainer = Trainer(
            accelerator=plan.device.type,
            devices=list(range(first, first + settings.devices)) if plan.device.type == "cuda" else settings.devices,
            num_nodes=settings.nodes,
            strategy=parallel if several else "auto",
            plugins=None if several else [LightningEnvironment()],  # one device is one process, on a cluster too
            precision=LIGHTNING_PRECISION[plan.precision],
            max_epochs=-1,
            callbacks=callbacks,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        try:
            trainer.fit(module, ckpt_path=state, weights_only=True)
        except SIGTERMException:
            raise SystemExit(128 + signal.SIGTERM) from None  # Lightning's own status would say that all went well
        except SystemExit as ending:
            if not isinstance(ending.__context__, KeyboardInterrupt):
                raise
            # On Ctrl-C Lightning stops listening for it and exits. Whether to exit is the caller's choice.
            signal.signal(signal.SIGINT, on_interrupt)
            raise KeyboardInterrupt from None
