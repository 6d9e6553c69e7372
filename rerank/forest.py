"""Extra trees that tell a closed bank's prompts apart by a pair's profile.

With twenty pairs a prompt they beat the kernel, which also sees the words and so the topic.
"""

from dataclasses import dataclass

import numpy as np

from ..index.difference.classifier import frequent
from .profiles import OwnPairs, Profiler

PROFILE = Profiler(dict.fromkeys("difference overlap extent kinds checks small intents".split(), 1))
_TREES, _MOST_LEAVES = 200, 256
_MOST_PAIRS = 2_000  # past that many, the kernel is the better, and trees only cost time
_LEAF = -1  # scikit-learn's mark for no child


@dataclass(frozen=True, kw_only=True)
class Forest:
    """The arrays are by node, with all trees end to end."""

    prompts: np.ndarray  # the ids of the classes
    roots: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray  # left and right; a leaf has itself for both
    shares: np.ndarray  # of each class

    def __call__(self, measures: np.ndarray, intents: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """By pair, the log-probability of each prompt in `ids`. One of no class gets the mean."""
        if not len(self.prompts):
            return np.zeros(ids.shape)
        return np.array(list(map(self._walk, measures, intents, ids)))

    def _walk(self, measures: np.ndarray, intents: np.ndarray, ids: np.ndarray) -> np.ndarray:
        profile, nodes, before = PROFILE(measures, intents), self.roots, self.roots[:0]
        while not np.array_equal(nodes, before):
            goes_right = profile[self.features[nodes]] > self.thresholds[nodes]
            before, nodes = nodes, self.children[nodes, goes_right.astype(int)]
        logs = np.log(self.shares[nodes].mean(axis=0, dtype=np.float32) + 0.02)
        classed = ids[:, None] == self.prompts
        return np.where(classed.any(axis=1), classed @ logs, np.log(1 / len(logs) + 0.02))

    @classmethod
    def fit(cls, own: OwnPairs) -> "Forest":
        own = own.take(np.isin(own.prompts, frequent(own.prompts))).sample(_MOST_PAIRS)
        if len(set(own.prompts.tolist())) < 2:
            return cls(**dict.fromkeys(cls.__annotations__, np.zeros(0)))
        from sklearn.ensemble import ExtraTreesClassifier

        model = ExtraTreesClassifier(
            _TREES, max_features=0.25, max_leaf_nodes=_MOST_LEAVES, random_state=0
        ).fit(own.profiles(PROFILE), own.prompts)
        trees = [estimator.tree_ for estimator in model.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.vstack([np.c_[tree.children_left, tree.children_right] for tree in trees])
        itself = np.arange(len(children))[:, None]
        return cls(
            prompts=np.asarray(model.classes_),
            roots=roots,
            features=np.concatenate([tree.feature for tree in trees]).clip(0),
            thresholds=np.concatenate([tree.threshold for tree in trees]),
            children=np.where(children == _LEAF, itself, children + roots.repeat(sizes)[:, None]),
            shares=np.vstack([tree.value[:, 0] for tree in trees]).astype(np.float16),
        )
