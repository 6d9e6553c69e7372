"""The encoder as an ONNX graph. It computes what network.py does, and a test holds it to that."""

from pathlib import Path

import numpy as np
from onnx import ModelProto, TensorProto

from ..models.graphs import Graph, bert_layers
from ..models.published import MINI_LM, PUBLISHED
from .inputs import FIRST_REWRITE_ROLE, NUMBERS
from .weights import ECHO_SHARE, MARK_SCALE, NUMBERS_SHARE, read_weights


def build_graph(path: Path) -> ModelProto:
    """The inputs are the ids, the mask, the roles, the looks and the numbers.

    The one output has a row for each pair: the hidden vector, the query, the coordinates, the
    logits of the intents and of the statuses, and then each token's logit of being a prompt word.
    """
    base, weights = PUBLISHED[MINI_LM], read_weights(path)
    config = base.config()
    g = Graph(weights.__getitem__, config["num_attention_heads"])
    roles, looks = (g.input(name, TensorProto.INT64) for name in ("roles", "looks"))
    numbers = g.input("numbers", TensorProto.FLOAT, NUMBERS)

    def dense(x: str, name: str) -> str:
        """Gemm is not quantized. These layers cost next to nothing, so they stay exact."""
        bias = [weights[f"{name}.bias"]] if f"{name}.bias" in weights else []
        return g("Gemm", x, weights[f"{name}.weight"], *bias, transB=1)

    def by_token(states: str, name: str) -> str:
        weighted = g("Mul", states, weights[f"{name}.weight"])
        return g(
            "Add", g("ReduceSum", weighted, np.array([2]), keepdims=0), weights[f"{name}.bias"]
        )

    def mean(states: str, shares: str) -> str:
        total = g("Max", g("ReduceSum", shares, np.array([1])), np.float32(1e-9))
        shares = g("Unsqueeze", g("Div", shares, total), np.array([1]))
        return g("Flatten", g("MatMul", shares, states))

    whole = g("Mul", dense(numbers, "numbers"), np.float32(NUMBERS_SHARE))
    marks = g(
        "Sum",
        g("Gather", weights["roles.weight"], roles),
        g("Gather", weights["looks.weight"], looks),
        g("Unsqueeze", whole, np.array([1])),
    )
    words = g.look_up(base.weight("embeddings.word_embeddings.weight"), "input_ids")
    embedded = g("Add", words, g("Mul", marks, np.float32(MARK_SCALE)))
    states = g.layer_norm(bert_layers(g, config, "body.", embedded), "norm", 1e-5)

    is_rewrite = g("GreaterOrEqual", roles, np.int64(FIRST_REWRITE_ROLE))
    in_rewrite = g("Cast", is_rewrite, to=TensorProto.FLOAT)
    attention = g("Softmax", g("Add", by_token(states, "attend"), g("Flatten", g.blocked)))
    pooled = [mean(states, s) for s in (g("Sub", g.mask, in_rewrite), in_rewrite, attention)]
    side = g.gelu(dense(numbers, "side.0"))
    hidden = g.gelu(dense(g("Concat", *pooled, side, axis=1), "mix.0"))
    echo = dense(pooled[2], "echo")
    position = g("Sub", g("ReduceSum", "attention_mask", np.array([1])), np.int64(2))
    last = g("GatherND", states, position, batch_dims=1)  # the rewrite's last token
    outputs = [
        hidden,
        g("Add", dense(hidden, "query"), echo),
        g("Add", dense(hidden, "vector"), g("Mul", echo, np.float32(ECHO_SHARE))),
        dense(hidden, "intents"),
        g("Add", dense(hidden, "status"), dense(last, "ending")),
        by_token(states, "words"),
    ]
    return g.model(g("Concat", *outputs, axis=1))
