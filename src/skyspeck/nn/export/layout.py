"""Rewrites that change no result, but suit integer kernels, which keep a pixel's channels side by side.

ONNX describes maps as `[N, channels, H, W]`. Engines cancel the transpositions to and from their own
`[N, H, W, channels]`, so a reshape between two of them costs nothing.
"""

import numpy as np
from onnx import NodeProto

from skyspeck.nn.export.editor import Editor, attributes, set_attributes

TO_CHANNELS_LAST, TO_PLANES = [0, 2, 3, 1], [0, 3, 1, 2]
USUAL_STEM = {
    "kernel_shape": [3, 3],
    "strides": [2, 2],
    "pads": [1, 1, 1, 1],
    "dilations": [1, 1],
    "group": 1,
}
REPEATING = {"mode": b"nearest", "coordinate_transformation_mode": b"asymmetric", "nearest_mode": b"floor"}
GROUPED_BYTES = 4  # the fast kernels take input channels in fours


def regrouped(graph: Editor, channels_last: str, channels: int, output: str | None = None) -> str:
    """The same rows of values, read as `channels` to a pixel, in ONNX's order."""
    rows = graph.append("Reshape", channels_last, graph.constant([0, 0, -1, channels]))
    return graph.append("Transpose", rows, output=output, perm=TO_PLANES)


def regroup_stem(graph: Editor, stem: NodeProto) -> bool:
    """Make a 3x3 stem of stride 2 read the image as `[H, 3 * W / 4, 4]`, and write two pixels at a step.

    Those two see five pixels of a row: the last 15 of the 16 bytes in four groups.
    """
    if attributes(stem) != USUAL_STEM:
        return False
    kernel, bias = graph.weights(stem)
    filters, result = len(kernel), graph.activated(stem)
    rows = kernel.transpose(0, 2, 3, 1).reshape(filters, 3, 9)
    pair = np.concatenate([np.pad(rows, ((0, 0), (0, 0), gaps)) for gaps in ((1, 6), (7, 0))])
    graph.set_weights(stem, pair.reshape(-1, 3, 4, GROUPED_BYTES).transpose(0, 3, 1, 2), np.tile(bias, 2))
    set_attributes(stem, kernel_shape=[3, 4], strides=[2, 3], pads=[1, 1, 1, 0])
    for node in graph.take_nodes():
        graph.nodes.append(node)
        if result in node.output:
            node.output[0] = graph.new_name()
            regrouped(
                graph, graph.append("Transpose", node.output[0], perm=TO_CHANNELS_LAST), filters, result
            )
    return True


def doubles_a_map(graph: Editor, node: NodeProto) -> bool:
    return (
        node.op_type == "Resize"
        and attributes(node).items() >= REPEATING.items()
        and np.array_equal(graph.constants.get(node.input[2], ()), [1, 1, 2, 2])
    )


def doubled(graph: Editor, planes: str) -> str:
    """Each pixel twice, then each row twice, channels last. ONNX Runtime's Resize is slow at that."""
    zero, one, two = map(graph.constant, range(3))
    pixels = graph.append("Transpose", planes, perm=TO_CHANNELS_LAST)
    shape = graph.append("Shape", pixels)
    for axis in (2, 1):
        length = graph.append("Mul", graph.append("Gather", shape, graph.constant(axis)), two)
        twice = graph.append("Div", graph.append("Range", zero, length, one), two)
        pixels = graph.append("Gather", pixels, twice, axis=axis)
    return pixels
