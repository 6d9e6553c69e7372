"""Embed pairs with the encoder, through ONNX Runtime."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..files import file_digest
from ..intents.table import NO_INTENT
from ..models.devices import Device, gpu_for
from ..models.download import Model, model_folder, prepare
from ..models.encoders import LazyModel
from ..models.published import MINI_LM
from ..text.pair import Pair
from ..vectors.arithmetic import log_softmax, sigmoid, top, unit
from .inputs import BUDGETS, NUMBERS, Inputs, padded, pair_inputs
from .weights import AXES, HIDDEN, SHIPPED, STATUSES, shipped_digest

if TYPE_CHECKING:
    from onnx import ModelProto

NAME = "unprompt-pair-encoder"
PROMPT_WORDS = 10  # of a rewrite that are kept: those likeliest to come from the prompt

# Where each part of the graph's output ends, and each part of a row of `Embeddings.values`.
_OUTPUTS = np.cumsum([HIDDEN, AXES, AXES, NO_INTENT, len(STATUSES)])
_PARTS = np.cumsum([0, *np.diff(_OUTPUTS, prepend=0), NUMBERS, 3 * PROMPT_WORDS]).tolist()
WIDTH = _PARTS[-1]


def _part(number: int) -> slice:
    return slice(_PARTS[number], _PARTS[number + 1])


@dataclass(frozen=True)
class Embeddings:
    """What the encoder makes of pairs. All is in one array, which is easy to cache and to pool."""

    values: np.ndarray  # (pairs, WIDTH)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray | list[int]) -> "Embeddings":
        return Embeddings(self.values[rows])

    @property
    def hidden(self) -> np.ndarray:
        """The vector that the heads read, and a bank's own head too."""
        return self.values[:, _part(0)]

    @cached_property
    def queries(self) -> np.ndarray:
        """The difference embeddings, of length one. They point at their prompts' keys."""
        return unit(self.values[:, _part(1)])

    @property
    def coordinates(self) -> np.ndarray:
        """The estimate of the prompt's vector, along the axes of `PromptSpace`."""
        return self.values[:, _part(2)]

    @property
    def intent_logits(self) -> np.ndarray:
        return self.values[:, _part(3)]

    def status(self, name: str) -> np.ndarray:
        """Each pair's probability of one of STATUSES."""
        return self.values[:, _part(4)][:, STATUSES.index(name)]

    @property
    def numbers(self) -> np.ndarray:
        """The encoder's input numbers: plain measures of the change."""
        return self.values[:, _part(5)]

    def prompt_words(self, row: int) -> list[tuple[int, int, float]]:
        """Words of a rewrite, likeliest first: their offsets, and the probability that the prompt
        held them."""
        found = self.values[row, _part(6)].reshape(-1, 3).tolist()
        return [(int(start), int(end), share) for start, end, share in found if end]


class PairEncoder(LazyModel):
    def __init__(self, device: Device = "auto", exact: bool = False, path: Path = SHIPPED) -> None:
        def build() -> "ModelProto":
            from .graph import build_graph

            return build_graph(path)

        gpu_for(device)
        revision = shipped_digest() if path == SHIPPED else file_digest(path)
        model = Model(NAME, model_folder(f"{NAME}-{revision}"), revision, sum(BUDGETS) + 3, build)
        super().__init__(model, prepare(MINI_LM).folder, device, exact)

    def embed(self, pairs: Sequence[Pair]) -> Embeddings:
        """On a CPU, a pair's embedding does not depend on the others in its batch."""
        given = [pair_inputs(self.tokenizer, pair.original, pair.rewritten) for pair in pairs]
        runtime, values = self.runtime, np.zeros((len(pairs), WIDTH), np.float32)
        # A CPU gains nothing from a batch, and float products round differently in each.
        batches = (
            runtime.batches([inputs.tokens.shape[1] for inputs in given])
            if runtime.on_gpu
            else ([row] for row in range(len(given)))
        )
        for rows in batches:
            tokens, mask, numbers = padded([given[row] for row in rows])
            ids, roles, looks = tokens.swapaxes(0, 1).copy()
            for row, output in zip(rows, runtime(ids, mask, roles, looks, numbers), strict=True):
                values[row] = _row(output, given[row])
        return Embeddings(values)


def _row(output: np.ndarray, inputs: Inputs) -> np.ndarray:
    hidden, query, coordinates, intents, status, by_token = np.split(output, _OUTPUTS)
    starts, ends = inputs.spans.T
    firsts = np.flatnonzero((ends > 0) & (np.diff(ends, prepend=0) != 0))  # each word's first token
    best, words = firsts[top(by_token[firsts], PROMPT_WORDS)], np.zeros((PROMPT_WORDS, 3))
    words[: len(best)] = np.c_[starts[best], ends[best], sigmoid(by_token[best])]
    parts = hidden, unit(query), coordinates, intents, np.exp(log_softmax(status))
    return np.concatenate([*parts, inputs.numbers, words.ravel()])
