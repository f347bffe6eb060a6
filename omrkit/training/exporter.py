"""One exporter for every backend."""

import copy
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from PIL import Image
from tqdm import tqdm

from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.generated.pages import generated_page
from omrkit.datasets.hard_places import hard_places
from omrkit.datasets.labelled import CHECKED, UNCHECKED, LabelledImage
from omrkit.evaluation.calibration import fit_calibration
from omrkit.evaluation.errors import ErrorCounts, compare_boxes
from omrkit.files import replacing
from omrkit.geometry import Pixels, centres
from omrkit.inference.contract import Calibration, Contract, StoredJudge
from omrkit.inference.locate import find_boxes
from omrkit.inference.looks import look_at_page
from omrkit.inference.model import Model
from omrkit.inference.portraits import portraits
from omrkit.inference.prepare import page_scale, working_scale
from omrkit.reading import open_source
from omrkit.training.backends import BUNDLED_ARCH
from omrkit.training.checkpoint import Checkpoint
from omrkit.training.graph import check_agreement, check_judge, checked_bytes, trace, trace_judge
from omrkit.training.int8 import quantised
from omrkit.training.run import say
from omrkit.training.validation import LiveModel

FIRST_SEED = 7_000_000  # of the generated pages: far from the seeds that people give to `synth`
COMPARED_SHAPES = ((1, 832, 640), (3, 128, 192))  # batch, height, width: neither is as traced
RANGE_SHAPE = (2, 448, 448)  # what each page gives to the measuring of int8's ranges
PORTRAITS_A_PAGE = 16  # likewise, for a judge
TOLERATED_RISE = 1.0  # errors per 100 boxes, from float32 to int8


def write_model(checkpoint: Checkpoint, out: Path, own: Sequence[DatasetPage], page_count: int, int8: bool) -> None:
    backend = checkpoint.backend().eval()
    contract = checkpoint.contract(backend)
    graph = trace(copy.deepcopy(backend), contract)
    if backend.judge is not None:
        judge = trace_judge(backend.judge)
        contract = replace(contract, judge=StoredJudge(judge.SerializeToString()))
    complete = [page for page in own if page.complete]
    pages, own_count = _calibration_pages(complete, page_count), min(len(complete), page_count)
    with replacing(out) as aside:
        trial = pages[0] if pages else generated_page(FIRST_SEED)
        batches = (_round_boxes(trial, contract, shape) for shape in COMPARED_SHAPES)
        model = _written(graph, contract, aside)
        gap = check_agreement(model, LiveModel(backend, contract), batches)
        if backend.judge is not None:
            check_judge(model, backend.judge, _portraits(trial, model))
        say(f"the graph passes the ONNX checker, and its scores are within {gap:.1e} of torch's")
        model = _calibrated(graph, contract, aside, pages, own_count)
        if int8:
            ranges = (_round_boxes(page, contract, RANGE_SHAPE) for page in pages)
            graph = quantised(graph, ranges, packed=contract.architecture == BUNDLED_ARCH)
            if backend.judge is not None:
                judge = quantised(judge, (_portraits(page, model) for page in pages))
                contract = replace(contract, judge=StoredJudge(judge.SerializeToString()))
            _report_change(model, _calibrated(graph, contract, aside, pages, own_count), pages)
    say(f"wrote {out} ({out.stat().st_size / 1e6:.1f} MB)")


def _written(graph: onnx.ModelProto, contract: Contract, path: Path) -> Model:
    path.write_bytes(checked_bytes(graph, contract))
    return Model(path)


def _calibrated(graph: onnx.ModelProto, contract: Contract, path: Path, pages: list[LabelledImage], own: int) -> Model:
    """A model with a judge is calibrated twice: with it, and for the programs that pass it over."""

    def fitted(trial: Contract) -> Calibration:
        shown = tqdm(pages, "calibrating", unit="page", leave=False, disable=None)
        return fit_calibration(_written(graph, trial, path), shown, own)

    if pages:
        judge = contract.judge and replace(contract.judge, calibration=fitted(contract))
        contract = replace(contract, calibration=fitted(replace(contract, judge=None)), judge=judge)
    return _written(graph, contract, path)


def _calibration_pages(complete: Sequence[DatasetPage], count: int) -> list[LabelledImage]:
    chosen = [complete[index] for index in np.linspace(0, len(complete) - 1, min(count, len(complete)), dtype=int)]
    return [*(page.load() for page in chosen), *(generated_page(FIRST_SEED + n) for n in range(count - len(chosen)))]


def _round_boxes(page: LabelledImage, contract: Contract, shape: tuple[int, int, int]) -> Pixels:
    """A batch of parts of a page at the working scale, each centred on a box where there is one."""
    count, height, width = shape[0], contract.input_size or shape[1], contract.input_size or shape[2]
    picture = Image.fromarray(page.pixels)
    scale = working_scale(picture.width, picture.height, contract.long_side)
    picture = picture.resize((max(1, round(picture.width * scale)), max(1, round(picture.height * scale))))
    padded = np.pad(np.asarray(picture), ((height // 2,) * 2, (width // 2,) * 2), constant_values=255)
    middles = centres(page.boxes) * scale if len(page.boxes) else np.array([picture.size]) / 2
    chosen = middles[np.linspace(0, len(middles) - 1, count, dtype=int)].clip(0, picture.size).astype(int)
    parts = np.stack([padded[y : y + height, x : x + width] for x, y in chosen])
    return parts[:, None].repeat(contract.channels, axis=1)


def _portraits(image: LabelledImage, model: Model) -> Pixels:
    """Some of what the judge would be shown of a page, and its middle in case that is nothing."""
    middle = np.tile(image.pixels.shape[::-1], 2) / 2 + [-8, -8, 8, 8]
    with open_source(image.pixels) as file, file.page(1) as page:
        found, _ = look_at_page(page, model, page_scale(page, model.contract.long_side))
        places, _ = hard_places(found, image, np.random.default_rng(0))
        return portraits(page, np.vstack([middle, places[:PORTRAITS_A_PAGE]]))


def _report_change(exact: Model, int8: Model, pages: list[LabelledImage]) -> None:
    shown = tqdm(pages, "comparing", unit="page", leave=False, disable=None)
    # Page by page, so that a change in the machine's load falls on both.
    trials = [[_trial(model, page) for model in (exact, int8)] for page in shown]
    before, after = (
        (sum((counts for counts, _ in column), ErrorCounts()), 1000 * np.mean([seconds for _, seconds in column]))
        for column in zip(*trials, strict=True)
    )
    say(
        f"float32 to int8, on the {before[0].boxes} boxes of the {len(pages)} calibration pages: "
        f"{before[0].errors_per_100:.2f} to {after[0].errors_per_100:.2f} errors per 100 boxes, "
        f"{before[1]:.0f} to {after[1]:.0f} ms of processor time a page ({before[1] / after[1]:.1f}x)"
    )
    if after[0].errors_per_100 > before[0].errors_per_100 + TOLERATED_RISE:
        say("int8 makes clearly more errors with this model: export without --int8 unless speed matters more")


def _trial(model: Model, image: LabelledImage) -> tuple[ErrorCounts, float]:
    with open_source(image.pixels) as file, file.page(1) as page:
        began = time.process_time()
        found = find_boxes(page, model, model.contract.threshold).boxes
        seconds = time.process_time() - began
    states = [CHECKED if box.checked else UNCHECKED for box in found]
    return compare_boxes(image.boxes, image.states, [box.page_box for box in found], states).counts, seconds
