"""Int8 matrix products whose result for one text does not depend on its batch.

ONNX Runtime's own dynamic quantization takes one scale for a whole batch. Here each token has
its own, which is also closer to float32.
"""

import numpy as np
from onnx import ModelProto, NodeProto, helper, numpy_helper

_WEIGHT_LIMIT = 63  # 7 bits: with 8, the products saturate on CPUs without VNNI


def quantize(model: ModelProto) -> ModelProto:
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
        if node.op_type != "MatMul" or node.input[1] not in weights:
            nodes.append(node)
            continue
        (x, w), y = node.input, node.output[0]
        matrix = numpy_helper.to_array(weights[w])
        scale = np.maximum(np.abs(matrix).max(axis=0) / _WEIGHT_LIMIT, np.float32(1e-12))
        constants[f"{w}.int8"] = np.round(matrix / scale).astype(np.int8)
        constants[f"{w}.scale"] = scale
        if x not in quantized:
            quantized.add(x)
            nodes += _quantize_rows(x)
        operands = [f"{x}.int8", f"{w}.int8", "int8.one", f"{w}.scale", "int8.zero"]
        nodes += [
            helper.make_node("MatMulIntegerToFloat", operands, [f"{y}.0"], domain="com.microsoft"),
            helper.make_node("Mul", [f"{y}.0", f"{x}.scale"], [y]),
        ]
    used = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in weights.items() if name in used]
    kept += [numpy_helper.from_array(value, name) for name, value in constants.items()]
    return helper.make_model(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, kept),
        ir_version=model.ir_version,
        opset_imports=[*model.opset_import, helper.make_opsetid("com.microsoft", 1)],
    )


def _quantize_rows(x: str) -> list[NodeProto]:
    return [
        helper.make_node("Abs", [x], [f"{x}.abs"]),
        helper.make_node("ReduceMax", [f"{x}.abs"], [f"{x}.max"], axes=[-1]),
        helper.make_node("Mul", [f"{x}.max", "int8.step"], [f"{x}.step"]),
        helper.make_node("Max", [f"{x}.step", "int8.floor"], [f"{x}.scale"]),
        helper.make_node("Div", [x, f"{x}.scale"], [f"{x}.unit"]),
        helper.make_node("QuantizeLinear", [f"{x}.unit", "int8.one", "int8.zero"], [f"{x}.int8"]),
    ]
