"""BERT, RoBERTa and the T5 encoder as ONNX graphs, filled from their published weights.

Building them here spares every user the gigabytes of torch. Tests compare each with its reference.
"""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

Head = Literal["mean", "first", "spans"]  # a vector by pooling, or an answer's start and end logits
Weights = Callable[[str], np.ndarray]
Value = str | np.ndarray | np.generic  # a node's output, or a constant

MICROSOFT = "com.microsoft"  # the domain of ONNX Runtime's own operators
PROJECTIONS = "query", "key", "value"

_MOST_TOKENS = 512


class Graph:
    def __init__(self, weights: Weights, heads: int, half: bool = False) -> None:
        """Start a graph that takes token ids and their mask. With `half`, layers use float16."""
        self.weights, self.heads = weights, heads
        self.kind = TensorProto.FLOAT16 if half else TensorProto.FLOAT
        # The model is filled in place, since ONNX's helpers would copy all the weights twice.
        empty = helper.make_graph([], "model", [], [])
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)]
        self._model = helper.make_model(empty, ir_version=8, opset_imports=opsets)
        self._nodes, self._constants = self._model.graph.node, self._model.graph.initializer
        self.length = self.op("Shape", self.input("input_ids", TensorProto.INT64), start=1)
        mask = self.input("attention_mask", TensorProto.INT64)
        self.mask = self.op("Cast", mask, to=TensorProto.FLOAT)
        padding = self.op("Unsqueeze", self.op("Sub", self.mask, np.float32(1)), np.array([1, 2]))
        self.blocked = self.op("Mul", padding, np.float32(1e9))  # added to attention's logits

    def op(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        """Add a node to the graph, and return the name of its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}.{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: np.ndarray | np.generic) -> str:
        name = f"constant.{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def floats(self, name: str) -> np.ndarray:
        return self.weights(name).astype(helper.tensor_dtype_to_np_dtype(self.kind), copy=False)

    def look_up(self, table: np.ndarray, ids: Value) -> str:
        """Look up rows of a table, as float32. A float16 table stays so, at half the size."""
        return self.op("Cast", self.op("Gather", table, ids), to=TensorProto.FLOAT)

    def first(self, values: Value, axis: int) -> str:
        """Slice `values` along an axis, to as many entries as the texts have tokens."""
        return self.op("Slice", values, np.array([0]), self.length, np.array([axis]))

    def linear(self, x: str, name: str, bias: bool = False) -> str:
        y = self.op("MatMul", x, self.floats(f"{name}.weight").T)
        return self.op("Add", y, self.floats(f"{name}.bias")) if bias else y

    def layer_norm(self, x: str, name: str, epsilon: float) -> str:
        parts = (self.floats(f"{name}.{part}") for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, *parts, epsilon=epsilon)

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=MICROSOFT)

    def attention(self, query: str, key: str, value: str, scale: float, bias: str) -> str:
        def by_head(x: str, *order: int) -> str:
            split = self.op("Reshape", x, np.array([0, 0, self.heads, -1]))
            return self.op("Transpose", split, perm=order)

        logits = self.op("MatMul", by_head(query, 0, 2, 1, 3), by_head(key, 0, 2, 3, 1))
        shares = self.op("Softmax", self.op("Add", self.op("Mul", logits, np.float32(scale)), bias))
        mixed = self.op("MatMul", shares, by_head(value, 0, 2, 1, 3))
        return self.op(
            "Reshape", self.op("Transpose", mixed, perm=(0, 2, 1, 3)), np.array([0, 0, -1])
        )

    def self_attention(self, x: str, name: str, scale: float) -> str:
        """Add BERT's self-attention: the three projections of `x`, and attention over them."""
        query, key, value = (self.linear(x, f"{name}.{part}", bias=True) for part in PROJECTIONS)
        return self.attention(query, key, value, scale, self.blocked)

    def pooled(self, x: str, head: Head) -> str:
        """Pool the tokens' states into one vector for each text: the first state, or their sum.

        The sum serves as the mean, since each vector is then scaled to length one.
        """
        if head == "first":
            return self.op("Gather", x, np.int64(0), axis=1)
        inside = self.op("Mul", x, self.op("Unsqueeze", self.mask, np.array([2])))
        return self.op("ReduceSum", inside, np.array([1]), keepdims=0)

    def input(self, name: str, kind: int, width: int | str = "tokens") -> str:
        self._model.graph.input.append(helper.make_tensor_value_info(name, kind, ["batch", width]))
        return name

    def model(self, output: str) -> ModelProto:
        self._model.graph.output.append(
            helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        )
        return self._model


def bert(config: Mapping[str, Any], weights: Weights, head: Head) -> ModelProto:
    g = Graph(weights, config["num_attention_heads"])
    root = f"{config['model_type']}." if head == "spans" else ""
    words = g.look_up(weights(f"{root}embeddings.word_embeddings.weight"), "input_ids")
    x = bert_layers(g, config, root, words)
    return g.model(g.linear(x, "qa_outputs", bias=True) if head == "spans" else g.pooled(x, head))


def bert_layers(g: Graph, config: Mapping[str, Any], root: str, words: str) -> str:
    """Add BERT's layers, from the tokens' embeddings to their last states. All are of token type 0.

    This serves RoBERTa too, whose position numbers start after its padding token's id.
    """
    scale = (config["hidden_size"] / config["num_attention_heads"]) ** -0.5

    def norm(x: str, name: str) -> str:
        return g.layer_norm(x, f"{name}.LayerNorm", config["layer_norm_eps"])

    def added(x: str, y: str, name: str) -> str:
        return norm(g.op("Add", g.linear(y, f"{name}.dense", bias=True), x), name)

    name = f"{root}embeddings"
    start = config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0
    positions = g.floats(f"{name}.position_embeddings.weight")[start:]
    positions = positions + g.floats(f"{name}.token_type_embeddings.weight")[0]
    x = norm(g.op("Add", words, g.first(positions, 0)), name)
    for layer in range(config["num_hidden_layers"]):
        name = f"{root}encoder.layer.{layer}"
        attended = g.self_attention(x, f"{name}.attention.self", scale)
        x = added(x, attended, f"{name}.attention.output")
        wide = g.gelu(g.linear(x, f"{name}.intermediate.dense", bias=True))
        x = added(x, wide, f"{name}.output")
    return x


def t5(config: Mapping[str, Any], weights: Weights, head: Head) -> ModelProto:
    """Build T5's encoder, followed by pooling and sentence-t5's linear layer."""
    g = Graph(weights, config["num_heads"])

    def norm(x: str, name: str) -> str:
        squares = g.op("ReduceMean", g.op("Pow", x, np.float32(2)), axes=[-1])
        size = g.op("Sqrt", g.op("Add", squares, np.float32(config["layer_norm_epsilon"])))
        return g.op("Mul", g.floats(f"{name}.weight"), g.op("Div", x, size))

    buckets = _distance_buckets(config["relative_attention_num_buckets"])
    buckets = g.op("Cast", g.first(g.first(buckets, 0), 1), to=TensorProto.INT64)
    table = g.floats("encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight")
    bias = g.op("Add", g.op("Gather", table.T, buckets, axis=1), g.blocked)
    x = g.look_up(weights("encoder.embed_tokens.weight"), "input_ids")
    for layer in range(config["num_layers"]):
        name = f"encoder.block.{layer}.layer"
        y = norm(x, f"{name}.0.layer_norm")
        query, key, value = (g.linear(y, f"{name}.0.SelfAttention.{part}") for part in "qkv")
        y = g.attention(query, key, value, 1, bias)
        x = g.op("Add", x, g.linear(y, f"{name}.0.SelfAttention.o"))
        y = g.op("Relu", g.linear(norm(x, f"{name}.1.layer_norm"), f"{name}.1.DenseReluDense.wi"))
        x = g.op("Add", x, g.linear(y, f"{name}.1.DenseReluDense.wo"))
    return g.model(g.linear(g.pooled(norm(x, "encoder.final_layer_norm"), head), "linear"))


def _distance_buckets(count: int) -> np.ndarray:
    """T5's relative position bucket for each two positions: (_MOST_TOKENS, _MOST_TOKENS).

    Short distances have a bucket each, and longer ones, up to 128, share buckets on a log scale.
    """
    offsets = np.arange(_MOST_TOKENS) - np.arange(_MOST_TOKENS)[:, None]
    distances, near = np.abs(offsets), count // 4
    far = near + np.log2(distances.clip(near) / near) / np.log2(128 / near) * near
    buckets = np.where(distances < near, distances, far.astype(int).clip(max=2 * near - 1))
    return (buckets + 2 * near * (offsets > 0)).astype(np.uint8)
