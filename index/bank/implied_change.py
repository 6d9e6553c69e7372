"""The embedding's way back: a linear map from a prompt to the change that it would make."""

from dataclasses import dataclass

import numpy as np

from ..difference.change import SHAPE_WIDTH
from ..difference.pair_encoder import Embedding
from ..vectors.arithmetic import lengths, unit
from .prompt_index import PromptIndex

_PARTS = (slice(SHAPE_WIDTH), slice(SHAPE_WIDTH, None))  # a change's shape, and its meaning


@dataclass(frozen=True)
class ImpliedChange:
    coefficients: np.ndarray  # from PCA coordinates to an embedding's vector
    lengths: np.ndarray  # by prompt: of each part of the change that it implies

    @classmethod
    def fit(
        cls, coordinates: np.ndarray, vectors: np.ndarray, weights: np.ndarray, prompts: PromptIndex
    ) -> "ImpliedChange":
        from sklearn.linear_model import Ridge

        ridge = Ridge(alpha=1.0, fit_intercept=False).fit(coordinates, vectors, weights)
        coefficients = np.ascontiguousarray(ridge.coef_.T, np.float32)
        sizes = [lengths(prompts.coordinates @ coefficients[:, part]) + 0.01 for part in _PARTS]
        return cls(coefficients, np.hstack(sizes))

    def cosines(self, embedding: Embedding, prompts: PromptIndex, ids: np.ndarray) -> np.ndarray:
        """Each prompt's implied change against the real one: a row for shape, one for meaning."""
        pulled = np.array([self.coefficients[:, p] @ unit(embedding.vector[p]) for p in _PARTS])
        return (prompts.coordinates[ids] @ pulled.T / self.lengths[ids]).T
