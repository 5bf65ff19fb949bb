"""Reading and rewriting an ONNX graph."""

import copy
import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

# Between convolutions, these have kernels for bytes and for float16 in every engine.
COMPUTING = ("Add", "Mul", "Sigmoid", "Concat")
MOVING = ("Resize", "MaxPool", "Split", "Slice")  # they only pick values of their first input


class Editor:
    """A copy of a graph, as a list of nodes in running order and a dictionary of constants."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = copy.deepcopy(model)
        self.constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
        self.nodes: list[NodeProto] = []
        for node in map(copy.deepcopy, model.graph.node):
            if node.op_type == "Constant":
                self.constants[node.output[0]] = numpy_helper.to_array(node.attribute[0].t)
            elif node.op_type == "Identity" and node.input[0] in self.constants:
                self.constants[node.output[0]] = self.constants[node.input[0]]
            else:
                self.nodes.append(node)
        taken = {*self.constants, *(name for node in self.nodes for name in node.output)}
        self._names = (name for number in itertools.count() if (name := f"t{number}") not in taken)

    def new_name(self) -> str:
        return next(self._names)

    def constant(self, value: Any) -> str:
        self.constants[name := self.new_name()] = np.asarray(value)
        return name

    def append(self, operator: str, *inputs: str, output: str | None = None, **attributes: Any) -> str:
        """Add a node after the others, and return the name of its result."""
        output = output or self.new_name()
        self.nodes.append(
            helper.make_node(operator, inputs, [output], name=f"{output}/{operator}", **attributes)
        )
        return output

    def take_nodes(self) -> list[NodeProto]:
        """Empty the list of nodes, for a pass that puts them back one by one."""
        nodes, self.nodes = self.nodes, []
        return nodes

    def convolutions(self) -> list[NodeProto]:
        return [node for node in self.nodes if node.op_type == "Conv"]

    def users(self, tensor: str) -> list[NodeProto]:
        """The nodes that read a tensor's values, as opposed to its shape."""
        return [node for node in self.nodes if tensor in node.input and node.op_type != "Shape"]

    def sources(self, tensors: Iterable[str]) -> set[str]:
        """These tensors, and all from whose values they are computed."""
        found = set(tensors)
        for node in reversed(self.nodes):
            if node.op_type != "Shape" and found.intersection(node.output):
                found.update(node.input)
        return found

    def body(self) -> set[str]:
        """The tensors that lead to a convolution. What follows the last ones decodes boxes, in float32."""
        return self.sources(node.input[0] for node in self.convolutions())

    def activated(self, node: NodeProto) -> str:
        """A node's result, after the ReLU if nothing else reads it."""
        users = self.users(node.output[0])
        return users[0].output[0] if [user.op_type for user in users] == ["Relu"] else node.output[0]

    def weights(self, convolution: NodeProto) -> tuple[np.ndarray, np.ndarray]:
        """The kernel `[out, in / groups, rows, columns]` and the bias `[out]`."""
        kernel, *bias = (self.constants[name] for name in convolution.input[1:])
        return kernel, bias[0] if bias else np.zeros(len(kernel), kernel.dtype)

    def set_weights(self, convolution: NodeProto, kernel: np.ndarray, bias: np.ndarray) -> None:
        convolution.input[1:] = [self.constant(array.astype(np.float32)) for array in (kernel, bias)]

    def finish(self) -> onnx.ModelProto:
        """The graph, without whatever its outputs do not need."""
        graph = self.model.graph
        needed = {output.name for output in graph.output}
        kept = []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                kept.append(node)
        for field in ("node", "initializer", "value_info"):
            graph.ClearField(field)
        graph.node.extend(reversed(kept))
        graph.initializer.extend(
            numpy_helper.from_array(value, name) for name, value in self.constants.items() if name in needed
        )
        return self.model


def attributes(node: NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def set_attributes(node: NodeProto, **changes: Any) -> None:
    merged = attributes(node) | changes
    node.ClearField("attribute")
    node.attribute.extend(helper.make_attribute(name, value) for name, value in merged.items())
