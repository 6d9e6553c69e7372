"""The encoder's weights file, and the space of prompts that it defines."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from ..files import file_digest, replacing
from ..intents.table import INTENTS
from ..vectors.arithmetic import by_row, unit

SHIPPED = Path(__file__).with_name("weights.safetensors")
STATUSES = ("rewrite", "refusal", "error", "unrelated", "cut off")  # in the order of the outputs
HIDDEN, AXES = 512, 256  # the widths of the hidden vector, and of a query or a prompt's coordinates
SHARPNESS = 16  # a prompt's logit is this times query · key, plus the log of its frequency
# Fixed factors inside the network, with which the weights were trained. They scale the roles and
# looks against the words, the numbers against those, and the echo layer's part in the coordinates.
MARK_SCALE, NUMBERS_SHARE, ECHO_SHARE = 0.55623345, 0.3, 0.3

Weights = dict[str, np.ndarray]

_UNTRAINED = -9.0  # the logit of an intent that is newer than the weights
_SCALE = ":scale"


@dataclass(frozen=True)
class PromptSpace:
    """The main axes of prompts' scorer vectors, and the layer that makes a prompt's key.

    A *compact* vector is a scorer vector's part along these axes and along the mean. It has
    AXES + 1 numbers in place of 768, and nearly the same dot products.
    """

    mean: np.ndarray  # (768,)
    axes: np.ndarray  # (768, AXES)
    spread: np.ndarray  # (1,): the unit of the coordinates
    key_weight: np.ndarray
    key_bias: np.ndarray

    @cached_property
    def _basis(self) -> np.ndarray:
        return np.column_stack([self.axes, unit(self.mean - self.axes @ (self.mean @ self.axes))])

    @cached_property
    def centre(self) -> np.ndarray:
        """The mean, as a compact vector of shape (AXES + 1,)."""
        return self.mean @ self._basis

    def compact(self, vectors: np.ndarray) -> np.ndarray:
        """Shorten scorer vectors, (prompts, 768), to compact ones, (prompts, AXES + 1)."""
        return by_row(vectors.astype(np.float32, copy=False), self._basis)

    def expand(self, compact: np.ndarray) -> np.ndarray:
        """Turn compact vectors, (prompts, AXES + 1), back into scorer vectors, (prompts, 768)."""
        return by_row(compact, self._basis.T)

    def coordinates(self, compact: np.ndarray) -> np.ndarray:
        """Each compact vector's offsets from the mean, in units of the spread: (prompts, AXES).

        These are what the encoder estimates.
        """
        return (compact - self.centre)[:, :AXES] / self.spread

    def from_coordinates(self, coordinates: np.ndarray) -> np.ndarray:
        """Turn coordinates, (prompts, AXES), into compact vectors, (prompts, AXES + 1)."""
        compact = self.centre[None].repeat(len(coordinates), axis=0)
        compact[:, :AXES] += coordinates * self.spread
        return compact

    def keys(self, compact: np.ndarray) -> np.ndarray:
        """The prompts' keys, (prompts, AXES): the unit vectors that a query is compared with."""
        return unit(by_row(self.coordinates(compact), self.key_weight.T) + self.key_bias)


@cache
def prompt_space() -> PromptSpace:
    with safe_open(SHIPPED, "numpy") as file:
        names = ("mean", "axes", "spread", "key.weight", "key.bias")
        return PromptSpace(*(file.get_tensor(name).astype(np.float32) for name in names))


@cache
def shipped_digest() -> str:
    return file_digest(SHIPPED)


def read_weights(path: Path) -> Weights:
    """Read the weights as float32, with the intents' rows in the current order of INTENTS."""
    with safe_open(path, "numpy") as file:
        names, trained = file.keys(), file.metadata()["intents"].split("\n")
        stored = {name: file.get_tensor(name).astype(np.float32) for name in names}
    weights = {
        name: value * stored.get(name + _SCALE, 1)
        for name, value in stored.items()
        if not name.endswith(_SCALE)
    }
    rows = [trained.index(intent.name) if intent.name in trained else -1 for intent in INTENTS]
    weights["intents.weight"] = np.pad(weights["intents.weight"], ((0, 1), (0, 0)))[rows]
    weights["intents.bias"] = np.append(weights["intents.bias"], np.float32(_UNTRAINED))[rows]
    return weights


def write_weights(path: Path, weights: Mapping[str, np.ndarray]) -> None:
    """Write the weights. The transformer's matrices are stored in int8, with a scale per row."""
    stored = {}
    for name, value in weights.items():
        if name.startswith("body.encoder") and value.ndim == 2:
            scale = stored[name + _SCALE] = np.abs(value).max(axis=1, keepdims=True) / 127
            stored[name] = np.rint(value / scale).astype(np.int8)
        else:
            stored[name] = value.astype(np.float32 if name in ("mean", "spread") else np.float16)
    with replacing(path) as draft:
        draft.write_bytes(save(stored, {"intents": "\n".join(intent.name for intent in INTENTS)}))
