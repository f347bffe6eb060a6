"""One exporter for every backend."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.generated.pages import generated_page
from omrkit.datasets.labelled import LabelledImage
from omrkit.evaluation.calibration import fit_calibration
from omrkit.geometry import Pixels
from omrkit.inference.contract import Contract
from omrkit.inference.model import Model
from omrkit.training.checkpoint import Checkpoint
from omrkit.training.graph import check_agreement, checked_bytes, trace
from omrkit.training.run import replacing, say
from omrkit.training.validation import LiveModel, at_working_scale

FIRST_SEED = 7_000_000  # of the generated pages: far from the seeds that people give to `synth`
CHECKED_SHAPES = ((1, 832, 640), (3, 128, 192))  # batch, height, width: none is as traced


def write_model(checkpoint: Checkpoint, out: Path, own: Sequence[DatasetPage], page_count: int, int8: bool) -> None:
    backend = checkpoint.backend().eval()
    contract = checkpoint.contract(backend)
    graph = trace(copy.deepcopy(backend), contract)
    with replacing(out) as aside:
        aside.write_bytes(checked_bytes(graph, contract))
        gap = check_agreement(Model(aside), LiveModel(backend, contract), _trial_batches(contract))
        say(f"the graph passes the ONNX checker, and its scores are within {gap:.1e} of torch's")
        if page_count:
            pages = _calibration_pages(own, page_count, contract.long_side)
            contract = replace(contract, calibration=fit_calibration(Model(aside), pages))
        aside.write_bytes(checked_bytes(graph, contract))
    say(f"wrote {out} ({out.stat().st_size / 1e6:.1f} MB)")


def _calibration_pages(own: Sequence[DatasetPage], count: int, long_side: int) -> list[LabelledImage]:
    chosen = [page for page in own if page.complete]
    chosen = chosen[:: max(1, len(chosen) // count)][:count]
    generated = (generated_page(FIRST_SEED + n) for n in range(count - len(chosen)))
    return [*(at_working_scale(page, long_side) for page in chosen), *generated]


def _trial_batches(contract: Contract) -> Iterator[Pixels]:
    page = generated_page(FIRST_SEED).pixels
    for batch, height, width in CHECKED_SHAPES:
        height, width = contract.input_size or height, contract.input_size or width
        strip = np.pad(page, ((0, batch * height), (0, width)), mode="wrap")[: batch * height, :width]
        yield strip.reshape(batch, 1, height, width).repeat(contract.channels, axis=1)
