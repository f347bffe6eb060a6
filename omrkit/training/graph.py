"""A backend as an ONNX graph that keeps the contract, and the check that the two agree."""

import io
import warnings
from collections.abc import Iterable

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from omrkit.errors import OmrkitError
from omrkit.geometry import Floats, Pixels
from omrkit.inference.contract import BOXES, INPUT, PORTRAITS, SCORES, VERDICTS, Contract
from omrkit.inference.model import Model
from omrkit.inference.portraits import PORTRAIT
from omrkit.training.backends.protocol import Backend

OPSET = 17
TRACED_SHAPE = (256, 320)  # px; not square, so that the two sides are not taken for one
COMPARED = 300  # an image's strongest boxes; which of the many empty anchors make up the rest is a matter of rounding
SCORE_TOLERANCE, BOX_TOLERANCE = 2e-3, 0.1  # a probability; px
NOT_WRITTEN = "so it was not written: try other releases of torch and onnxruntime"


class _Decoded(nn.Module):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.backend = backend

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        return self.backend.decode(self.backend(pixels))


def trace(backend: Backend, contract: Contract) -> onnx.ModelProto:
    """Fuse `backend`, in place, and trace it with its decoding."""
    backend.eval().fuse()
    sides = (contract.input_size,) * 2 if contract.input_size else TRACED_SHAPE
    free = {0: "batch"} if contract.input_size else {0: "batch", 2: "height", 3: "width"}
    graph = _traced(
        _Decoded(backend),
        (contract.channels, *sides),
        {INPUT: free, BOXES: {0: "batch", 1: "K"}, SCORES: {0: "batch", 1: "K"}},
    )
    for output, width in zip(graph.graph.output, (4, 2), strict=True):
        output.type.tensor_type.shape.dim[2].dim_value = width  # the tracer loses track of it
    return graph


def trace_judge(judge: nn.Module, shape: tuple[int, ...] = (1, PORTRAIT, PORTRAIT)) -> onnx.ModelProto:
    return _traced(judge, shape, {PORTRAITS: {0: "batch"}, VERDICTS: {0: "batch"}})


def _traced(network: nn.Module, shape: tuple[int, ...], free_axes: dict[str, dict[int, str]]) -> onnx.ModelProto:
    """`free_axes` names the input, and then the outputs."""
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


def checked_bytes(graph: onnx.ModelProto, contract: Contract) -> bytes:
    onnx.helper.set_model_props(graph, contract.to_metadata())
    onnx.checker.check_model(graph, full_check=True)
    return graph.SerializeToString()


def check_agreement(exported: Model, reference: Model, batches: Iterable[Pixels]) -> float:
    """The largest difference in a score between two models. Raises where it, or that in a box, is too large."""
    largest = 0.0
    for batch in batches:
        for outputs in zip(*exported.run(batch), *reference.run(batch), strict=True):
            ours, theirs = np.hstack(outputs[:2]), np.hstack(outputs[2:])  # [K, 6]
            gaps = np.vstack([_gaps(ours, theirs), _gaps(theirs, ours)]).max(0)
            box_gap, score_gap = gaps[:4].max(), gaps[4:].max()
            if ours.shape != theirs.shape or not (box_gap <= BOX_TOLERANCE and score_gap <= SCORE_TOLERANCE):
                raise OmrkitError(
                    f"the exported model differs from torch's by {box_gap:.2g} px and {score_gap:.2g} in score, with "
                    f"{len(ours)} boxes for {len(theirs)}, {NOT_WRITTEN}"
                )
            largest = max(largest, float(score_gap))
    return largest


@torch.no_grad()
def check_judge(exported: Model, judge: nn.Module, portraits: Pixels) -> None:
    ours, theirs = torch.from_numpy(exported.judge(portraits)), judge(torch.from_numpy(portraits))
    if not (gap := (ours.softmax(1) - theirs.softmax(1)).abs().max()) <= SCORE_TOLERANCE:
        raise OmrkitError(f"the exported judge differs from torch's by {gap:.2g} in score, {NOT_WRITTEN}")


def _gaps(rows: Floats, others: Floats) -> Floats:
    """How far each of the strongest rows is from its nearest other. The rows come in no fixed order."""
    strength = rows[:, 4:].max(1)
    strongest = np.argsort(-strength)[:COMPARED]
    # Where the weakest kept box is as strong, either model may have kept another in its place.
    clear = strength[strongest] > strength.min() + SCORE_TOLERANCE
    scale = np.array([BOX_TOLERANCE] * 4 + [SCORE_TOLERANCE] * 2, np.float32)
    gaps = [np.r_[np.zeros(4), np.abs(rows[:, 4:].max(0) - others[:, 4:].max(0))]]
    for row in rows[strongest[clear]]:
        apart = np.abs(others - row)
        gaps.append(apart[(apart / scale).max(1).argmin()])
    return np.array(gaps)
