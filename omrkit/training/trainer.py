"""One trainer for every backend."""

from dataclasses import replace
from pathlib import Path

import torch

from omrkit.datasets.coco import Dataset
from omrkit.inference.model import available_cores
from omrkit.training.batches import Batches
from omrkit.training.callback import RunCallback
from omrkit.training.checkpoint import Checkpoint, read_checkpoint
from omrkit.training.mining import hard_places, proposals_suffice
from omrkit.training.model import CheckboxModel
from omrkit.training.module import TrainingModule, fit
from omrkit.training.plan import Plan, make_plan
from omrkit.training.rate_finder import find_rate
from omrkit.training.run import Run, say
from omrkit.training.settings import Settings
from omrkit.training.validation import LiveModel, Validator
from omrkit.training.verdict import page_names, verdict


def run_training(data: Dataset, folder: Path | None, run: Run, settings: Settings, start: Checkpoint | None) -> None:
    """Train on `data`, which came from `folder`. Where the run has a saved state, go on from it."""
    resuming = run.state.exists()
    plan, model = make_plan(settings, start, data.train)
    say(_describe(plan, data, resuming, model.backend.has_own_start))
    threads = torch.get_num_threads()
    torch.set_num_threads(min(threads, max(1, available_cores() // settings.devices)))  # torch counts the host's cores
    try:
        contract = plan.checkpoint(model).contract(model.backend)
        if plan.from_checkpoint:
            live = LiveModel(model.to(plan.device).eval(), contract)
            plan = replace(plan, hard_places=hard_places(live, data.train, plan.mined_pages))
            if plan.fine_tunes and settings.freeze_proposals is None and not (resuming or settings.backbone_phase):
                frozen = proposals_suffice(model, contract, data.train[: plan.mined_pages])
                plan = replace(plan, settings=replace(settings, freeze_proposals=frozen))
                say("the proposals cover these pages, so only the later stages learn" if frozen else "all stages learn")
        if not resuming:
            plan = _get_ready(model, plan, data, run)
        validator = None
        if settings.validations and (scored := data.val or data.train):
            validator = Validator(scored, contract)
        module = TrainingModule(model, plan, data.train)
        callback = RunCallback(module, run, folder, validator)
        fit(module, [callback], run.state if resuming else None)
    finally:
        torch.set_num_threads(threads)
    kept = f"the best weights (F1 {callback.state.best_f1:.3f})" if validator else "the last weights, not validated,"
    say(f"{kept} are in {run.checkpoint}")
    if start and validator and module.global_rank == 0:
        say("\n".join(verdict(start, read_checkpoint(run), data, str(plan.device))))


def _get_ready(model: CheckboxModel, plan: Plan, data: Dataset, run: Run) -> Plan:
    # The sample takes seconds to make, so a backend that has no use for it goes without.
    if not plan.from_checkpoint and model.backend.has_own_start:
        model.backend.start(Batches(data.train, plan).box_sizes())
    if not plan.settings.find_rate:
        return plan
    picture = run.folder / "learning-rate.png"
    rate = find_rate(model, plan, data.train, picture)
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
    held_out = f" ({page_names(data.val)})" if data.val else ""
    return (
        f"training {plan.spec.arch} for {length}, from {origin}\n"
        f"{len(data.train)} pages to train on and {len(data.val)} to validate on{held_out}; {generated:.0%} "
        f"of the crops are from generated pages\n"
        f"{plan.device}, {plan.precision}, {plan.crops_a_step} crops of {plan.crop_size} px a step, {plan.workers} "
        f"workers"
    )
