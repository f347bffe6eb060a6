"""A run's settings with every open choice made, and the network that it starts from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import torch

from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.crops import CropSettings, crop_stream
from omrkit.errors import UsageError
from omrkit.geometry import Floats
from omrkit.inference.contract import fingerprint
from omrkit.training.backends import BUNDLED_ARCH, build_backend
from omrkit.training.backends.protocol import NetworkSpec, Profile
from omrkit.training.backends.yolo_nas.standard import SIZES
from omrkit.training.backends.yolo_nas.widening import widen
from omrkit.training.checkpoint import BUNDLED_CHECKPOINT, Checkpoint, read_checkpoint
from omrkit.training.machine import choose_device, choose_precision, choose_workers
from omrkit.training.model import CheckboxModel
from omrkit.training.settings import DEFAULT_MINUTES, Precision, Settings

GPU_BATCH_FACTOR = 4
FINE_TUNING_BATCH = 5  # crops, on a CPU: a short run needs many steps more than it needs steady ones
CROPS_A_MINED_PAGE = 25
SECONDS_A_MINED_PAGE = 3
CROPS_FOR_NORMS = 32
MIN_EPOCH = 1024  # crops: an epoch of a tiny dataset is still some tens of steps
GENERATED_SHARE = 0.5  # of the crops
FINE_TUNING_SHARE = 0.6  # likewise: a checkpoint has other forms to remember


@dataclass(frozen=True)
class Plan:
    settings: Settings
    spec: NetworkSpec
    profile: Profile
    from_checkpoint: bool
    fine_tunes: bool  # whether the run only adjusts what a checkpoint knows
    trains_second_stage: bool  # or else it stays the bundled one: poor proposals and mosaics would only spoil it
    distils: bool  # whether generated crops only hold the model to what it knew, and teach it nothing
    crop_size: int
    long_side: int
    batch_size: int
    learning_rate: float
    generated_share: float
    epoch_size: int
    device: torch.device
    precision: Precision
    workers: int
    trained_on: tuple[str, ...]  # the fingerprints of this run's pages, and of those of the runs before it
    hard_places: tuple[Floats, ...] = ()  # for each page, where crops are aimed most often

    @property
    def seconds(self) -> float:
        """The length of a run that follows the clock."""
        return 60 * (self.settings.minutes or DEFAULT_MINUTES)

    @property
    def mined_pages(self) -> int:
        """As many as take a small part of the run's time."""
        return (
            self.steps * self.crops_a_step // CROPS_A_MINED_PAGE
            if self.steps
            else int(self.seconds // SECONDS_A_MINED_PAGE)
        )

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

    def checkpoint(self, model: CheckboxModel) -> Checkpoint:
        weights = model.backend.stored_weights()
        proposals = Checkpoint(self.spec, weights, self.crop_size, self.long_side, trained_on=self.trained_on)
        return proposals.with_second_stage(model.second_stage) if self.trains_second_stage else proposals


def starting_checkpoint(settings: Settings) -> Checkpoint | None:
    if settings.init is None and (settings.scratch or settings.arch not in (None, BUNDLED_ARCH, *SIZES)):
        return None
    start = read_checkpoint(settings.init or BUNDLED_CHECKPOINT, settings.classes)
    if settings.init is None and settings.arch in SIZES:
        start = _widened(start, settings.arch, settings.seed)
    for name in ("arch", "backbone", "mish"):
        if (asked := getattr(settings, name)) and asked != getattr(start.spec, name):
            raise UsageError(
                f"--{name} does not fit {settings.init or 'the bundled model'}, which is a {start.spec.arch} with "
                f"{name}={getattr(start.spec, name)}: leave out --{name}"
            )
    return start


def _widened(bundled: Checkpoint, arch: str, seed: int) -> Checkpoint:
    torch.manual_seed(seed)
    small, large = bundled.model().backend, build_backend(spec := NetworkSpec(arch))
    crops = islice(crop_stream((), CropSettings(size := large.profile.crop_size), seed), CROPS_FOR_NORMS)
    pixels = torch.from_numpy(np.stack([crop.pixels for crop in crops]))[:, None]
    widen(small.network, large.network, pixels)  # type: ignore[arg-type]
    return replace(bundled, spec=spec, weights=large.stored_weights(), crop_size=size)


def make_plan(settings: Settings, start: Checkpoint | None, pages: Sequence[DatasetPage]) -> tuple[Plan, CheckboxModel]:
    device = choose_device(settings.device, settings.devices)
    torch.manual_seed(settings.seed)
    spec = start.spec if start else NetworkSpec(settings.arch or BUNDLED_ARCH, settings.backbone, settings.mish)
    if start:
        model = start.model()
    else:
        model = CheckboxModel(build_backend(spec), read_checkpoint(BUNDLED_CHECKPOINT).second_stage())
    profile, fine_tunes = model.backend.profile, start is not None and not settings.retrain
    if settings.backbone_phase and not model.backend.has_backbone_phase:
        raise UsageError(f"{spec.arch} has no backbone phase: leave out --backbone-phase")
    crop_size = settings.crop_size or profile.crop_size
    if crop_size % profile.size_multiple or crop_size < 2 * profile.size_multiple:
        multiple = profile.size_multiple
        raise UsageError(f"--crop-size must be a multiple of {multiple} from {2 * multiple} up, not {crop_size}")
    long_side = settings.long_side or (start or profile).long_side
    usual_share = FINE_TUNING_SHARE if fine_tunes else GENERATED_SHARE
    usual_batch = FINE_TUNING_BATCH if fine_tunes else profile.batch_size
    usual_batch = usual_batch if device.type == "cpu" else profile.batch_size * GPU_BATCH_FACTOR
    share = usual_share if settings.generated_share is None else settings.generated_share
    only_rehearses = bool(pages) and 0 < share < 1 and not (settings.forms or settings.backbone_phase)
    plan = Plan(
        settings,
        spec,
        profile,
        from_checkpoint=start is not None,
        fine_tunes=fine_tunes,
        trains_second_stage=bool(fine_tunes or settings.freeze_proposals or (start and start.has_second_stage)),
        distils=bool(fine_tunes and only_rehearses and start and start.has_second_stage),
        crop_size=crop_size,
        long_side=long_side,
        batch_size=settings.batch_size or usual_batch,
        learning_rate=settings.learning_rate or (profile.fine_tuning_rate if fine_tunes else profile.learning_rate),
        generated_share=share,
        epoch_size=settings.epoch_size or max(MIN_EPOCH, round(len(pages) * (long_side / crop_size) ** 2)),
        device=device,
        precision=settings.precision or choose_precision(device),
        workers=choose_workers(device, settings.devices) if settings.workers is None else settings.workers,
        trained_on=tuple(sorted({*(start.trained_on if start else ()), *(fingerprint(page.path) for page in pages)})),
    )
    return plan, model
