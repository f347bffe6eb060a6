"""`omrkit.export`: a run or a checkpoint in, an ONNX file out."""

import os
from pathlib import Path

from omrkit.datasets.classes import Classes
from omrkit.datasets.coco import Dataset, DatasetPage, read_dataset, read_scored_pages
from omrkit.errors import DatasetError, UsageError, needs_extra
from omrkit.training.run import Run, say

CALIBRATION_PAGES = 24  # some hundreds of boxes, for five numbers


def export(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    int8: bool = False,
    classes: Classes | None = None,
    dataset: str | os.PathLike[str] | Dataset | None = None,
    calibration_pages: int = CALIBRATION_PAGES,
) -> Path:
    """Write the network of a run's folder or a checkpoint to `out`, if the ONNX graph agrees with torch.

    The calibration pages are the validation pages of `dataset` (by default the run's own), made up to
    `calibration_pages` with generated ones. `int8` measures its ranges on them. Confidences are fitted to them where
    `dataset` is given, or the checkpoint borrows the bundled second stage. `classes` is for a super-gradients one.
    """
    target = Path(out)
    if target.suffix.lower() != ".onnx" or target.is_dir():
        raise UsageError(f"{out} is not a name for the model: give a file that ends in .onnx")
    if calibration_pages < (2 if int8 else 0):
        raise UsageError("--calibration-pages must be 0 or more, and at least 2 with --int8")
    with needs_extra("train", "export"):
        from omrkit.training.checkpoint import read_checkpoint
        from omrkit.training.exporter import write_model
    checkpoint = read_checkpoint(source, classes)
    recalibrate = dataset is not None or not checkpoint.has_second_stage
    pages = _held_out_pages(Path(source), dataset, classes) if calibration_pages and (int8 or recalibrate) else []
    write_model(checkpoint, target, pages, calibration_pages, int8, recalibrate)
    return target


def _held_out_pages(
    source: Path, dataset: str | os.PathLike[str] | Dataset | None, classes: Classes | None
) -> list[DatasetPage]:
    if isinstance(dataset, Dataset):
        return list(dataset.val)
    if dataset is not None:
        return read_scored_pages(dataset, classes, names_first=True)
    run = Run(source if source.is_dir() else source.parent)
    if not (run.record.exists() and (source.is_dir() or source == run.checkpoint)):
        return []
    folder, settings = run.read_record()
    try:
        return list(read_dataset(folder, settings.classes, settings.seed, names_first=True).val) if folder else []
    except DatasetError:
        say(f"the run's dataset {folder} cannot be read, so only generated pages are used: see --dataset")
        return []
