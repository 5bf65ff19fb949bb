"""What the tensors of a float graph hold on real images, and evening out their channels."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import onnx

from skyspeck.nn.export.editor import Editor, attributes
from skyspeck.runtime.onnx_runner import start_session
from skyspeck.runtime.runner import pad_to_stride

MOST_GAIN = 16.0  # a channel that calibration hardly woke must keep room for images that do
PASSING_GAIN = {"Relu": 1, "Resize": 1, "Add": 2}  # with how many of their inputs carry it to the output
FOREIGN = ""  # stands in a stream for a tensor that no convolution wrote


class Spread(NamedTuple):
    """Of each channel of a tensor, `[channels]`."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray


def measure(
    model: onnx.ModelProto, tensors: Sequence[str], images: Iterable[np.ndarray]
) -> dict[str, Spread]:
    """The spread of `[N, channels, H, W]` tensors. Extremes count: a small object is an outlier."""
    graph = Editor(model)
    outputs = [
        graph.append(operator, tensor, axes=[0, 2, 3], keepdims=0)
        for tensor in tensors
        for operator in ("ReduceMin", "ReduceMax", "ReduceMean")
    ]
    graph.model.graph.ClearField("output")
    graph.model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, outputs))
    session = start_session(graph.finish().SerializeToString())
    runs = [session.run(outputs, {"images": pad_to_stride(image)[None]}) for image in images]
    columns = iter(zip(*runs, strict=True))  # each [images, channels]
    return {
        tensor: Spread(np.min(next(columns), 0), np.max(next(columns), 0), np.mean(next(columns), 0))
        for tensor in tensors
    }


def equalise(graph: Editor, spreads: dict[str, Spread]) -> None:
    """Amplify quiet channels between convolutions, and undo that in the kernels that read them.

    The float result stays the same, but all of a tensor's channels must share 256 levels.
    """
    for tensors, writers, readers in _streams(graph):
        measured = [tensor for tensor in tensors if tensor in spreads]
        reach = np.array([np.maximum(-spreads[each].low, spreads[each].high) for each in measured])
        gain = 1 / _loudness(reach)
        if any(graph.weights(reader)[0].shape[1] > 1 for reader in readers):
            gain = np.sqrt(gain)  # a kernel that mixes channels pays with its own levels: meet half way
        for writer in writers:
            kernel, bias = graph.weights(writer)
            graph.set_weights(writer, kernel * gain[:, None, None, None], bias * gain)
        for reader in readers:
            kernel, bias = graph.weights(reader)
            graph.set_weights(reader, kernel / along_inputs(reader, kernel, gain), bias)
        for tensor in measured:
            spreads[tensor] = Spread(*(values * gain for values in spreads[tensor]))


def _loudness(reach: np.ndarray) -> np.ndarray:
    """Of each channel, against the median one, from its extremes in each of a stream's tensors.

    Every tensor counts alike: a residual trunk can end on a few channels fifty times as loud as the rest.
    """
    squares = np.square(reach, dtype=np.float64) + 1e-24
    sizes = np.sqrt((squares / squares.mean(axis=1, keepdims=True)).mean(axis=0))
    usual = max(np.median(sizes), 1 / MOST_GAIN)  # most channels may be dead
    return (sizes / usual).clip(min=1 / MOST_GAIN).astype(np.float32)


def _streams(graph: Editor) -> Iterator[tuple[set[str], list[onnx.NodeProto], list[onnx.NodeProto]]]:
    """Tensors that must share one gain, with the convolutions that write and that read them.

    A residual trunk is one stream. Those that anything else writes or reads are left out.
    """
    streams: dict[str, set[str]] = {}
    for node in graph.nodes:
        if node.op_type == "Conv" or node.op_type in PASSING_GAIN:
            inputs = node.input[: PASSING_GAIN.get(node.op_type, 0)]
            joined = {node.output[0]}.union(*(streams.get(tensor, {FOREIGN}) for tensor in inputs))
            streams |= dict.fromkeys(joined - {FOREIGN}, joined)
    for tensors in {id(each): each for each in streams.values() if FOREIGN not in each}.values():
        writers = [node for node in graph.convolutions() if node.output[0] in tensors]
        users = [user for tensor in tensors for user in graph.users(tensor)]
        readers = [user for user in users if user.op_type not in PASSING_GAIN]
        alike = len({len(graph.weights(writer)[0]) for writer in writers}) == 1  # no sum broadcasts
        if alike and all(reader.op_type == "Conv" for reader in readers):
            yield tensors, writers, readers


def along_inputs(convolution: onnx.NodeProto, kernel: np.ndarray, values: np.ndarray) -> np.ndarray:
    """One value for each input channel, laid against a kernel: `[out, in / groups, 1, 1]`."""
    groups = attributes(convolution).get("group", 1)
    return values.reshape(groups, -1).repeat(len(kernel) // groups, axis=0)[:, :, None, None]
