"""Whether a pair changed as a closed bank's pairs do, or was made by some other prompt."""

from dataclasses import dataclass

import numpy as np

from ..index.encoder.pair_encoder import Embeddings
from ..index.vectors.arithmetic import by_row
from .profiles import Profiler

DEFAULT_FALSE_ALARMS = 0.05
_MOST_PAIRS = 2_000  # that a new pair is compared with
_NEAREST = 3
_CAUTION = 0.75  # standard errors; three banks in four then keep under their rate


@dataclass(frozen=True)
class Typicality:
    profiler: Profiler
    profiles: np.ndarray  # of the bank's pairs
    squares: np.ndarray  # of their lengths
    radii: np.ndarray  # for each: how far apart the pairs of its prompt lie
    own: np.ndarray  # their distances to the others, sorted

    def p_values(self, embeddings: Embeddings) -> np.ndarray:
        """For each pair, the share of the bank's own that lie as far out: a conformal p-value.

        A few pairs give that share only roughly, so it is raised by some of its standard error.
        """
        if not len(self.own):
            return np.ones(len(embeddings))
        new = self.profiler.profiles(embeddings)
        squares = self.squares - 2 * by_row(new, self.profiles.T) + np.vecdot(new, new)[:, None]
        distances = np.sqrt(np.maximum(squares, 0))
        further = len(self.own) - self.own.searchsorted(_mean_of_nearest(distances / self.radii))
        shares = (further + 1) / (len(self.own) + 1)
        return shares + _CAUTION * np.sqrt(shares * (1 - shares) / len(self.own))

    @classmethod
    def none(cls, profiler: Profiler) -> "Typicality":
        """Of a bank that flags no pair."""
        return cls(profiler, *[np.zeros(0)] * 4)

    @classmethod
    def fit(cls, profiler: Profiler, embeddings: Embeddings, ids: np.ndarray) -> "Typicality":
        """From a closed bank's pairs, and the id of each one's prompt."""
        some = np.random.default_rng(0).permutation(len(ids))[:_MOST_PAIRS]
        profiles, prompts = profiler.profiles(embeddings.take(some)), ids[some]
        if len(profiles) <= _NEAREST:
            return cls.none(profiler)
        from scipy.spatial.distance import cdist

        distances = cdist(profiles, profiles)
        np.fill_diagonal(distances, np.inf)
        radii = np.full(len(profiles), np.median(_mean_of_nearest(distances)))
        for prompt in np.unique(prompts):
            if (members := prompts == prompt).sum() > _NEAREST:
                radii[members] = _mean_of_nearest(distances[np.ix_(members, members)]).mean()
        radii += 0.05  # a prompt whose pairs are all alike must not refuse the least difference
        squares = np.vecdot(profiles, profiles)
        return cls(profiler, profiles, squares, radii, np.sort(_mean_of_nearest(distances / radii)))


def _mean_of_nearest(distances: np.ndarray) -> np.ndarray:
    return np.partition(distances, _NEAREST - 1)[..., :_NEAREST].mean(axis=-1)
