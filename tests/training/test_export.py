"""Export, and the exported file as another runtime would use it."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import omrkit
from omrkit.datasets.coco import read_scored_pages
from omrkit.errors import UsageError
from omrkit.evaluation.errors import compare_boxes
from omrkit.inference.contract import Calibration
from omrkit.inference.model import BUNDLED, FLOAT_WEIGHTS, Model
from omrkit.training import packed_stem
from omrkit.training.checkpoint import BUNDLED_CHECKPOINT, read_checkpoint
from omrkit.training.graph import check_agreement, checked_bytes, trace
from omrkit.training.int8 import rounded
from omrkit.training.validation import LiveModel


@pytest.fixture(scope="module")
def exported(short_run, tmp_path_factory):
    return omrkit.export(short_run, tmp_path_factory.mktemp("export") / "model.onnx", calibration_pages=3)


@pytest.fixture(scope="module")
def page(samples):
    return read_scored_pages(samples / "dataset")[0]


@pytest.fixture(scope="module")
def part(page):
    x, y = (page.boxes[0, :2] - 60).astype(int)
    return page.load().pixels[None, None, y : y + 160, x : x + 224].copy()


def test_the_file_keeps_the_contract(exported):
    model = onnx.load(exported)
    shapes = {
        value.name: [side.dim_param or side.dim_value for side in value.type.tensor_type.shape.dim]
        for value in [*model.graph.input, *model.graph.output]
    }
    assert shapes == {"image": ["batch", 1, "height", "width"], "boxes": ["batch", "K", 4], "scores": ["batch", "K", 2]}
    assert model.graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.UINT8
    assert not {"BatchNormalization"} & {node.op_type for node in model.graph.node}
    contract = Model(exported).contract
    assert (contract.architecture, contract.long_side, contract.input_size) == ("yolo-nas-n", 1400, None)
    assert contract.calibration == Calibration()


@pytest.mark.parametrize(("side", "rows"), [(32, 16), (512, 4096), (1536, 9216)])
def test_the_number_of_rows_grows_with_the_input(exported, side, rows):
    assert Model(exported).run(np.full((1, 1, side, side), 255, np.uint8))[0].shape == (1, rows, 4)


def test_the_documented_program_reads_a_page_with_no_omrkit(exported, page, samples):
    (program,) = re.findall(r"```python\n(.*?)```", (samples.parent / "docs/production.md").read_text(), re.DOTALL)
    refusal = "import sys; sys.modules.update(dict.fromkeys(['omrkit', 'torch', 'cv2', 'onnx']))\n"
    call = "print(json.dumps(find_checkboxes(*sys.argv[1:])))"
    output = subprocess.check_output([sys.executable, "-c", refusal + program + call, exported, page.path])
    boxes, checked = zip(*json.loads(output), strict=True)
    counts = compare_boxes(page.boxes, page.states, boxes, [int(not state) for state in checked]).counts
    assert counts.errors_per_100 <= 10


@pytest.mark.parametrize("layer", ["context.classes.1.bias", "shifts.bias"])
def test_a_graph_that_differs_from_torch_is_refused(short_run, exported, part, layer):
    checkpoint = read_checkpoint(short_run)
    model = Model(exported)
    assert check_agreement(model, LiveModel(checkpoint.model().eval(), model.contract), [part]) > 0
    checkpoint.refiner[layer][:2] -= 9
    with pytest.raises(omrkit.OmrkitError, match="differs from torch's"):
        check_agreement(model, LiveModel(checkpoint.model().eval(), model.contract), [part])


def test_a_failed_export_leaves_the_earlier_file(short_run, tmp_path):
    checkpoint = read_checkpoint(short_run)
    replace(checkpoint, refiner=checkpoint.refiner | {"shifts.bias": torch.full((4,), torch.nan)}).save(
        tmp_path / "a.pt"
    )
    (tmp_path / "model.onnx").write_text("earlier")
    with pytest.raises(omrkit.OmrkitError, match="not written"):
        omrkit.export(tmp_path / "a.pt", tmp_path / "model.onnx", calibration_pages=0)
    assert {path.name for path in tmp_path.iterdir()} == {"a.pt", "model.onnx"}
    assert (tmp_path / "model.onnx").read_text() == "earlier"


def test_a_checkpoint_is_never_written_over(short_run):
    with pytest.raises(UsageError, match=r"ends in \.onnx"):
        omrkit.export(short_run, short_run.checkpoint)


def test_packing_the_stem_changes_nothing(part, tmp_path):
    checkpoint = read_checkpoint(BUNDLED_CHECKPOINT)
    contract = checkpoint.contract((model := checkpoint.model().eval()).backend)
    graph = trace(checkpoint.model(), contract)
    packed_stem.pack(graph.graph)
    (tmp_path / "packed.onnx").write_bytes(checked_bytes(graph, contract))
    assert check_agreement(Model(tmp_path / "packed.onnx"), LiveModel(model, contract), [part]) > 0


def test_int8_reads_as_well_and_cannot_saturate_without_vnni(short_run, samples, tmp_path, capsys):
    path = omrkit.export(short_run, tmp_path / "int8.onnx", int8=True, calibration_pages=3)
    before, after = re.search(
        r"([\d.]+) to ([\d.]+) errors per 100 boxes, \d+ to \d+ ms", capsys.readouterr().err
    ).groups()
    assert float(after) <= float(before) + 3
    assert omrkit.evaluate(samples / "dataset", path).counts.errors_per_100 <= 10
    graph = onnx.load(path).graph
    kernels = [onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer if len(tensor.dims) == 4]
    assert len(kernels) == sum(node.op_type == "Conv" for node in graph.node)
    kernels = [kernel for kernel in kernels if kernel.shape[1] > 1]  # over one channel, float is faster
    assert all(kernel.dtype == np.int8 and 2 * 255 * int(np.abs(kernel).max()) < 2**15 for kernel in kernels)
    assert {node.domain for node in graph.node} == {""}


@given(st.integers(0, 2**32), st.sampled_from([1, 3]))
def test_rounding_a_kernel_keeps_its_range_and_the_sum_of_each_window(seed, side):
    kernel = np.random.default_rng(seed).normal(size=(4, 8, side, side)).astype(np.float32)
    step = np.abs(kernel).max((1, 2, 3), keepdims=True) / 64
    steps = rounded(kernel) / step
    assert steps == pytest.approx(steps.round(), abs=1e-3)
    assert np.abs(steps).max((1, 2, 3)) == pytest.approx(64)
    assert np.abs(steps - kernel / step).max() < 1
    assert np.abs((steps - kernel / step).sum((2, 3) if side > 1 else 1)).max() < 0.501


def test_for_a_gpu_the_int8_weights_turn_to_float_as_they_load(tmp_path):
    """CUDA has no kernel that dequantises int32. The option that `cuda` sets is tried here on the CPU."""
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry(*FLOAT_WEIGHTS)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(tmp_path / "loaded.onnx")
    onnxruntime.InferenceSession(BUNDLED, options)
    graph = onnx.load(tmp_path / "loaded.onnx").graph
    stored = {tensor.name for tensor in graph.initializer}
    assert not [node for node in graph.node if node.op_type == "DequantizeLinear" and node.input[0] in stored]


def test_evaluate_keeps_the_pages_that_were_trained_on_apart(exported, samples):
    parts = {name: omrkit.evaluate(samples / "dataset" / f"{name}.json", exported).parts for name in ("train", "val")}
    assert (parts["train"]["trained_on"].pages, parts["train"]["unseen"].pages, parts["val"]) == (9, 0, {})
