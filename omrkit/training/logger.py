"""What a run tells of itself: lines on standard error, a table, TensorBoard events and pictures."""

import csv
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from omrkit.errors import WriteError
from omrkit.evaluation.errors import ErrorCounts
from omrkit.files import replacing
from omrkit.training.batches import Batch
from omrkit.training.pictures import draw_batch, draw_curves
from omrkit.training.plan import Plan
from omrkit.training.run import say

REPORT_EVERY = 10.0  # s; a report waits for the device


class RunLogger:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self.folder, self.plan = folder, plan
        self.rows: list[dict[str, float]] = []
        self._losses: dict[str, list[Tensor]] = defaultdict(list)
        self.restart_timing()

    def open(self, step: int) -> None:
        # Events after `step` are from an attempt that was killed.
        self._board = SummaryWriter(str(self.folder / "tensorboard"), purge_step=step + 1, flush_secs=REPORT_EVERY)

    def close(self) -> None:
        self._board.close()
        draw_curves(self.rows, self.folder / "curves.png")

    def show_batch(self, batch: Batch) -> None:
        draw_batch(batch, self.folder / "batch.png")

    def restart_timing(self) -> None:
        self._since = self._awaited_since = time.monotonic()
        self._steps, self._waited = 0, 0.0

    def awaiting_batch(self) -> None:
        self._awaited_since = time.monotonic()

    def step_began(self) -> None:
        self._steps += 1
        self._waited += time.monotonic() - self._awaited_since

    def step_ended(self, losses: dict[str, Tensor]) -> None:
        for name, loss in losses.items():
            self._losses[name].append(loss.detach())

    def report(self, step: int, seconds: float, progress: float, rate: float, force: bool) -> None:
        """The means since the last report, if one is due."""
        if not force and time.monotonic() - self._since < REPORT_EVERY:
            return
        losses = {name: torch.stack(values).mean().item() for name, values in self._losses.items()}
        span = max(time.monotonic() - self._since, 1e-6)
        speed, waiting = self._steps * self.plan.crops_a_step / span, self._waited / span
        parts = {name if name == "loss" else f"{name}_loss": value for name, value in losses.items()}
        self._add(step, seconds, {**parts, "learning_rate": rate, "crops_a_second": speed, "waiting_share": waiting})
        say(
            f"{progress:4.0%}  {seconds:5.0f} s  step {step}  loss {losses['loss']:.3f}  rate {rate:.1e}  "
            f"{speed:.0f} crops/s  {waiting:.0%} waiting for data"
        )
        self._losses.clear()
        self.restart_timing()

    def validated(self, step: int, seconds: float, counts: ErrorCounts) -> None:
        self._add(step, seconds, {"f1": counts.f1, "errors_per_100": counts.errors_per_100})
        say(f"validation: F1 {counts.f1:.3f}, {counts.errors} errors in {counts.boxes} boxes on {counts.pages} pages")
        self.restart_timing()

    def _add(self, step: int, seconds: float, values: dict[str, float]) -> None:
        self.rows.append({"step": step, "seconds": round(seconds, 1), **values})
        for name, value in values.items():
            self._board.add_scalar(name, value, step)
        with (
            suppress(WriteError),  # Windows lets nobody replace it while a spreadsheet has it open
            replacing(self.folder / "metrics.csv") as aside,
            aside.open("w", newline="", encoding="utf-8") as file,
        ):
            table = csv.DictWriter(file, list(dict.fromkeys(name for row in self.rows for name in row)))
            table.writeheader()
            table.writerows(self.rows)
