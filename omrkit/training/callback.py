"""The Lightning callback that steers a run: its clock, schedule, validations, saving and stopping."""

import math
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from omrkit.errors import OmrkitError
from omrkit.files import replacing
from omrkit.training.batches import Batch
from omrkit.training.logger import RunLogger
from omrkit.training.module import TrainingModule
from omrkit.training.run import Run, say
from omrkit.training.schedule import rate_share
from omrkit.training.validation import Validator

SAVE_EVERY = 30.0  # s: the most that a kill costs
SAVING_SHARE = 0.02  # of the time at most, where a large network takes long to save
VALIDATING_SHARE = 0.1  # of a run that follows the clock
MAX_VALIDATING_SHARE = 0.15  # likewise, beyond which validations are skipped


@dataclass
class RunState:
    """Where a run has got to. It is saved with the trainer."""

    seconds: float = 0.0  # since the end of the first step
    progress: float = 0.0  # 0 to 1
    next_save: float = 0.0  # s
    next_validation: float = 0.0  # s: the earliest, where even one page takes more than its share of the time
    validations: int = 0  # the number that have fallen due
    val_pages: int = 0  # settled by the first validation, so that all score the same pages
    best_f1: float = -1.0
    since_best: int = 0


class RunCallback(Callback):
    """With several devices, the first keeps the clock, validates and writes, and the others follow it."""

    def __init__(self, module: TrainingModule, run: Run, dataset: Path | None, validator: Validator | None) -> None:
        self.module, self.run, self.dataset, self.validator = module, run, dataset, validator
        self.plan, self.settings = module.plan, module.plan.settings
        self.state = RunState()
        self.logger = RunLogger(run.folder, self.plan)
        self._clock_zero: float | None = None
        self._rate = 0.0

    def state_dict(self) -> dict[str, Any]:
        return {"state": asdict(self.state), "rows": self.logger.rows}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.state, self.logger.rows = RunState(**state_dict["state"]), state_dict["rows"]

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.is_global_zero:
            self.run.write_record(self.dataset, self.plan.as_settings())
            self.logger.open(trainer.global_step)
        if self.validator and self.plan.from_checkpoint and not trainer.global_step:
            self._validate(trainer)  # the starting weights are kept, unless the run does as well

    def on_train_batch_start(self, trainer: Trainer, module: LightningModule, batch: Batch, index: int) -> None:
        self.logger.step_began()
        progress, phase = self.state.progress, self.settings.backbone_phase
        self.module.in_backbone_phase = progress < phase
        within_phase = progress / phase if progress < phase else (progress - phase) / (1 - phase)
        self._rate = self.plan.learning_rate * rate_share(self.settings.schedule, within_phase, trainer.global_step)
        self.module.set_rate(self._rate)

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, losses: Any, batch: Any, index: int
    ) -> None:
        now, step = self.state, trainer.global_step
        if self._clock_zero is None:  # the first step also pays for starting the workers and the device
            if trainer.is_global_zero and step == 1:
                self.logger.show_batch(batch)
            self.logger.restart_timing()
            self._clock_zero = time.monotonic() - now.seconds
        now.seconds = trainer.strategy.broadcast(time.monotonic() - self._clock_zero)
        now.progress = min(1.0, step / self.plan.steps if self.plan.steps else now.seconds / self.plan.seconds)
        due = math.floor(now.progress * self.settings.validations)
        affordable = self.plan.steps or now.progress == 1 or now.seconds >= now.next_validation
        validating = bool(self.validator and due > now.validations and affordable and not self.module.in_backbone_phase)
        if trainer.is_global_zero:
            self.logger.step_ended(losses)
            self.logger.report(step, now.seconds, now.progress, self._rate, force=validating or now.progress == 1)
        if validating:
            now.validations = due
            self._validate(trainer)
        if self.settings.patience and now.since_best >= self.settings.patience:
            say(f"stopping early: {now.since_best} validations in a row brought no better F1")
            now.progress = 1.0
        trainer.should_stop = now.progress == 1
        if trainer.should_stop or now.seconds >= now.next_save:
            self._save(trainer)
        self.logger.awaiting_batch()

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.is_global_zero:
            self.logger.close()
            self.run.state.unlink(missing_ok=True)
        trainer.strategy.barrier()

    def _validate(self, trainer: Trainer) -> None:
        now, f1, began = self.state, 0.0, time.monotonic()
        if self.validator is not None and trainer.is_global_zero:
            allowed = math.inf if self.plan.steps else VALIDATING_SHARE * self.plan.seconds / self.settings.validations
            score = self.validator.score(self.module.average, now.val_pages, allowed)
            now.val_pages, f1 = score.pages, score.f1
            self.logger.validated(trainer.global_step, now.seconds, score)
            if f1 >= now.best_f1:  # of equals, the one that has seen more
                self._keep_weights()
        f1, seconds = trainer.strategy.broadcast((f1, time.monotonic() - began))
        now.next_validation = now.seconds + seconds / MAX_VALIDATING_SHARE
        now.since_best = 0 if f1 > now.best_f1 else now.since_best + 1
        now.best_f1 = max(f1, now.best_f1)

    def _save(self, trainer: Trainer) -> None:
        now, began = self.state, time.monotonic()
        if not trainer.should_stop:
            # Every process must call it, and only the first writes.
            with replacing(self.run.state) if trainer.is_global_zero else nullcontext(self.run.state) as aside:
                trainer.save_checkpoint(aside, weights_only=False)
        if trainer.is_global_zero and now.best_f1 < 0:
            self._keep_weights()
        now.next_save = trainer.strategy.broadcast(
            now.seconds + max(SAVE_EVERY, (time.monotonic() - began) / SAVING_SHARE)
        )

    def _keep_weights(self) -> None:
        checkpoint = self.plan.checkpoint(self.module.average)
        if not all(tensor.isfinite().all() for tensor in checkpoint.weights.values()):
            raise OmrkitError("training has diverged: start a new run with a lower --learning-rate")
        checkpoint.save(self.run.checkpoint)
