"""A bank's own head on the encoder: ridge regression, fitted in closed form and with no torch.

It corrects the estimate of the prompt's vector, and tells a closed bank's frequent prompts apart.
"""

from dataclasses import dataclass

import numpy as np

from ..encoder.embedded import EmbeddedPairs
from ..encoder.weights import AXES, prompt_space
from ..vectors.arithmetic import PADDING, by_row, log_softmax

MOST_CLASSES = 64
FEWEST_PAIRS = 4  # a prompt needs this many pairs to be a class
_MOST_STEMS = 2_048
# The norm of the added words' features, relative to each other block's, and the ridge penalty. Both
# were tuned with `bench quality` on styles_dev and templates_dev.
_STEM_WEIGHT, _PENALTY = 1.0, 5.0
_OPEN_PENALTY = 50.0  # an open bank's next pair is less like its known ones; tuned on gemma_dev
_GAIN = 20  # from ridge outputs to about the scale of logits


@dataclass(frozen=True)
class Estimates:
    """The head's predictions for a batch of pairs, made before any prompt is fetched."""

    vectors: np.ndarray  # (pairs, AXES + 1): the estimate of each prompt's compact vector
    class_prompts: np.ndarray  # the ids of the bank's frequent prompts
    classes: np.ndarray  # (pairs, classes + 1): their log-probabilities, then any other prompt's


@dataclass(frozen=True, kw_only=True)
class Head:
    stems: np.ndarray  # the added words that it reads, sorted
    centre: np.ndarray  # the mean of the features
    weights: np.ndarray  # (features, AXES + classes + 1)
    offsets: np.ndarray
    class_prompts: np.ndarray

    @classmethod
    def none(cls) -> "Head":
        """The head of a bank that has no pairs. It leaves the encoder's estimate as it is."""
        nothing, offsets = np.zeros(0, np.int64), np.zeros(AXES + 1, np.float32)
        return cls(
            stems=nothing, centre=nothing, weights=nothing, offsets=offsets, class_prompts=nothing
        )

    def predict(self, embedded: EmbeddedPairs, differences: np.ndarray) -> Estimates:
        """Estimate each pair's prompt vector, and its probability of each frequent prompt.

        `differences`, (pairs, width), come from the bank's `--encoder`. Without one the width is 0.
        """
        outputs = self.offsets[None].repeat(len(embedded), axis=0)
        if len(self.weights):
            features = np.hstack(_blocks(embedded, differences, self.stems))
            outputs += by_row(features - self.centre, self.weights)
        vectors = prompt_space().from_coordinates(
            embedded.embeddings.coordinates + outputs[:, :AXES]
        )
        return Estimates(vectors, self.class_prompts, log_softmax(outputs[:, AXES:]))

    @classmethod
    def fit(
        cls,
        embedded: EmbeddedPairs,
        differences: np.ndarray,
        coordinates: np.ndarray,
        prompt_ids: np.ndarray,
    ) -> "Head":
        """Fit a head to a bank's pairs.

        `differences` is as in `predict`. `coordinates`, (pairs, AXES), and `prompt_ids`, (pairs,),
        are those of each pair's true prompt. An open bank passes empty ids, and gets no classes.
        """
        stems, counts = np.unique(
            embedded.added_stems[embedded.added_stems != PADDING], return_counts=True
        )
        common = np.argsort(-counts, kind="stable")[: min(_MOST_STEMS, (counts > 1).sum())]
        stems = np.sort(stems[common])
        *dense, words = _blocks(embedded, differences, stems)
        scales = [np.full(b.shape[1], (b.var(axis=0).sum() + 0.01) ** -0.5) for b in dense]
        scales = np.concatenate([*scales, np.full(len(stems), _STEM_WEIGHT)], dtype=np.float32)
        features = np.hstack([*dense, words])
        centre = features.mean(axis=0)
        features = (features - centre) * scales
        penalty = _PENALTY if len(prompt_ids) else _OPEN_PENALTY
        ridge, misses = _Ridge(features, penalty), coordinates - embedded.embeddings.coordinates
        classes, to_logits, class_offsets = _fit_classes(ridge, prompt_ids)
        # A few pairs should not move the estimate of every other, so their mean miss is shrunk too.
        mean_miss = misses.sum(axis=0) / (len(misses) + penalty)
        return cls(
            stems=stems,
            centre=centre,
            weights=np.hstack([ridge.solve(misses), to_logits], dtype=np.float32) * scales[:, None],
            offsets=np.concatenate([mean_miss, class_offsets], dtype=np.float32),
            class_prompts=classes,
        )


