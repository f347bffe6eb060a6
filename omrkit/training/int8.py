"""Static int8 quantisation of a traced graph, in the QDQ form that other runtimes read too."""

import copy
import logging
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from omrkit.geometry import Floats, Pixels
from omrkit.training import packed_stem

# Between two convolutions these run in int8 too, or each would cost a trip to float and back.
LINKS = ("Relu", "Add", "Concat", "Resize", "MaxPool")
WEIGHT_STEPS = 64  # either side of 0, as the quantiser has them with its range reduced


def quantised(graph: onnx.ModelProto, batches: Iterable[Pixels], packed: bool = False) -> onnx.ModelProto:
    """`graph` with its convolutions in int8, and their ranges measured on `batches`. Decoding stays in float.

    `packed` is for the stem of yolo-nas-n.
    """
    from onnxruntime import quantization

    feeds = ({graph.graph.input[0].name: batch} for batch in batches)

    class Feeds(quantization.CalibrationDataReader):
        def get_next(self) -> Any:
            return next(feeds, None)

    graph = copy.deepcopy(graph)
    _unshare_weights(graph.graph)
    options: dict[str, Any] = {"CalibMovingAverage": True}  # the mean of the batches' ranges: the widest is an outlier
    if packed:
        packed_stem.pack(graph.graph)
        exact = {"rmin": np.array(-255, np.float32), "rmax": np.array(0, np.float32)}
        options["TensorQuantOverrides"] = {packed_stem.BELOW_PAPER: [exact]}
    kernels = {node.input[1] for node in graph.graph.node if node.op_type == "Conv"}
    for tensor in graph.graph.initializer:
        if tensor.name in kernels:
            tensor.CopyFrom(numpy_helper.from_array(rounded(numpy_helper.to_array(tensor)), tensor.name))
    with tempfile.TemporaryDirectory() as folder, _without_advice():
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(graph, source)
        quantization.quantize_static(
            source,
            target,
            Feeds(),
            quant_format=quantization.QuantFormat.QDQ,
            op_types_to_quantize=["Conv", *LINKS],
            nodes_to_quantize=_convolutions_and_links(graph.graph),
            per_channel=True,
            reduce_range=True,  # 7-bit weights: without VNNI, two products are added in 16 bits and must fit
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options=options,
        )
        graph = onnx.load(target)
    if packed:
        packed_stem.feed_directly(graph.graph)
    return graph


def rounded(kernel: Floats) -> Floats:
    """A kernel [O, I, H, W] on the quantiser's steps, with the sum of each H x W window kept, or of each 1 x 1 filter.

    Neighbouring inputs are alike, so errors of one sign would add up (SQuant: Guo et al., 2022).
    """
    step = np.abs(kernel).max((1, 2, 3), keepdims=True).clip(1e-12) / WEIGHT_STEPS
    window = kernel[0, 0].size if kernel[0, 0].size > 1 else kernel.shape[1]
    whole, rest = np.divmod((kernel / step).reshape(-1, window), 1)
    is_raised = (-rest).argsort().argsort() < rest.sum(1, keepdims=True).round()  # the largest remainders
    return np.asarray((whole + is_raised).reshape(kernel.shape) * step, np.float32)


def _convolutions_and_links(graph: onnx.GraphProto) -> list[str]:
    """The names of the convolutions, and of the links that lead from convolutions to a convolution."""
    # Over one channel, integer kernels are slower than float ones.
    grey = {tensor.name for tensor in graph.initializer if tensor.dims[1:2] == [1] and len(tensor.dims) == 4}
    nodes = [node for node in graph.node if grey.isdisjoint(node.input)]
    after: set[str] = set()
    for node in nodes:  # in running order
        maps = node.input[:1] if node.op_type == "Resize" else node.input
        if node.op_type == "Conv" or (node.op_type in LINKS and after.issuperset(maps)):
            after.update(node.output)
    wanted: set[str] = set()
    names = []
    for node in reversed(nodes):
        if node.op_type == "Conv" or node.output[0] in after & wanted:
            wanted.update(node.input)
            names.append(node.name)
    return names


def _unshare_weights(graph: onnx.GraphProto) -> None:
    """The tracer stores equal weights once, behind Identity nodes, where the quantiser would not see them."""
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "Identity" and node.input[0] in weights]:
        own = graph.initializer.add()
        own.CopyFrom(weights[node.input[0]])
        own.name = node.output[0]
        graph.node.remove(node)


@contextmanager
def _without_advice() -> Iterator[None]:
    """The quantiser tells the root logger to fuse the graph first, which has been done."""

    def is_not_advice(record: logging.LogRecord) -> bool:
        return "pre-processing" not in record.getMessage()

    logging.getLogger().addFilter(is_not_advice)
    try:
        yield
    finally:
        logging.getLogger().removeFilter(is_not_advice)
