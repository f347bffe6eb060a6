"""`omrkit.train`: check the call, read the dataset and hand both to an engine."""

import os
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from omrkit.datasets.classes import Classes, parse_classes
from omrkit.datasets.coco import Dataset, read_dataset
from omrkit.errors import UsageError, needs_extra
from omrkit.training.run import Run, say
from omrkit.training.settings import MACHINE_SETTINGS, Settings, flag
from omrkit.training.super_gradients.engine import train_with_super_gradients


def train(
    dataset: str | os.PathLike[str] | Dataset,
    out: str | os.PathLike[str],
    *,
    arch: str | None = None,
    init: str | os.PathLike[str] | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    resume: bool = False,
    classes: Classes | None = None,
    **tuning: Any,
) -> Run:
    """Train on a COCO folder (or on pages already read), and leave the weights and the curves in the folder `out`.

    By default the bundled model is fine-tuned for four minutes. `tuning` takes any other field of
    `omrkit.training.settings.Settings`. With `resume`, a run that was stopped goes on with its own settings.
    """
    run = Run(Path(out))
    given = _tidied({"arch": arch, "init": init, "epochs": epochs, "minutes": minutes, "classes": classes, **tuning})
    settings = Settings(**given)
    folder = None if isinstance(dataset, Dataset) else Path(dataset).resolve()
    if resume and run.record.exists():
        settings = _resumed_settings(run, folder, given)
        if settings.engine == "omrkit" and not run.can_resume:
            raise UsageError(f"{out} was begun by an older omrkit: go on in a new run, with --init {os.fspath(out)}")
        if run.checkpoint.exists() and not run.state.exists():
            say(f"{out} has already finished: to train further, start a new run with --init {os.fspath(out)}")
            return run
    else:
        run.check_unused()
    if settings.forms and not Path(settings.forms).is_dir():
        raise UsageError(f"--forms {settings.forms} is not a folder")

    # --classes may be meant for the checkpoint alone, where that came from super-gradients.
    names_first = settings.init is not None
    if not isinstance(dataset, Dataset):
        dataset = read_dataset(dataset, settings.classes, settings.seed, names_first=names_first)
    if settings.engine == "super-gradients":
        train_with_super_gradients(dataset, folder, run, settings)
        return run
    with needs_extra("train", "training"):
        from omrkit.training.plan import starting_checkpoint
        from omrkit.training.trainer import run_training
    run_training(dataset, folder, run, settings, starting_checkpoint(settings))
    return run


def _tidied(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, in the form in which a run's record holds them."""
    if unknown := options.keys() - {field.name for field in fields(Settings)}:
        raise UsageError(f"train has no setting called {', '.join(sorted(unknown))}")
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"init", "forms"}:
        given[name] = str(Path(given[name]).resolve())
    if "classes" in given:
        given["classes"] = ",".join(parse_classes(given["classes"]))
    return given


def _resumed_settings(run: Run, folder: Path | None, given: dict[str, Any]) -> Settings:
    saved_folder, saved = run.read_record()
    if saved_folder and saved_folder != folder and saved_folder.exists():
        raise UsageError(f"{run.folder} was started on {saved_folder}: resume it on that dataset")
    for name, value in given.items():
        if name not in MACHINE_SETTINGS and value != getattr(saved, name):
            raise UsageError(
                f"{run.folder} was started with {flag(name)} {getattr(saved, name)}, and --resume cannot change "
                f"that: leave it out, or start a new run with --init {run.folder}"
            )
    return replace(saved, **given)
