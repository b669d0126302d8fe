"""A graph's convolutions in half precision, for a GPU. What comes before the first and after the last stays whole."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

# Sums over a map could overflow, and stay in single precision.
HALVED = {"Conv", "Relu", "Add", "MaxPool", "Resize"}


def write_half(source: Path, target: Path, for_cpu: bool = False) -> None:
    """A CPU would widen such a graph again, and hide its error. `for_cpu` rounds each value as a GPU does instead."""
    model = onnx.load(source)
    graph, nodes = model.graph, list[NodeProto]()
    weights, halved = {one.name: one for one in graph.initializer}, _between_convolutions(list(graph.node))
    narrow: dict[str, str] = {}

    def cast(name: str, new: str, to: int) -> str:
        nodes.append(helper.make_node("Cast", [name], [new], to=to))
        return new

    def narrowed(name: str) -> str:
        if name not in narrow and name in weights:
            values = numpy_helper.to_array(weights[name]).astype(np.float16)
            narrow[name] = f"{name}:half"
            graph.initializer.append(
                numpy_helper.from_array(values.astype(np.float32) if for_cpu else values, narrow[name])
            )
        elif name not in narrow:
            half = cast(name, f"{name}:half", TensorProto.FLOAT16)
            narrow[name] = cast(half, f"{name}:rounded", TensorProto.FLOAT) if for_cpu else half
        return narrow[name]

    for node in graph.node:
        if (output := node.output[0]) not in halved:
            nodes.append(node)
            continue
        # Resize takes its scales in single precision only.
        count = 1 if node.op_type == "Resize" else len(node.input)
        node.input[:count] = [name and narrowed(name) for name in node.input[:count]]
        nodes.append(node)
        if not for_cpu:
            node.output[0] = narrow[output] = f"{output}:half"
            cast(node.output[0], output, TensorProto.FLOAT)

    needed, kept = {one.name for one in graph.output}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    used = [one for one in graph.initializer if one.name in needed]
    lean = helper.make_graph(kept[::-1], graph.name, graph.input, graph.output, used)
    onnx.save(helper.make_model(lean, opset_imports=model.opset_import, ir_version=model.ir_version), target)


def _between_convolutions(nodes: list[NodeProto]) -> set[str]:
    """The outputs of the convolutions, and of the plain operators that lead from one to another."""

    def reached(ordered: Iterable[NodeProto], near: str, far: str) -> set[str]:
        values, found = set[str](), set[str]()
        for node in ordered:
            if node.op_type == "Conv" or (node.op_type in HALVED and values.intersection(getattr(node, near))):
                values.update(getattr(node, far))
                found.add(node.output[0])
        return found

    return reached(nodes, "input", "output") & reached(reversed(nodes), "output", "input")
