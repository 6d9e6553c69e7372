"""Whether a pair changed as a closed bank's pairs do, or was made by some other prompt."""

from dataclasses import dataclass

import numpy as np

from ..index.encoder.changes import Changes
from ..index.vectors.arithmetic import by_row
from .degree import measure_change
from .profiles import profile_scales, profiles

DEFAULT_FALSE_ALARMS = 0.05
_MOST_PAIRS = 2_000  # that a new pair is compared with
_NEAREST = 3
_CAUTION = 0.75  # standard errors; three banks in four then keep under their rate


@dataclass(frozen=True)
class Typicality:
    scales: np.ndarray  # of a profile's numbers, by how much they vary within one prompt
    profiles: np.ndarray  # of the bank's pairs, scaled
    squares: np.ndarray  # of their lengths
    radii: np.ndarray  # for each: how far apart the pairs of its prompt lie
    own: np.ndarray  # their distances to the others, sorted

    def p_values(self, changes: Changes) -> np.ndarray:
        """For each pair, the share of the bank's own that lie as far out: a conformal p-value.

        A few pairs give that share only roughly, so it is raised by some of its standard error.
        """
        if not len(self.own):
            return np.ones(len(changes))
        new = _profiles(changes) * self.scales
        squares = self.squares - 2 * by_row(new, self.profiles.T) + np.vecdot(new, new)[:, None]
        distances = np.sqrt(np.maximum(squares, 0))
        further = len(self.own) - self.own.searchsorted(_mean_of_nearest(distances / self.radii))
        shares = (further + 1) / (len(self.own) + 1)
        return shares + _CAUTION * np.sqrt(shares * (1 - shares) / len(self.own))

    @classmethod
    def none(cls) -> "Typicality":
        """Of a bank that flags no pair."""
        return cls(*[np.zeros(0)] * 5)

    @classmethod
    def fit(cls, changes: Changes, ids: np.ndarray) -> "Typicality":
        """From a closed bank's pairs, and the id of each one's prompt."""
        some = np.random.default_rng(0).permutation(len(ids))[:_MOST_PAIRS]
        points, prompts = _profiles(changes.take(some)), ids[some]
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
        radii += 0.05  # a prompt whose pairs are all alike must not refuse the least difference
        own = np.sort(_mean_of_nearest(distances / radii))
        return cls(scales, points, np.vecdot(points, points), radii, own)


def _profiles(changes: Changes) -> np.ndarray:
    return profiles(np.array(list(map(measure_change, changes.pairs))), changes.embeddings.queries)


def _mean_of_nearest(distances: np.ndarray) -> np.ndarray:
    return np.partition(distances, _NEAREST - 1)[..., :_NEAREST].mean(axis=-1)
