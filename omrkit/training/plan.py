"""A run's settings with every open choice made, and the network that it starts from."""

import math
from dataclasses import dataclass, replace

import torch

from omrkit.errors import UsageError
from omrkit.training.backends import BUNDLED_ARCH, build_backend
from omrkit.training.backends.protocol import Backend, NetworkSpec, Profile
from omrkit.training.checkpoint import BUNDLED_CHECKPOINT, Checkpoint, read_checkpoint
from omrkit.training.machine import choose_device, choose_precision, choose_workers
from omrkit.training.settings import DEFAULT_MINUTES, Precision, Settings

GPU_BATCH_FACTOR = 4
LEAST_EPOCH = 1024  # crops: an epoch of a tiny dataset is still some tens of steps
# Of the crops. A checkpoint has other forms to remember, and half was too little for that.
GENERATED_SHARE, FINE_TUNING_SHARE = 0.5, 0.8


@dataclass(frozen=True)
class Plan:
    settings: Settings
    spec: NetworkSpec
    profile: Profile
    from_checkpoint: bool
    crop_size: int
    long_side: int
    batch_size: int
    learning_rate: float
    generated_share: float
    epoch_size: int
    device: torch.device
    precision: Precision
    workers: int

    @property
    def fine_tunes(self) -> bool:
        """Whether the run only adjusts what a checkpoint knows."""
        return self.from_checkpoint and self.learning_rate <= self.profile.fine_tuning_rate

    @property
    def seconds(self) -> float:
        """The length of a run that follows the clock."""
        return 60 * (self.settings.minutes or DEFAULT_MINUTES)

    @property
    def crops_a_step(self) -> int:
        return self.batch_size * self.settings.devices * self.settings.nodes

    @property
    def steps(self) -> int | None:
        """The length of a run that counts epochs."""
        return self.settings.epochs and math.ceil(self.settings.epochs * self.epoch_size / self.crops_a_step)

    def as_settings(self) -> Settings:
        """Settings that give this plan again, whatever the defaults become."""
        return replace(
            self.settings,
            arch=self.spec.arch,
            backbone=self.spec.backbone,
            mish=self.spec.mish,
            minutes=None if self.steps else self.seconds / 60,
            crop_size=self.crop_size,
            long_side=self.long_side,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            generated_share=self.generated_share,
            epoch_size=self.epoch_size,
        )

    def checkpoint(self, backend: Backend) -> Checkpoint:
        judge = None if backend.judge is None else backend.judge.state_dict()
        return Checkpoint(self.spec, backend.stored_weights(), self.crop_size, self.long_side, judge=judge)


def starting_checkpoint(settings: Settings) -> Checkpoint | None:
    bundled = not settings.scratch and settings.arch in (None, BUNDLED_ARCH)
    if settings.init is None and not bundled:
        return None
    start = read_checkpoint(settings.init or BUNDLED_CHECKPOINT, settings.classes)
    for name in ("arch", "backbone", "mish"):
        if (asked := getattr(settings, name)) and asked != getattr(start.spec, name):
            raise UsageError(
                f"--{name} does not fit {settings.init or 'the bundled model'}, which is a {start.spec.arch} with "
                f"{name}={getattr(start.spec, name)}: leave out --{name}"
            )
    return start


def make_plan(settings: Settings, start: Checkpoint | None, page_count: int) -> tuple[Plan, Backend]:
    device = choose_device(settings.device, settings.devices)
    torch.manual_seed(settings.seed)
    spec = start.spec if start else NetworkSpec(settings.arch or BUNDLED_ARCH, settings.backbone, settings.mish)
    backend = start.backend() if start else build_backend(spec)
    profile = backend.profile
    if settings.backbone_phase and not backend.has_backbone_phase:
        raise UsageError(f"{spec.arch} has no backbone phase: leave out --backbone-phase")
    crop_size = settings.crop_size or (start.crop_size if start and profile.fixed_size else profile.crop_size)
    if crop_size % profile.size_multiple or crop_size < 2 * profile.size_multiple:
        multiple = profile.size_multiple
        raise UsageError(f"--crop-size must be a multiple of {multiple} from {2 * multiple} up, not {crop_size}")
    long_side = settings.long_side or (start or profile).long_side
    usual_share = FINE_TUNING_SHARE if start else GENERATED_SHARE
    plan = Plan(
        settings,
        spec,
        profile,
        from_checkpoint=start is not None,
        crop_size=crop_size,
        long_side=long_side,
        batch_size=settings.batch_size or profile.batch_size * (1 if device.type == "cpu" else GPU_BATCH_FACTOR),
        learning_rate=settings.learning_rate or (profile.fine_tuning_rate if start else profile.learning_rate),
        generated_share=usual_share if settings.generated_share is None else settings.generated_share,
        epoch_size=settings.epoch_size or max(LEAST_EPOCH, round(page_count * (long_side / crop_size) ** 2)),
        device=device,
        precision=settings.precision or choose_precision(device),
        workers=choose_workers(device, settings.devices) if settings.workers is None else settings.workers,
    )
    return plan, backend
