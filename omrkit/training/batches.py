"""Whole batches of crops, made in worker processes so that the training process only has to move them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.crops import CropSettings, crop_stream
from omrkit.datasets.labelled import IGNORED, LabelledImage
from omrkit.geometry import Floats, sizes
from omrkit.training.backends.protocol import Targets
from omrkit.training.plan import Plan

CROPS_FOR_SIZES = 256  # enough boxes to size anchors by


class Batch(NamedTuple):
    pixels: Tensor  # uint8 [B, 1, S, S]
    boxes: Tensor
    states: Tensor
    images: Tensor
    generated: Tensor  # bool [B]: the generated crops come last

    @property
    def targets(self) -> Targets:
        return Targets(self.boxes, self.states, self.images)

    @property
    def own(self) -> "Batch":
        """The crops of the user's pages."""
        crops, boxes = ~self.generated, ~self.generated[self.images]
        return Batch(
            self.pixels[crops], self.boxes[boxes], self.states[boxes], self.images[boxes], self.generated[crops]
        )


def as_batch(crops: Iterable[LabelledImage]) -> Batch:
    crops = sorted(crops, key=lambda crop: crop.generated)
    return Batch(
        torch.from_numpy(np.stack([crop.pixels for crop in crops]))[:, None],
        torch.from_numpy(np.concatenate([crop.boxes for crop in crops]).astype(np.float32)),
        torch.from_numpy(np.concatenate([crop.states for crop in crops]).astype(np.int64)),
        torch.from_numpy(np.repeat(np.arange(len(crops)), [len(crop.boxes) for crop in crops])),
        torch.tensor([crop.generated for crop in crops]),
    )


class Batches(IterableDataset[Batch]):
    """Endless. Each device, each worker and each resumption has a stream of its own."""

    def __init__(self, pages: Sequence[DatasetPage], plan: Plan, rank: int = 0, first_step: int = 0) -> None:
        self.pages, self.plan = pages, plan
        self.stream_key = (plan.settings.seed, rank, first_step)

    def __iter__(self) -> Iterator[Batch]:
        crops = self._crops()
        while True:
            yield as_batch(islice(crops, self.plan.batch_size))

    def box_sizes(self) -> Floats:
        crops = islice(self._crops(), CROPS_FOR_SIZES)
        return np.concatenate([sizes(crop.boxes[crop.states != IGNORED]) for crop in crops])

    def loader(self) -> DataLoader[Batch]:
        plan = self.plan
        # The workers fill the cores. Set before they fork too, as a forked process can't stop its parent's threads.
        cv2.setNumThreads(1)
        return DataLoader(
            self,
            batch_size=None,
            num_workers=plan.workers,
            pin_memory=plan.device.type == "cuda",
            # A run that follows the clock is not repeatable anyway, so it takes whichever batch is ready.
            in_order=plan.steps is not None or not plan.workers,
        )

    def _crops(self) -> Iterator[LabelledImage]:
        cv2.setNumThreads(1)
        worker, plan, settings = get_worker_info(), self.plan, self.plan.settings
        seed = np.random.SeedSequence([*self.stream_key, worker.id if worker else 0]).generate_state(1)[0]
        crop_settings = CropSettings(
            size=plan.crop_size,
            long_side=plan.long_side,
            generated_share=plan.generated_share,
            mosaic_share=0.0 if plan.trains_second_stage else plan.profile.mosaic_share,
            forms=Path(settings.forms) if settings.forms else None,
            hard_places=plan.hard_places,
        )
        return crop_stream(self.pages, crop_settings, int(seed))
