"""An INT8 graph that ONNX Runtime and OpenVINO both run without a float step between pixels and heads.

The form is ONNX's QDQ: each tensor is quantised and dequantised, and engines fuse those pairs into
integer kernels. Activations are uint8, with one range a tensor; kernels int8, with one range a filter.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import onnx
from onnx import NodeProto

from skyspeck.nn.export import layout
from skyspeck.nn.export.calibration import Spread, along_inputs, equalise, measure
from skyspeck.nn.export.editor import COMPUTING, MOVING, Editor

# Without VNNI, x86 sums two uint8 x int8 products in 16 bits. Only seven-bit kernels cannot overflow there.
KERNEL_LEVELS = 63
LOWEST_LOGIT = -7.2  # a sigmoid is under 0.001 from here down, so no levels are spent below
SURE_LOGIT = 4.0  # scores can reach 0.98, whatever the calibration images held


class Levels(NamedTuple):
    """A byte `q` stands for `(q - zero) * step`."""

    step: float
    zero: int

    @classmethod
    def spanning(cls, low: float, high: float) -> Levels:
        low, high = min(low, 0.0), max(high, 1e-6)
        step = (high - low) / 255
        return cls(step, round(-low / step))


def to_int8(model: onnx.ModelProto, images: Iterable[np.ndarray]) -> onnx.ModelProto:
    """`images` are RGB uint8 `[H, W, 3]` of any sizes, at the scale that the network sees."""
    graph = Editor(model)
    origins = _integer_tensors(graph)
    spreads = measure(model, list(origins), images)
    equalise(graph, spreads)
    levels = {tensor: _levels(graph, origin, spreads[origin]) for tensor, origin in origins.items()}
    pixels, pixel_levels = _normalised_pixels(graph)
    if pixels in levels:
        levels[pixels] = pixel_levels
    stem, channels = graph.users(pixels), 3
    if len(stem) == 1 and layout.regroup_stem(graph, stem[0]):
        channels = layout.GROUPED_BYTES  # each of which holds every colour in turn
        spreads[pixels] = Spread(*(np.full(channels, values.mean()) for values in spreads[pixels]))

    as_bytes: dict[str, str] = {}
    for node in graph.take_nodes():
        # In these two, OpenVINO stays in integers only if the transposition comes after dequantising.
        if pixels in node.output and pixels in levels:
            layout.regrouped(graph, _dequantised(graph, "images", pixel_levels), channels, pixels)
            continue
        if layout.doubles_a_map(graph, node) and node.input[0] in as_bytes:
            values = _dequantised(
                graph, layout.doubled(graph, as_bytes[node.input[0]]), levels[node.input[0]]
            )
            graph.append("Transpose", values, output=node.output[0], perm=layout.TO_PLANES)
            continue
        if node.op_type == "Conv":
            _quantise_weights(graph, node, levels[node.input[0]], spreads[node.input[0]])
        elif node.op_type == "Shape":  # else a whole map is dequantised for its shape alone
            node.input[0] = as_bytes.get(node.input[0], node.input[0])
        graph.nodes.append(node)
        for position, tensor in enumerate(node.output):
            if tensor in levels:
                node.output[position] = graph.new_name()
                as_bytes[tensor] = _round_trip(graph, node.output[position], tensor, levels[tensor])
    return graph.finish()


def _integer_tensors(graph: Editor) -> dict[str, str]:
    """The tensors to hold as bytes, each with the tensor whose range it takes."""
    convolved = {node.input[0] for node in graph.convolutions()}
    body = graph.body()
    origins: dict[str, str] = {}
    for node in graph.nodes:
        inside = not body.isdisjoint(node.output)
        if inside and node.op_type in MOVING and node.input[0] in origins:
            origins |= dict.fromkeys(node.output, origins[node.input[0]])
        elif node.op_type == "Conv" or (
            inside and node.op_type in COMPUTING and origins.keys() >= {*node.input}
        ):
            result = graph.activated(node)
            origins[result] = result
        else:
            origins |= {tensor: tensor for tensor in node.output if tensor in convolved}
    return origins


def _levels(graph: Editor, tensor: str, spread: Spread) -> Levels:
    low, high = float(spread.low.min()), float(spread.high.max())
    users = graph.users(tensor)
    if tensor in graph.sources(["scores"]) - graph.body():
        return Levels.spanning(LOWEST_LOGIT, max(high, SURE_LOGIT))
    is_silu = [user.op_type for user in users] == ["Sigmoid", "Mul"] and users[0].output[0] in users[1].input
    if is_silu:
        low = max(low, LOWEST_LOGIT)
    return Levels.spanning(low, high)


def _normalised_pixels(graph: Editor) -> tuple[str, Levels]:
    """The last tensor that is still the image's bytes under other levels, which cost nothing to apply."""
    tensor, levels = "images", Levels(1.0, 0)
    while len(users := graph.users(tensor)) == 1:
        (node,) = users
        operand = graph.constants.get(node.input[-1], np.empty(0))
        number = float(operand.item()) if operand.size == 1 else 0.0
        if node.op_type == "Sub" and levels == (1.0, 0) and number in range(1, 256):
            levels = Levels(1.0, int(number))
        elif node.op_type == "Div" and number > 0:
            levels = Levels(levels.step / number, levels.zero)
        elif node.op_type not in ("Transpose", "Cast"):
            break
        tensor = node.output[0]
    return tensor, levels


