"""The first layer of yolo-nas-n, rewritten for int8.

Integer kernels take four channels at a time, so a convolution over one grey channel wastes most of each instruction.
Four neighbouring pixels of a row can be read as four channels instead, with the same result and nothing copied.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from omrkit.inference.contract import INPUT

PACK = 4  # pixels, which is also the stem's stride
PACKED = "packed_pixels"  # uint8 [B, 4, H, W / 4]
BELOW_PAPER = "below_paper"  # the same in float, less 255


def pack(graph: onnx.GraphProto) -> None:
    """Replace Cast, Sub and a 6x6 Conv in a float graph with their equal over packed pixels."""
    conv = next(node for node in graph.node if node.op_type == "Conv")
    stored = next(tensor for tensor in graph.initializer if tensor.name == conv.input[1])
    # [O, 1, 6, 6] widened on the left to two whole packs, and negated, as it was made for 255 - pixels.
    kernel = np.pad(-numpy_helper.to_array(stored)[:, 0], ((0, 0), (0, 0), (2, 0)))
    stored.CopyFrom(numpy_helper.from_array(kernel.reshape(-1, 6, 2, PACK).transpose(0, 3, 1, 2), stored.name))
    constants: dict[str, np.ndarray] = {
        "rows": np.array([1], np.int64),
        "packed_shape": np.array([0, 0, -1, PACK], np.int64),
        "paper": np.array(255, np.float32),
    }
    graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items())
    steps = [
        helper.make_node("Squeeze", [INPUT, "rows"], ["grey"]),
        helper.make_node("Reshape", ["grey", "packed_shape"], ["packs"]),
        helper.make_node("Transpose", ["packs"], [PACKED], perm=[0, 3, 1, 2]),  # the runtime cancels it with its own
        helper.make_node("Cast", [PACKED], ["packed_floats"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Sub", ["packed_floats", "paper"], [BELOW_PAPER]),
    ]
    for step in reversed(steps):
        graph.node.insert(0, step)
    inputs = [BELOW_PAPER, *conv.input[1:]]
    conv.CopyFrom(
        helper.make_node(
            "Conv", inputs, conv.output, conv.name, kernel_shape=[6, 2], strides=[PACK, 1], pads=[2, 1, 0, 0]
        )
    )
    _prune(graph)


def feed_directly(graph: onnx.GraphProto) -> None:
    """In the quantised graph, skip the trip to float: with scale 1 and zero point 255, it gives the pixels back."""
    (quantise,) = (node for node in graph.node if node.op_type == "QuantizeLinear" and node.input[0] == BELOW_PAPER)
    for node in graph.node:
        if node.input[:1] == quantise.output[:]:
            node.input[0] = PACKED
    _prune(graph)


def _prune(graph: onnx.GraphProto) -> None:
    needed = {output.name for output in graph.output}
    for index, node in reversed(list(enumerate(graph.node))):
        if needed.isdisjoint(node.output):
            del graph.node[index]
        else:
            needed.update(node.input)
    for index, tensor in reversed(list(enumerate(graph.initializer))):
        if tensor.name not in needed:
            del graph.initializer[index]
