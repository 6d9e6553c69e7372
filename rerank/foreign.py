"""Whether a pair changed as a closed bank's pairs do, or was made by some other prompt."""

from dataclasses import dataclass

import numpy as np

from ..index.encoder.embedded import EmbeddedPairs
from ..index.vectors.arithmetic import by_row
from .degree import measure_change
from .profiles import profile_scales, profiles

DEFAULT_FALSE_ALARMS = 0.05
_MOST_PAIRS = 2_000  # the most of the bank's pairs that a new pair is compared with
_NEAREST = 3
# A p-value is raised by this many standard errors, so that three banks in four stay under their
# false-alarm rate.
_CAUTION = 0.75


@dataclass(frozen=True)
class Typicality:
    """A nearest-neighbour outlier test on the profiles of a closed bank's pairs."""

    scales: np.ndarray  # a factor for each column of a profile, from its spread within one prompt
    profiles: np.ndarray  # (pairs, width): the scaled profiles of the bank's pairs
    squares: np.ndarray  # the profiles' squared lengths
    radii: np.ndarray  # for each pair, how far apart the pairs of its prompt lie
    own: np.ndarray  # each pair's mean distance to its nearest others, in radii; sorted

    def p_values(self, embedded: EmbeddedPairs) -> np.ndarray:
        """Each pair's conformal p-value: the share of the bank's pairs that lie as far out.

        A small bank gives that share only roughly, so it is raised by part of its standard error.
        """
        if not len(self.own):
            return np.ones(len(embedded))
        new = _profiles(embedded) * self.scales
        squares = self.squares - 2 * by_row(new, self.profiles.T) + np.vecdot(new, new)[:, None]
        distances = np.sqrt(np.maximum(squares, 0))
        further = len(self.own) - self.own.searchsorted(_mean_of_nearest(distances / self.radii))
        shares = (further + 1) / (len(self.own) + 1)
        return shares + _CAUTION * np.sqrt(shares * (1 - shares) / len(self.own))

    @classmethod
    def none(cls) -> "Typicality":
        """An empty test, which flags no pair."""
        return cls(*[np.zeros(0)] * 5)

    @classmethod
    def fit(cls, embedded: EmbeddedPairs, ids: np.ndarray) -> "Typicality":
        """Fit to a closed bank's pairs. `ids`, of shape (pairs,), are their prompts' ids."""
        some = np.random.default_rng(0).permutation(len(ids))[:_MOST_PAIRS]
        points, prompts = _profiles(embedded.take(some)), ids[some]
        if len(points) <= _NEAREST:
            return cls.none()
        from scipy.spatial.distance import cdist

        groups = [
            members
            for prompt in np.unique(prompts)
            if (members := prompts == prompt).sum() > _NEAREST
        ]
        offsets = [points[members] - points[members].mean(axis=0) for members in groups]
        scales = profile_scales(np.vstack(offsets or [points - points.mean(axis=0)]))
        points *= scales
        distances = cdist(points, points)
        np.fill_diagonal(distances, np.inf)
        radii = np.full(len(points), np.median(_mean_of_nearest(distances)))
        for members in groups:
            radii[members] = _mean_of_nearest(distances[np.ix_(members, members)]).mean()
        # Without this margin, a prompt whose pairs are all alike would reject the least difference.
        radii += 0.05
        own = np.sort(_mean_of_nearest(distances / radii))
        return cls(scales, points, np.vecdot(points, points), radii, own)


def _profiles(embedded: EmbeddedPairs) -> np.ndarray:
    return profiles(
        np.array(list(map(measure_change, embedded.pairs))), embedded.embeddings.queries
    )


def _mean_of_nearest(distances: np.ndarray) -> np.ndarray:
    return np.partition(distances, _NEAREST - 1)[..., :_NEAREST].mean(axis=-1)
