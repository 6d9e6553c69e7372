"""The encoder as an ONNX graph. A test checks that it computes what network.py does."""

from pathlib import Path

import numpy as np
from onnx import ModelProto, TensorProto

from ..models.download import Precision
from ..models.graphs import MICROSOFT, PROJECTIONS, Graph, bert_layers
from ..models.published import MINI_LM, PUBLISHED
from ..models.quantize import quantize
from .inputs import FIRST_REWRITE_ROLE, NUMBERS
from .weights import ECHO_SHARE, MARK_SCALE, NUMBERS_SHARE, read_weights

_NEVER = np.float32(1e4)  # subtracted from an ignored token's logit; it fits a half float


class _FusedGraph(Graph):
    """A graph whose attention and its projections are one operator, which CUDA runs fused."""

    padding_bias = ""  # names a (pairs, 1, tokens, tokens) node; empty if no row is padded

    def self_attention(self, x: str, name: str, scale: float) -> str:
        weights, biases = (
            np.concatenate([self.floats(f"{name}.{part}.{kind}") for part in PROJECTIONS])
            for kind in ("weight", "bias")
        )
        inputs = x, weights.T, biases, "", "", self.padding_bias
        return self.op("Attention", *inputs, domain=MICROSOFT, num_heads=self.heads, scale=scale)


def build_graph(path: Path, precision: Precision) -> ModelProto:
    """Build the encoder's graph from the weights file at `path`.

    Its inputs are those of `Inputs.arrays`. In int8 they must be of one pair, with no padding.
    The one output has a row for each pair: the hidden vector, the query, the coordinates, the
    intents' logits, the statuses' probabilities, and each token's logit of being a prompt word.
    Only the transformer's layers run in the given precision. The rest costs next to nothing.
    """
    base, weights = PUBLISHED[MINI_LM], read_weights(path)
    config = base.config()
    g = _FusedGraph(weights.__getitem__, config["num_attention_heads"], precision == "float16")
    roles, looks = (g.input(name, TensorProto.INT64) for name in ("roles", "looks"))
    numbers = g.input("numbers", TensorProto.FLOAT, NUMBERS)

    def dense(x: str, name: str) -> str:
        bias = [weights[f"{name}.bias"]] if f"{name}.bias" in weights else []
        return g.op("Gemm", x, weights[f"{name}.weight"], *bias, transB=1)

    def by_token(states: str, name: str) -> str:
        logits = g.op("Flatten", g.op("MatMul", states, weights[f"{name}.weight"].T))
        return g.op("Add", logits, weights[f"{name}.bias"])

    def only(marks: str) -> str:
        """Attention logits that weigh the tokens marked 1 equally, and ignore the others."""
        return g.op("Mul", g.op("Sub", marks, np.float32(1)), _NEVER)

    def mean(states: str, logits: str) -> str:
        shares = g.op("Unsqueeze", g.op("Softmax", logits), np.array([1]))
        return g.op("Flatten", g.op("MatMul", shares, states))

    whole = g.op("Mul", dense(numbers, "numbers"), np.float32(NUMBERS_SHARE))
    marks = g.op(
        "Add",
        g.op("Gather", weights["roles.weight"], roles),
        g.op("Gather", weights["looks.weight"], looks),
    )
    marks = g.op("Add", marks, g.op("Unsqueeze", whole, np.array([1])))
    words = g.look_up(base.weight("embeddings.word_embeddings.weight"), "input_ids")
    embedded = g.op("Add", words, g.op("Mul", marks, np.float32(MARK_SCALE)))
    if precision != "int8":
        by_key = g.op("Unsqueeze", only(g.mask), np.array([1, 2]))
        by_query = g.op("Unsqueeze", g.op("Mul", g.mask, np.float32(0)), np.array([1, 3]))
        g.padding_bias = g.op("Cast", g.op("Add", by_key, by_query), to=g.kind)
    states = bert_layers(g, config, "body.", g.op("Cast", embedded, to=g.kind))
    states = g.op("Cast", g.layer_norm(states, "norm", 1e-5), to=TensorProto.FLOAT)

    is_rewrite = g.op("GreaterOrEqual", roles, np.int64(FIRST_REWRITE_ROLE))
    remaining = g.op("CumSum", g.mask, np.int64(1), reverse=1)
    is_last = g.op("Equal", remaining, np.float32(2))  # only [SEP] follows the rewrite's last token
    in_rewrite, at_last = (
        g.op("Cast", marks, to=TensorProto.FLOAT) for marks in (is_rewrite, is_last)
    )
    pooled = [
        mean(states, only(g.op("Sub", g.mask, in_rewrite))),
        mean(states, only(in_rewrite)),
        mean(states, g.op("Add", by_token(states, "attend"), only(g.mask))),
    ]
    side = g.gelu(dense(numbers, "side.0"))
    hidden = g.gelu(dense(g.op("Concat", *pooled, side, axis=1), "mix.0"))
    echo = dense(pooled[2], "echo")
    outputs = [
        hidden,
        g.op("Add", dense(hidden, "query"), echo),
        g.op("Add", dense(hidden, "vector"), g.op("Mul", echo, np.float32(ECHO_SHARE))),
        dense(hidden, "intents"),
        g.op(
            "Softmax",
            g.op("Add", dense(hidden, "status"), dense(mean(states, only(at_last)), "ending")),
        ),
        by_token(states, "words"),
    ]
    model = g.model(g.op("Concat", *outputs, axis=1))
    return quantize(model, by_token=False) if precision == "int8" else model
