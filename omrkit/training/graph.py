"""A model as an ONNX graph that keeps the contract, and the check that the two agree."""

import io
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from omrkit.errors import OmrkitError
from omrkit.geometry import Floats, Pixels
from omrkit.inference.contract import BOXES, INPUT, SCORES, Contract
from omrkit.inference.model import Model
from omrkit.training.model import CheckboxModel

OPSET = 17
TRACED_SHAPE = (256, 320)  # px; not square, so that the two sides are not taken for one
SCORE_TOLERANCE = 0.01
BOX_TOLERANCE = 0.1  # px
# Of the rows. Where two proposals tie, or one is at the least score, rounding decides which becomes a candidate.
MAX_DIFFERING_SHARE = 0.1


def trace(model: CheckboxModel, contract: Contract) -> onnx.ModelProto:
    """Fuse `model`, in place, and trace it."""
    model.eval().backend.fuse()
    free, rows = {0: "batch", 2: "height", 3: "width"}, {0: "batch", 1: "K"}
    graph = trace_network(model, (contract.channels, *TRACED_SHAPE), {INPUT: free, BOXES: rows, SCORES: rows})
    for output, width in zip(graph.graph.output, (4, 2), strict=True):
        output.type.tensor_type.shape.dim[2].dim_value = width  # the tracer loses track of it
    return graph


def trace_network(network: nn.Module, shape: tuple[int, ...], free_axes: dict[str, dict[int, str]]) -> onnx.ModelProto:
    """`shape` is that of one uint8 input. `free_axes` names the input, and then the outputs."""
    file, names = io.BytesIO(), list(free_axes)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer's doubts are settled by the comparison at other sizes
        torch.onnx.export(
            network.eval(),
            (torch.full((2, *shape), 255, dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes=free_axes,
        )
    return onnx.load_from_string(file.getvalue())


def _folded(graph: onnx.ModelProto) -> onnx.ModelProto:
    """With its constants worked out, which takes a third off each load. This level keeps to standard operators."""
    import onnxruntime  # after omrkit has turned its telemetry off

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = path = str(Path(folder, "folded.onnx"))
        onnxruntime.InferenceSession(graph.SerializeToString(), options, providers=["CPUExecutionProvider"])
        folded = onnx.load(path)
    del folded.opset_import[:]
    folded.opset_import.extend(graph.opset_import)
    return folded


def checked_bytes(graph: onnx.ModelProto, contract: Contract) -> bytes:
    graph = _folded(graph)
    onnx.helper.set_model_props(graph, contract.to_metadata())
    onnx.checker.check_model(graph, full_check=True)
    return graph.SerializeToString()


def check_agreement(exported: Model, reference: Model, batches: Iterable[Pixels]) -> int:
    """Raise unless the two give the same candidates with the same scores. Gives the number that were compared."""
    agreeing = []
    for batch in batches:
        for outputs in zip(*exported.run(batch), *reference.run(batch), strict=True):
            ours, theirs = (table[table.any(1)] for table in (np.hstack(outputs[:2]), np.hstack(outputs[2:])))
            if len(ours) + len(theirs) == 1:  # a batch with no candidate is given one, for which like images tie
                continue
            agreeing += [_is_among(row, others) for rows, others in ((ours, theirs), (theirs, ours)) for row in rows]
    if (differing := 1 - np.mean(agreeing)) > MAX_DIFFERING_SHARE:
        raise OmrkitError(
            f"the exported model differs from torch's in {differing:.0%} of its boxes, so it was not written: "
            "try other releases of torch and onnxruntime"
        )
    return len(agreeing) // 2


def _is_among(row: Floats, others: Floats) -> bool:
    return bool((np.abs(others - row) <= [BOX_TOLERANCE] * 4 + [SCORE_TOLERANCE] * 2).all(1).any())
