"""One trainer for every backend."""

from dataclasses import replace
from pathlib import Path

import torch

from omrkit.datasets.coco import Dataset
from omrkit.inference.model import available_cores
from omrkit.training.backends.protocol import Backend
from omrkit.training.batches import Batches
from omrkit.training.checkpoint import Checkpoint
from omrkit.training.course import Course
from omrkit.training.learner import Learner, fit
from omrkit.training.plan import Plan, make_plan
from omrkit.training.rate_finder import find_rate
from omrkit.training.run import Run, say
from omrkit.training.settings import Settings
from omrkit.training.validation import Validator


def run_training(data: Dataset, folder: Path | None, run: Run, settings: Settings, start: Checkpoint | None) -> None:
    """Train on `data`, which came from `folder`. Where the run has a saved state, go on from it."""
    resuming = run.state.exists()
    if resuming and start and not _has_judge(run.state):  # it began from bundled weights that had none
        start = replace(start, judge=None)
    plan, backend = make_plan(settings, start, len(data.train))
    say(_describe(plan, data, resuming, backend.has_own_start))
    threads = torch.get_num_threads()
    torch.set_num_threads(min(threads, max(1, available_cores() // settings.devices)))  # torch counts the host's cores
    try:
        if not resuming:
            plan = _get_ready(backend, plan, data, run)
        validator = None
        if settings.validations and data.val:
            validator = Validator(data.val, plan.checkpoint(backend).contract(backend))
        learner = Learner(backend, plan, data.train)
        course = Course(learner, run, folder, validator)
        fit(learner, [course], run.state if resuming else None)
    finally:
        torch.set_num_threads(threads)
    kept = f"the best weights (F1 {course.standing.best_f1:.3f})" if validator else "the last weights, not validated,"
    say(f"{kept} are in {run.checkpoint}")


def _has_judge(state: Path) -> bool:
    names = torch.load(state, map_location="cpu", weights_only=True)["state_dict"]
    return any(name.startswith("backend.judge.") for name in names)


def _get_ready(backend: Backend, plan: Plan, data: Dataset, run: Run) -> Plan:
    # The sample takes seconds to make, so a backend that has no use for it goes without.
    if not plan.from_checkpoint and backend.has_own_start:
        backend.start(Batches(data.train, plan).box_sizes())
    if not plan.settings.find_rate:
        return plan
    picture = run.folder / "learning-rate.png"
    rate = find_rate(backend, plan, data.train, picture)
    say(f"the range test chose a learning rate of {rate:.1e}: see {picture}")
    return replace(plan, learning_rate=rate)


def _describe(plan: Plan, data: Dataset, resuming: bool, has_own_start: bool) -> str:
    settings = plan.settings
    if resuming:
        origin = "where it stopped"
    elif plan.from_checkpoint:
        origin = settings.init or "the bundled weights"
    elif has_own_start:
        origin = "its published pretrained weights, which are downloaded once"
    else:
        origin = "scratch (there is no checkpoint, so it needs far longer than fine-tuning)"
    length = f"{plan.steps} steps" if plan.steps else f"{plan.seconds / 60:g} minutes"
    generated = plan.generated_share if data.train else 1
    return (
        f"training {plan.spec.arch} for {length}, from {origin}\n"
        f"{len(data.train)} pages to train on and {len(data.val)} to validate on; {generated:.0%} of the crops are "
        f"from generated pages\n"
        f"{plan.device}, {plan.precision}, {plan.crops_a_step} crops of {plan.crop_size} px a step, {plan.workers} "
        f"workers"
    )
