"""Embed pairs with the encoder, through ONNX Runtime."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..batches import batches
from ..devices import Device, gpu_for
from ..files import file_digest
from ..intents.table import NO_INTENT
from ..models.download import Model, Precision, model_folder, prepare
from ..models.encoders import LazyModel
from ..models.published import MINI_LM
from ..models.runtime import Start
from ..pair import Pair
from ..vectors.arithmetic import sigmoid, top, unit
from .inputs import FIRST_REWRITE_ROLE, MOST_TOKENS, NUMBERS, Inputs, pair_inputs
from .tokens import Splitter
from .weights import AXES, HIDDEN, SHIPPED, STATUSES, shipped_digest

if TYPE_CHECKING:
    from onnx import ModelProto

NAME = "unprompt-pair-encoder"
PROMPT_WORDS = 10  # how many of a rewrite's words are kept: those likeliest to be the prompt's

_GRAPH_VERSION = 2  # raise it when graph.py would build another graph from the same weights
_BATCH = 128  # pairs that are tokenized at once
# A GPU pads each pair to a multiple of this. Fused attention needs a multiple of 8, and each
# length has a CUDA graph.
_STEP = 32

# Where each part of a row of `Embeddings.values` starts. The graph's output has the first five, and
# then a logit for each token.
_PARTS = np.cumsum([0, HIDDEN, AXES, AXES, NO_INTENT, len(STATUSES), NUMBERS, 3 * PROMPT_WORDS])
_PARTS = _PARTS.tolist()
_BY_TOKEN = _PARTS[5]
WIDTH = _PARTS[-1]


def _part(number: int) -> slice:
    return slice(_PARTS[number], _PARTS[number + 1])


@dataclass(frozen=True)
class Embeddings:
    """The encoder's outputs for a batch of pairs, in one array that is easy to cache and pool."""

    values: np.ndarray  # (pairs, WIDTH)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray | list[int]) -> "Embeddings":
        return Embeddings(self.values[rows])

    @property
    def hidden(self) -> np.ndarray:
        """The input of the encoder's heads and of a bank's own head: (pairs, HIDDEN)."""
        return self.values[:, _part(0)]

    @property
    def queries(self) -> np.ndarray:
        """The difference embeddings, (pairs, AXES): unit vectors near their prompts' keys."""
        return self.values[:, _part(1)]

    @property
    def coordinates(self) -> np.ndarray:
        """The estimate of each prompt's vector, along the axes of `PromptSpace`: (pairs, AXES)."""
        return self.values[:, _part(2)]

    @property
    def intent_logits(self) -> np.ndarray:
        return self.values[:, _part(3)]

    def status(self, name: str) -> np.ndarray:
        """Each pair's probability of the status `name`, one of STATUSES: (pairs,)."""
        return self.values[:, _PARTS[4] + STATUSES.index(name)]

    @property
    def numbers(self) -> np.ndarray:
        """The plain measures of the change that the encoder was given: (pairs, NUMBERS)."""
        return self.values[:, _part(5)]

    @property
    def kept(self) -> np.ndarray:
        """The share of each original's tokens that its rewrite has too: (pairs,)."""
        return 1 - self.numbers[:, 0]

    @property
    def prompt_words(self) -> np.ndarray:
        """Each rewrite's words that likeliest come from the prompt, in that order.

        The shape is (pairs, PROMPT_WORDS, 3): a word's start, its end, and the probability that the
        prompt held it. A rewrite with fewer words is padded with zeros.
        """
        return self.values[:, _part(6)].reshape(-1, PROMPT_WORDS, 3)


class PairEncoder(LazyModel):
    def __init__(self, device: Device = "auto", exact: bool = False, path: Path = SHIPPED) -> None:
        def build(precision: Precision) -> "ModelProto":
            from .graph import build_graph

            return build_graph(path, precision)

        gpu_for(device)
        revision = f"{shipped_digest() if path == SHIPPED else file_digest(path)}-{_GRAPH_VERSION}"
        folder, lengths = model_folder(f"{NAME}-{revision}"), range(_STEP, MOST_TOKENS + 1, _STEP)
        model = Model(NAME, folder, revision, MOST_TOKENS, build, "float16", tuple(lengths))
        super().__init__(model, prepare(MINI_LM).folder, device, exact)

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter(self.tokenizer)

    def embed(self, pairs: Sequence[Pair]) -> Embeddings:
        """Embed the pairs. On a CPU, a pair's embedding does not depend on its batch."""
        parts = [part.values for part in self.embed_each(batches(pairs, _BATCH))]
        return Embeddings(np.concatenate([np.zeros((0, WIDTH), np.float32), *parts]))

    def embed_each(self, stream: Iterable[Sequence[Pair]]) -> Iterator[Embeddings]:
        """Embed batch after batch. The model runs one batch ahead of the caller, so it works
        while the next batch is tokenized and while the caller uses the last."""
        with self.runtime.queue() as start:
            waiting = None
            for pairs in stream:
                started = self._start(pairs, start)
                if waiting:
                    yield _collect(*waiting)
                waiting = started
            if waiting:
                yield _collect(*waiting)

    def _start(
        self, pairs: Sequence[Pair], start: Start
    ) -> tuple[Inputs, list[list[int]], Iterator[np.ndarray]]:
        """Start the model on a batch. Return its inputs, each run's rows, and the runs' outputs."""
        inputs = pair_inputs(self.splitter, [(pair.original, pair.rewritten) for pair in pairs])
        lengths = inputs.lengths.tolist()
        if self.runtime.on_gpu:
            lengths = [length + -length % _STEP for length in lengths]
            runs = list(self.runtime.batches(lengths))
        else:  # a CPU gains nothing from a batch, and its int8 graph takes one pair
            runs = [[row] for row in range(len(pairs))]
        return inputs, runs, start([inputs.arrays(rows, lengths[rows[-1]]) for rows in runs])


def _collect(inputs: Inputs, runs: list[list[int]], outputs: Iterator[np.ndarray]) -> Embeddings:
    count = len(inputs.lengths)
    whole = np.zeros((count, _BY_TOKEN + MOST_TOKENS), np.float32)
    for rows, output in zip(runs, outputs, strict=True):
        whole[rows, : output.shape[1]] = output
    whole[:, _part(1)] = unit(whole[:, _part(1)])
    # A word takes the logit of its first token.
    starts_word = inputs.tokens[2] >= FIRST_REWRITE_ROLE
    starts_word[:, 1:] &= inputs.spans[:, 1:, 1] != inputs.spans[:, :-1, 1]
    logits = np.where(starts_word, whole[:, _BY_TOKEN:], -np.inf)
    best = np.arange(count)[:, None], top(logits, PROMPT_WORDS)
    words = np.concatenate([inputs.spans[best], sigmoid(logits[best])[..., None]], axis=2)
    words = (words * starts_word[best][..., None]).reshape(count, 3 * PROMPT_WORDS)
    parts = whole[:, :_BY_TOKEN], inputs.numbers, words
    return Embeddings(np.concatenate(parts, axis=1, dtype=np.float32))
