"""The learning-rate range test: raise the rate step by step on a copy of the network, and watch the loss."""

import copy
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from lightning.pytorch import Callback, LightningModule, Trainer

from omrkit.datasets.coco import DatasetPage
from omrkit.training.model import CheckboxModel
from omrkit.training.module import TrainingModule, fit
from omrkit.training.pictures import draw_range_test
from omrkit.training.plan import Plan

RATES = np.geomspace(1e-6, 1.0, 100).tolist()
WINDOW = 19  # steps whose median loss is taken: a few batches with no box would pull a mean down at any rate
DIVERGED = 3.0  # times the lowest loss
MARGIN = 10  # the rate at the lowest loss is on the edge of divergence: train at this many times less


class _Sweep(Callback):
    def __init__(self, module: TrainingModule) -> None:
        self.module = module
        self.losses: list[float] = []
        self._raw: list[float] = []

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        self.module.set_rate(RATES[len(self.losses)])

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, losses: Any, *_: Any) -> None:
        self._raw.append(losses["loss"].item())
        self.losses.append(float(np.median(self._raw[-WINDOW:])))
        diverged = not self.losses[-1] <= DIVERGED * min(self.losses[WINDOW:], default=math.inf)
        trainer.should_stop = diverged or len(self.losses) == len(RATES)


def find_rate(model: CheckboxModel, plan: Plan, pages: Sequence[DatasetPage], picture: Path) -> float:
    """A peak learning rate. The curve that it was read from is drawn in `picture`."""
    sweep = _Sweep(TrainingModule(copy.deepcopy(model), plan, pages))
    fit(sweep.module, [sweep])
    first = min(WINDOW, len(sweep.losses) - 1)
    rate = RATES[first + int(np.nan_to_num(sweep.losses[first:], nan=math.inf).argmin())] / MARGIN
    draw_range_test(RATES[: len(sweep.losses)], sweep.losses, rate, picture)
    return rate
