"""A graph whose layers work in float16, for GPUs. Boxes are still decoded in float32."""

import numpy as np
import onnx
from onnx import TensorProto

from skyspeck.nn.export.editor import COMPUTING, MOVING, Editor


def to_float16(model: onnx.ModelProto) -> onnx.ModelProto:
    graph = Editor(model)
    body = graph.body()
    halves: dict[str, str] = {}  # the float16 twin of each tensor that has one

    def half_of(tensor: str) -> str:
        if tensor in graph.constants:
            return graph.constant(graph.constants[tensor].astype(np.float16))
        return halves.get(tensor) or graph.append("Cast", tensor, to=TensorProto.FLOAT16)

    for node in graph.take_nodes():
        values = node.input[:1] if node.op_type in MOVING else node.input[:]
        follows = node.op_type in (*COMPUTING, *MOVING, "Relu") and node.output[0] in body
        results = []
        if node.op_type == "Conv" or (follows and halves.keys() >= {*values}):
            node.input[: len(values)] = map(half_of, values)
            results = node.output[:]
            node.output[:] = [halves.setdefault(result, graph.new_name()) for result in results]
        graph.nodes.append(node)
        for result in results:  # those that nothing reads are dropped
            graph.append("Cast", halves[result], output=result, to=TensorProto.FLOAT)
    return graph.finish()
