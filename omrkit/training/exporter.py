"""One exporter for every backend."""

import copy
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from PIL import Image
from tqdm import tqdm

from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.labelled import LabelledImage
from omrkit.datasets.synth.pages import generated_page
from omrkit.evaluation.errors import ErrorCounts
from omrkit.files import replacing
from omrkit.geometry import Pixels, centres
from omrkit.inference.contract import Contract
from omrkit.inference.model import Model
from omrkit.inference.prepare import PAPER, working_scale
from omrkit.training.backends import BUNDLED_ARCH
from omrkit.training.calibration import calibrate
from omrkit.training.checkpoint import Checkpoint
from omrkit.training.graph import check_agreement, checked_bytes, trace
from omrkit.training.int8 import quantised
from omrkit.training.run import say
from omrkit.training.validation import LiveModel, count_errors

FIRST_SEED = 7_000_000  # of the generated pages: far from the seeds that people give to `synth`
COMPARED_SHAPES = ((1, 832, 640), (3, 128, 192))  # batch, height, width: neither is as traced
RANGE_SHAPE = (2, 448, 448)  # what each page gives to the measuring of int8's ranges
TOLERATED_RISE = 1.0  # errors per 100 boxes, from float32 to int8


def write_model(
    checkpoint: Checkpoint, out: Path, own: Sequence[DatasetPage], page_count: int, int8: bool, recalibrate: bool
) -> None:
    """`own` pages, made up to `page_count` with generated ones, serve to recalibrate and to measure int8's ranges."""
    model = checkpoint.model().eval()
    contract = checkpoint.contract(model.backend)
    complete = [page for page in own if page.complete]
    pages = _calibration_pages(complete, page_count if int8 or recalibrate else 0)
    if recalibrate:
        shown = tqdm(pages, "calibrating", unit="page", leave=False, disable=None)
        calibrate(model, contract, (at_working_scale(page, contract) for page in shown), len(complete))
    graph = trace(copy.deepcopy(model), contract)
    with replacing(out) as aside:
        trial = pages[0] if pages else generated_page(FIRST_SEED)
        batches = (_round_boxes(trial, contract, shape) for shape in COMPARED_SHAPES)
        exact = _written(graph, contract, aside)
        compared = check_agreement(exact, LiveModel(model, contract), batches)
        say(f"the graph passes the ONNX checker, and agrees with torch on {compared} candidates")
        if int8:
            ranges = (_round_boxes(page, contract, RANGE_SHAPE) for page in pages)
            graph = quantised(graph, ranges, packed=contract.architecture == BUNDLED_ARCH)
            _report_change(exact, _written(graph, contract, aside), pages)
    say(f"wrote {out} ({out.stat().st_size / 1e6:.1f} MB)")


def at_working_scale(page: LabelledImage, contract: Contract) -> LabelledImage:
    picture = Image.fromarray(page.pixels)
    scale = working_scale(picture.width, picture.height, contract.long_side)
    picture = picture.resize((max(1, round(picture.width * scale)), max(1, round(picture.height * scale))))
    return LabelledImage(np.asarray(picture), page.boxes * scale, page.states)


def _written(graph: onnx.ModelProto, contract: Contract, path: Path) -> Model:
    path.write_bytes(checked_bytes(graph, contract))
    return Model(path)


def _calibration_pages(complete: Sequence[DatasetPage], count: int) -> list[LabelledImage]:
    chosen = [complete[index] for index in np.linspace(0, len(complete) - 1, min(count, len(complete)), dtype=int)]
    return [*(page.load() for page in chosen), *(generated_page(FIRST_SEED + n) for n in range(count - len(chosen)))]


def _round_boxes(page: LabelledImage, contract: Contract, shape: tuple[int, int, int]) -> Pixels:
    """A batch of parts of a page at the working scale, each centred on a box where there is one."""
    count, height, width = shape
    page = at_working_scale(page, contract)
    size = page.pixels.shape[::-1]
    padded = np.pad(page.pixels, ((height // 2,) * 2, (width // 2,) * 2), constant_values=PAPER)
    middles = centres(page.boxes) if len(page.boxes) else np.array([size]) / 2
    chosen = middles[np.linspace(0, len(middles) - 1, count, dtype=int)].clip(0, size).astype(int)
    parts = np.stack([padded[y : y + height, x : x + width] for x, y in chosen])
    return parts[:, None].repeat(contract.channels, axis=1)


def _report_change(exact: Model, int8: Model, pages: list[LabelledImage]) -> None:
    counts, seconds = [ErrorCounts()] * 2, [0.0] * 2
    for page in tqdm(pages, "comparing", unit="page", leave=False, disable=None):
        for index, model in enumerate((exact, int8)):  # page by page, so that a change of load falls on both
            began = time.process_time()
            counts[index] += count_errors(model, page)
            seconds[index] += time.process_time() - began
    (before, after), (slow, fast) = counts, (1000 * total / len(pages) for total in seconds)
    say(
        f"float32 to int8, on the {before.boxes} boxes of the {len(pages)} calibration pages: "
        f"{before.errors_per_100:.2f} to {after.errors_per_100:.2f} errors per 100 boxes, "
        f"{slow:.0f} to {fast:.0f} ms of processor time a page ({slow / fast:.1f}x)"
    )
    if after.errors_per_100 > before.errors_per_100 + TOLERATED_RISE:
        say("int8 makes clearly more errors with this model: export without --int8 unless speed matters more")
