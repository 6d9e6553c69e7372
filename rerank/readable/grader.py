"""Predict the grade that an answer would get if a given prompt were the true one.

The grader is learned from model-labelled grades (index/starter/grades.tsv), on the scale of
docs/benchmarks.md. The reranker uses it to weigh each candidate against the likely prompts.
"""

from dataclasses import dataclass

import numpy as np

from ..candidates import Candidates, shared_terms

WRONG, NEAR, USABLE = range(3)  # the grades
_LIKENESSES = 4


@dataclass(frozen=True)
class Grader:
    """A multinomial logistic regression, with logits for WRONG and USABLE relative to NEAR."""

    by_likeness: np.ndarray  # (2, _LIKENESSES)
    by_answer: np.ndarray  # (traits, 2), as is the next
    by_truth: np.ndarray
    offsets: np.ndarray

    def predict(self, answers: Candidates, truths: Candidates) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities of WRONG and of USABLE, each of shape (pairs, answers, truths)."""
        likeness = _likeness(answers, truths)
        odds = self.by_likeness @ likeness.reshape(len(likeness), _LIKENESSES, -1)
        odds = odds.reshape(len(likeness), 2, *likeness.shape[2:])
        odds += (answers.traits @ self.by_answer + self.offsets).mT[..., None]
        odds += (truths.traits @ self.by_truth).mT[:, :, None]
        np.exp(odds, out=odds)
        odds /= (1 + odds[:, 0] + odds[:, 1])[:, None]
        return odds[:, 0], odds[:, 1]

    @classmethod
    def fit(cls, answers: Candidates, truths: Candidates, grades: np.ndarray) -> "Grader":
        """Fit to graded answers. Each argument has one entry for each of them."""
        from sklearn.linear_model import LogisticRegression

        rows = np.arange(len(grades))[:, None]
        likeness = _likeness(answers.take(rows), truths.take(rows))[:, :, 0, 0]
        features = np.hstack([likeness, answers.traits, truths.traits])
        mean, spread = features.mean(axis=0), features.std(axis=0) + 0.01
        model = LogisticRegression(C=0.3, max_iter=500).fit((features - mean) / spread, grades)
        weights = np.asarray(model.coef_) / spread
        weights = np.column_stack([weights, model.intercept_ - weights @ mean])
        weights = (weights[[WRONG, USABLE]] - weights[NEAR]).astype(np.float32)
        by_answer, by_truth = np.split(weights[:, _LIKENESSES:-1].T.copy(), 2)
        return cls(weights[:, :_LIKENESSES].copy(), by_answer, by_truth, weights[:, -1])


def _likeness(answers: Candidates, truths: Candidates) -> np.ndarray:
    """The cosines between two prompts' keys, intents, families and keywords.

    The shape is (pairs, _LIKENESSES, answers, truths).
    """
    pairs, count = answers.prompts.shape
    cosines = np.empty((pairs, _LIKENESSES, count, truths.prompts.shape[1]), np.float32)
    np.matmul(answers.keys, truths.keys.mT, out=cosines[:, 0])
    ours, theirs = (1 / np.maximum(side.term_roots, 1).mT for side in (answers, truths))
    scales = np.einsum("pka,pkt->pkat", ours.copy(), theirs.copy())
    np.multiply(shared_terms(answers, truths), scales, out=cosines[:, 1:])
    return cosines