def _blocks(
    embedded: EmbeddedPairs, differences: np.ndarray, stems: np.ndarray
) -> list[np.ndarray]:
    """The head's features, as blocks of shape (pairs, width). The added words come last."""
    e, added = embedded.embeddings, embedded.added_stems
    words, places = np.zeros((len(e), len(stems)), np.float32), stems.searchsorted(added)
    rows, slots = (np.append(stems, PADDING - 1)[places] == added).nonzero()
    words[rows, places[rows, slots]] = (added != PADDING).sum(axis=1)[rows] ** -0.5
    return [e.hidden, e.queries, e.numbers, differences, words]


class _Ridge:
    def __init__(self, features: np.ndarray, penalty: float) -> None:
        """`features` has the shape (pairs, features), and each column has a mean of zero."""
        from scipy.linalg import cholesky

        ridge = np.diag(np.full(features.shape[1], penalty, np.float32))
        self.features, self._factor = features, cholesky(features.T @ features + ridge)

    def solve(self, targets: np.ndarray) -> np.ndarray:
        """The weights, (features, outputs), that predict `targets`, (pairs, outputs)."""
        from scipy.linalg import cho_solve

        return cho_solve((self._factor, False), self.features.T @ targets)

    def left_out(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each row's prediction by a fit to all the other rows, shaped like `targets`."""
        from scipy.linalg import solve_triangular

        whitened = solve_triangular(self._factor, self.features.T, trans="T").T
        leverages = np.vecdot(whitened, whitened) + 1 / len(targets)
        return targets - (targets - self.features @ weights) / (1 - leverages)[:, None]


def _fit_classes(ridge: _Ridge, prompt_ids: np.ndarray) -> tuple[np.ndarray, ...]:
    """Fit a classifier of the frequent prompts, with one more class for any other prompt.

    Returns the prompts' ids, (classes,), and the weights, (features, classes + 1), and offsets,
    (classes + 1,), of the logits. Ridge regression on yes-or-no targets lets some classes mask
    others. A logistic regression on its leave-one-out outputs corrects that, and folds into the
    same weights.
    """
    counts = np.bincount(prompt_ids, minlength=1)
    commonest = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
    classes = commonest[counts[commonest] >= FEWEST_PAIRS]
    member = prompt_ids[:, None] == classes
    member = np.column_stack([member, ~member.any(axis=1)])
    present = np.flatnonzero(member.any(axis=0))
    if len(present) < 2:
        return classes[:0], np.zeros((ridge.features.shape[1], 1)), np.zeros(1)
    from sklearn.linear_model import LogisticRegression

    targets = (member - member.mean(axis=0)).astype(np.float32) * _GAIN
    to_targets = ridge.solve(targets)
    left_out = ridge.left_out(targets, to_targets)
    logistic = LogisticRegression(C=0.02, max_iter=500).fit(left_out, member.argmax(axis=1))
    weights, offsets = np.asarray(logistic.coef_), np.asarray(logistic.intercept_)
    if len(present) == 2:  # scikit-learn gives two classes one row
        weights, offsets = np.vstack([0 * weights, weights]), np.append(0, offsets)
    slopes, all_offsets = np.zeros((member.shape[1],) * 2), np.full(member.shape[1], -20.0)
    slopes[:, present], all_offsets[present] = weights.T, offsets
    return classes, to_targets @ slopes, all_offsets
