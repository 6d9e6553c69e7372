"""Int8 matrix products whose result for one text does not depend on its batch."""

import numpy as np
from onnx import ModelProto, NodeProto, helper, numpy_helper

from .graphs import MICROSOFT

_WEIGHT_LIMIT = 63  # 7 bits: with 8, the products saturate on CPUs without VNNI


def quantize(model: ModelProto, by_token: bool = True) -> ModelProto:
    """Convert the model's products with weight matrices to int8.

    With `by_token`, each token's activations have their own scale, so texts can share a batch.
    Without it one scale serves a whole run, which is faster, and each text needs a run of its own.
    """
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    constants = {
        "int8.step": np.array(1 / 127, np.float32),
        "int8.floor": np.array(1e-12, np.float32),
        "int8.one": np.array(1, np.float32),
        "int8.zero": np.array(128, np.uint8),
    }
    nodes: list[NodeProto] = []
    quantized: set[str] = set()
    for node in graph.node:
        if node.op_type not in ("MatMul", "Attention") or node.input[1] not in weights:
            nodes.append(node)
            continue
        (x, w, *rest), y = node.input, node.output[0]
        matrix = numpy_helper.to_array(weights[w])
        if matrix.shape[1] == 1:  # a product with one column is too cheap to be worth it
            nodes.append(node)
            continue
        scale = np.maximum(np.abs(matrix).max(axis=0) / _WEIGHT_LIMIT, np.float32(1e-12))
        constants[f"{w}.int8"] = np.round(matrix / scale).astype(np.int8)
        constants[f"{w}.scale"] = scale
        if x not in quantized:
            quantized.add(x)
            parts = [f"{x}.int8", f"{x}.scale", f"{x}.zero"]
            whole = [helper.make_node("DynamicQuantizeLinear", [x], parts)]
            nodes += _quantize_rows(x) if by_token else whole
        if node.op_type == "Attention":  # this assumes one scale for the run, and no padding
            operands = [
                f"{x}.int8",
                f"{w}.int8",
                rest[0],
                f"{x}.scale",
                f"{w}.scale",
                "",
                f"{x}.zero",
            ]
            nodes.append(helper.make_node("QAttention", operands, [y], domain=MICROSOFT))
            nodes[-1].attribute.extend(node.attribute)
        elif by_token:
            nodes.append(_product(x, w, "int8.one", "int8.zero", f"{y}.0"))
            nodes.append(helper.make_node("Mul", [f"{y}.0", f"{x}.scale"], [y]))
        else:
            nodes.append(_product(x, w, f"{x}.scale", f"{x}.zero", y))
    nodes = _with_biases(nodes, set(weights))
    used = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in weights.items() if name in used]
    kept += [numpy_helper.from_array(v, name) for name, v in constants.items() if name in used]
    opsets = {opset.domain: opset.version for opset in model.opset_import} | {MICROSOFT: 1}
    return helper.make_model(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, kept),
        ir_version=model.ir_version,
        opset_imports=[helper.make_opsetid(*opset) for opset in opsets.items()],
    )


def _product(x: str, w: str, scale: str, zero: str, output: str) -> NodeProto:
    operands = [f"{x}.int8", f"{w}.int8", scale, f"{w}.scale", zero]
    return helper.make_node("MatMulIntegerToFloat", operands, [output], domain=MICROSOFT)


def _with_biases(nodes: list[NodeProto], weights: set[str]) -> list[NodeProto]:
    """Fuse each int8 product with the bias added after it, which spares a pass over its result."""
    fused = nodes[:1]
    for node in nodes[1:]:
        last = fused[-1]
        follows = last.op_type == "MatMulIntegerToFloat" and node.input[:1] == last.output[:1]
        if follows and node.op_type == "Add" and node.input[1] in weights:
            last.input.extend(["", node.input[1]])
            last.output[0] = node.output[0]
        else:
            fused.append(node)
    return fused


def _quantize_rows(x: str) -> list[NodeProto]:
    return [
        helper.make_node("Abs", [x], [f"{x}.abs"]),
        helper.make_node("ReduceMax", [f"{x}.abs"], [f"{x}.max"], axes=[-1]),
        helper.make_node("Mul", [f"{x}.max", "int8.step"], [f"{x}.step"]),
        helper.make_node("Max", [f"{x}.step", "int8.floor"], [f"{x}.scale"]),
        helper.make_node("Div", [x, f"{x}.scale"], [f"{x}.unit"]),
        helper.make_node("QuantizeLinear", [f"{x}.unit", "int8.one", "int8.zero"], [f"{x}.int8"]),
    ]