def _quantise_weights(graph: Editor, convolution: NodeProto, incoming: Levels, spread: Spread) -> None:
    kernel, bias = graph.weights(convolution)
    # The second term keeps the bias of a dead filter within 32 bits.
    steps = np.maximum(abs(kernel).max(axis=(1, 2, 3)) / KERNEL_LEVELS, abs(bias) / incoming.step / 2**23)
    steps = steps.clip(min=1e-12).astype(np.float32)
    rounded = round_together(kernel / steps[:, None, None, None])
    error = rounded * steps[:, None, None, None] - kernel
    bias = bias - (error * along_inputs(convolution, kernel, spread.mean)).sum(axis=(1, 2, 3))
    bias_steps = steps * np.float32(incoming.step)
    convolution.input[1:] = [
        graph.append("DequantizeLinear", *map(graph.constant, operands), axis=0)
        for operands in (
            (rounded.astype(np.int8), steps, np.zeros(len(steps), np.int8)),
            (np.round(bias / bias_steps).astype(np.int32), bias_steps),
        )
    ]


def round_together(kernel: np.ndarray) -> np.ndarray:
    """Whole numbers, such that the taps on one input channel keep their sum to within a half.

    Neighbouring pixels are alike, so errors of one sign would add up. The most doubtful taps give way.
    """
    taps = kernel.reshape(*kernel.shape[:2], -1)
    errors = taps - np.round(taps)
    owed = np.round(errors.sum(axis=-1, keepdims=True))
    rank = np.argsort(np.argsort(-errors * np.sign(owed), axis=-1), axis=-1)
    return (np.round(taps) + np.sign(owed) * (rank < abs(owed))).reshape(kernel.shape)


def _constants(graph: Editor, levels: Levels) -> tuple[str, str]:
    return graph.constant(np.float32(levels.step)), graph.constant(np.uint8(levels.zero))


def _dequantised(graph: Editor, quantised: str, levels: Levels, result: str | None = None) -> str:
    return graph.append("DequantizeLinear", quantised, *_constants(graph, levels), output=result)


def _round_trip(graph: Editor, source: str, result: str, levels: Levels) -> str:
    """Quantise `source` and dequantise it as `result`. Returns the name of the bytes between."""
    quantised = graph.append("QuantizeLinear", source, *_constants(graph, levels))
    _dequantised(graph, quantised, levels, result)
    return quantised
