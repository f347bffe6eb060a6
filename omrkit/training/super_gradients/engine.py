"""`--engine super-gradients`: train with that library's own Trainer, and keep the result as an omrkit checkpoint."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import fields, replace
from importlib.util import find_spec
from pathlib import Path

from omrkit.datasets.coco import Dataset
from omrkit.errors import DatasetError, MissingExtraError, UsageError
from omrkit.files import replacing
from omrkit.training.run import Run, say
from omrkit.training.settings import Settings, flag

SET_UP = (
    'python -m venv .venv-sg && .venv-sg/bin/pip install ".[super-gradients]" && '
    ".venv-sg/bin/pip install --no-deps super-gradients==3.7.1 data-gradients==0.3.2"
)
ARCHITECTURES = ("yolo-nas-s", "yolo-nas-m", "yolo-nas-l")
HONOURED = (
    *("engine", "arch", "init", "scratch", "classes", "epochs", "minutes", "epoch_size", "learning_rate"),
    *("batch_size", "long_side", "seed", "device", "workers"),
)


def train_with_super_gradients(data: Dataset, folder: Path | None, run: Run, settings: Settings) -> None:
    for field in fields(settings):
        if field.name not in HONOURED and getattr(settings, field.name) != field.default:
            raise UsageError(f"--engine super-gradients keeps to the tutorial's recipe: leave out {flag(field.name)}")
    if find_spec("super_gradients") is None:
        raise MissingExtraError(
            f"--engine super-gradients needs an environment of its own. In your copy of omrkit, run\n  {SET_UP}\n"
            "and then use .venv-sg/bin/omrkit"
        )
    from omrkit.training.checkpoint import read_checkpoint

    start = read_checkpoint(settings.init, settings.classes) if settings.init else None
    arch = settings.arch or (start.spec.arch if start else ARCHITECTURES[0])
    if arch not in ARCHITECTURES or (start and start.spec.arch != arch):
        raise UsageError(f"--engine super-gradients trains {', '.join(ARCHITECTURES)}, from an --init of the same size")
    if not data.val or not any(len(page.boxes) for page in data.train):
        raise DatasetError("--engine super-gradients needs a page with boxes to train on, and another to validate on")
    settings = replace(settings, arch=arch)
    run.write_record(folder, settings)
    with replacing(run.state) as aside:
        aside.touch()  # marks the run as unfinished; the state itself is in super-gradients' own files
    say(f"training {arch} with super-gradients, from {settings.init or 'scratch'}")
    own_folder = run.folder.resolve() / "super-gradients"
    with _confined_to(own_folder):
        from omrkit.training.super_gradients.recipe import run_recipe

        best = run_recipe(data, own_folder, settings, start)
    read_checkpoint(best).save(run.checkpoint)
    run.state.unlink()
    say(f"the best weights are in {run.checkpoint}, and as super-gradients saved them in {best}")


@contextmanager
def _confined_to(folder: Path) -> Iterator[None]:
    """Keep the library's files in `folder`, its logs off the network and its talk off standard output."""
    folder.mkdir(exist_ok=True)
    before = dict(os.environ)
    os.environ.update(
        SUPER_GRADIENTS_LOG_DIR=str(folder / "logs"),
        MPLCONFIGDIR=str(folder / "matplotlib"),
        TORCHINDUCTOR_CACHE_DIR=str(folder / "torch"),
        UPLOAD_LOGS="FALSE",
        CRASH_HANDLER="FALSE",
        CONSOLE_LOG_LEVEL="ERROR",  # at import, it warns of every pin that was left out
    )
    try:
        with redirect_stderr(sys.stderr), redirect_stdout(sys.stderr):  # also undoes its own redirections
            yield
    finally:
        os.environ.clear()
        os.environ.update(before)
