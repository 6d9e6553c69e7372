"""The grade that an answer would get if another prompt were the true one.

It is learned from model-labelled grades (index/starter/grades.tsv), on the scale of
docs/benchmarks.md. The reranker weighs each candidate against the likely prompts with it.
"""

from dataclasses import dataclass

import numpy as np

from ...index.encoder.weights import prompt_space
from ...index.intents.table import FAMILY, NO_INTENT, VAGUE
from ...index.vectors.arithmetic import log_softmax, unit
from ...index.vectors.sparse import PADDING
from ..candidates import Candidates

WRONG, NEAR, USABLE = range(3)  # the grades


@dataclass(frozen=True)
class Grader:
    """A multinomial logistic regression."""

    weights: np.ndarray  # (features, grades)
    offsets: np.ndarray

    def predict(self, answers: Candidates, truths: Candidates) -> np.ndarray:
        """Each grade's probability, of shape (answers, truths, grades)."""
        return np.exp(log_softmax(_compare(answers, truths) @ self.weights + self.offsets))

    @classmethod
    def fit(cls, answers: Candidates, truths: Candidates, grades: np.ndarray) -> "Grader":
        """The three have an entry for each graded answer."""
        from sklearn.linear_model import LogisticRegression

        rows = np.arange(len(grades))[:, None]
        features = np.array([_compare(answers.take(row), truths.take(row))[0, 0] for row in rows])
        mean, spread = features.mean(axis=0), features.std(axis=0) + 0.01
        model = LogisticRegression(C=0.3, max_iter=500).fit((features - mean) / spread, grades)
        weights = (np.asarray(model.coef_) / spread).T
        return cls(
            weights.astype(np.float32), (model.intercept_ - mean @ weights).astype(np.float32)
        )


def _compare(answers: Candidates, truths: Candidates) -> np.ndarray:
    """The features, of shape (answers, truths, features)."""
    mean = prompt_space().mean
    both = [
        answers.vectors @ truths.vectors.T,
        unit(answers.vectors - mean) @ unit(truths.vectors - mean).T,
        answers.keys @ truths.keys.T,
        *_overlap(answers.asks, truths.asks, NO_INTENT),
        *_overlap(FAMILY[answers.asks], FAMILY[truths.asks], NO_INTENT),
        *_overlap(answers.stems, truths.stems, PADDING),
    ]
    sides = [*describe(answers)[:, :, None], *describe(truths)[:, None]]
    return np.stack(np.broadcast_arrays(*both, *sides), axis=2, dtype=np.float32)


def describe(prompts: Candidates) -> np.ndarray:
    """How much each prompt asks for, of shape (features, prompts)."""
    first, count = prompts.asks[:, 0], (prompts.asks != NO_INTENT).sum(axis=1)
    columns = [
        count == 0,
        count > 1,
        FAMILY[first] != first,
        np.isin(first, VAGUE) & (count == 1),
        np.log1p(np.maximum(prompts.details - prompts.names_kind, 0)),
        prompts.names_kind,
        prompts.vectors @ prompt_space().mean,
    ]
    return np.array(columns, np.float32)


def _overlap(ours: np.ndarray, theirs: np.ndarray, padding: int) -> list[np.ndarray]:
    """For each two padded rows of ids: the share of each that is in common, and each one's rest."""
    values = np.setdiff1d(ours, [padding])
    first, second = (
        (rows[..., None] == values).any(axis=1).astype("f4") for rows in (ours, theirs)
    )
    common, ours_count = first @ second.T, first.sum(axis=1, keepdims=True)
    ordered = np.sort(theirs)
    theirs_count = ((np.diff(ordered, prepend=-2) != 0) & (ordered != padding)).sum(axis=1)
    shares = [common / np.maximum(count, 1) for count in (ours_count, theirs_count)]
    return [*shares, np.sqrt(ours_count - common), np.sqrt(theirs_count - common)]
