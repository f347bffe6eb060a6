"""Edits that make the recogniser network quicker. They are made in memory as it loads."""

import runpy
from importlib.metadata import distribution
from itertools import pairwise
from typing import Any

import numpy as np

from omrkit.inference.model import open_session

# Only the format's schema is loaded, since `import onnx` takes most of a second.
_SCHEMA = runpy.run_path(str(distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")))
ModelProto, NodeProto, AttributeProto, TensorProto = (
    _SCHEMA[f"{name}Proto"] for name in ("Model", "Node", "Attribute", "Tensor")
)

MIN_WEIGHTS = 18_000  # of a layer; a smaller one loses more time to quantising its input than it gains
MAX_WEIGHT = 127
ZERO_POINTS = {TensorProto.INT8: 0, TensorProto.UINT8: 128}
PROBE_SIDE = 64
CONTRIB = "com.microsoft"


def quicker_recogniser(content: bytes, *, int8: bool) -> bytes:
    """The recogniser's ONNX file, changed to take lines of any height, and with `int8` to run in 8 bits."""
    model = ModelProto.FromString(content)
    del model.graph.value_info[:]
    _free_height(model.graph)
    if int8:
        _quantize(model, TensorProto.UINT8 if _signed_weights_saturate() else TensorProto.INT8)
    return model.SerializeToString()


def _free_height(graph: Any) -> None:
    """Only the pooling that ends the backbone depends on a line's height: it must take the mean of all rows."""
    graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"
    [(at, pooling)] = ((at, node) for at, node in enumerate(graph.node) if node.op_type == "AveragePool")
    source, pooling.input[0] = pooling.input[0], "rows"
    for attribute in pooling.attribute:
        if attribute.name in ("kernel_shape", "strides"):
            attribute.ints[0] = 1
    graph.node.insert(at, _node("ReduceMean", source, "rows", axes=[2]))


def _signed_weights_saturate() -> bool:
    """Whether they do on this CPU, as on x86 without VNNI. Elsewhere they give the same sums, about twice as fast."""
    model, ones = ModelProto(ir_version=8, opset_import=[{"version": 13}]), np.ones((PROBE_SIDE,) * 2, np.float32)
    graph = model.graph
    for values, name in ((graph.input, "x"), (graph.output, "y")):
        values.add(name=name).type.tensor_type.elem_type = TensorProto.FLOAT
    for name, values in (("weights", ones), ("bias", 0 * ones[0])):
        graph.initializer.add(name=name, data_type=TensorProto.FLOAT, dims=values.shape, raw_data=values.tobytes())
    graph.node.add(name="layer", op_type="MatMul", input=["x", "weights"], output=["product"])
    graph.node.add(name="offset", op_type="Add", input=["product", "bias"], output=["y"])
    _quantize(model, TensorProto.INT8, min_weights=0)
    [sums] = open_session(model.SerializeToString(), "a probe", "cpu", 1).run(None, {"x": ones})
    return not np.allclose(sums, PROBE_SIDE, rtol=0.01)


def _quantize(model: Any, kind: int, min_weights: int = MIN_WEIGHTS) -> None:
    """Run each large matrix product or 1x1 convolution with weights of a `kind`. Its input is scaled as it comes."""
    graph, nodes = model.graph, list(model.graph.node)
    tensors, replaced = {tensor.name: tensor for tensor in graph.initializer}, {}
    for layer, bias in pairwise(nodes):
        if layer.op_type in ("Conv", "MatMul") and bias.op_type == "Add" and layer.input[1] in tensors:
            shape = tensors[layer.input[1]].dims
            if np.prod(shape[:2]) == np.prod(shape) >= min_weights and bias.input[1] in tensors:
                replaced[layer.name], replaced[bias.name] = _quantized_layer(layer, bias, tensors, graph, kind), []
    del graph.node[:]
    graph.node.extend(new for node in nodes for new in replaced.get(node.name, [node]))
    graph.initializer.add(name="zero_point", data_type=kind, raw_data=bytes([ZERO_POINTS[kind]]))
    model.opset_import.add(domain=CONTRIB, version=1)


def _quantized_layer(layer: Any, bias: Any, tensors: dict[str, Any], graph: Any, kind: int) -> list[Any]:
    """The nodes that stand in for a layer and its bias. Its weights are changed in place."""
    weights, offsets, is_conv = tensors[layer.input[1]], tensors[bias.input[1]], layer.op_type == "Conv"
    matrix = np.frombuffer(weights.raw_data, "<f4").reshape(weights.dims[:2])
    matrix = matrix.T if is_conv else matrix  # [inputs, outputs]
    scales = np.maximum(np.abs(matrix).max(0) / MAX_WEIGHT, np.finfo(np.float32).tiny)
    weights.raw_data = (np.rint(matrix / scales).astype(np.int16) + ZERO_POINTS[kind]).astype(np.uint8).tobytes()
    weights.data_type, weights.dims[:], offsets.dims[:] = kind, matrix.shape, scales.shape
    scales_name, source, target = f"{weights.name}.scales", layer.input[0], bias.output[0]
    graph.initializer.add(name=scales_name, data_type=TensorProto.FLOAT, dims=scales.shape, raw_data=scales.tobytes())
    before, after = (f"{target}.in", f"{target}.out") if is_conv else (source, target)
    inputs = [before, weights.name, scales_name, "zero_point", offsets.name]
    product = NodeProto(op_type="DynamicQuantizeMatMul", domain=CONTRIB, input=inputs, output=[after])
    if not is_conv:
        return [product]
    channels_last = _node("Transpose", source, before, perm=[0, 2, 3, 1])
    return [channels_last, product, _node("Transpose", after, target, perm=[0, 3, 1, 2])]


def _node(kind: str, source: str, target: str, **lists: list[int]) -> Any:
    attributes = [AttributeProto(name=name, type=AttributeProto.INTS, ints=values) for name, values in lists.items()]
    return NodeProto(op_type=kind, input=[source], output=[target], attribute=attributes)
