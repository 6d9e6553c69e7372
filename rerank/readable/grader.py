"""The grade that an answer would get if another prompt were the true one.

It is learned from model-labelled grades (index/starter/grades.tsv), on the scale of
docs/benchmarks.md. The reranker weighs each candidate against the likely prompts with it.
"""

from dataclasses import dataclass

import numpy as np

from ...index.encoder.weights import prompt_space
from ...index.intents.table import FAMILY, ID_OF, NO_INTENT
from ...index.vectors.arithmetic import unit
from ...index.vectors.sparse import PADDING
from ..candidates import Candidates
from ..perceptron import GRADES, Perceptron

_UNITS, _PENALTY, _PASSES = 24, 0.05, 150
_VAGUE = [ID_OF["reworded"], ID_OF["improved"]]


@dataclass(frozen=True)
class Grader:
    network: Perceptron

    def predict(self, answers: Candidates, truths: Candidates) -> np.ndarray:
        """Each grade's probability, of shape (answers, truths, grades)."""
        return self.network.predict(_compare(answers, truths))

    @classmethod
    def fit(cls, answers: Candidates, truths: Candidates, grades: np.ndarray) -> "Grader":
        """The three have an entry for each graded answer."""
        rows = np.arange(len(grades))[:, None]
        features = np.array([_compare(answers.take(row), truths.take(row))[0, 0] for row in rows])
        labels = np.eye(len(GRADES))[grades]
        return cls(Perceptron.fit(features, labels, _UNITS, _PENALTY, _PASSES))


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
        np.isin(first, _VAGUE) & (count == 1),
        np.log1p(np.maximum(prompts.details - prompts.names_kind, 0)),
        prompts.names_kind,
        prompts.vectors @ prompt_space().mean,
    ]
    return np.array(columns, np.float32)


def _overlap(ours: np.ndarray, theirs: np.ndarray, padding: int) -> list[np.ndarray]:
    """For each two padded rows of ids: the share of ours in common, that of theirs, and the rest."""
    values = np.setdiff1d(ours, [padding])
    first, second = (
        (rows[..., None] == values).any(axis=1).astype("f4") for rows in (ours, theirs)
    )
    common, ours_count = first @ second.T, first.sum(axis=1, keepdims=True)
    ordered = np.sort(theirs)
    theirs_count = ((np.diff(ordered, prepend=-2) != 0) & (ordered != padding)).sum(axis=1)
    shares = [common / np.maximum(count, 1) for count in (ours_count, theirs_count)]
    return [*shares, np.sqrt(ours_count - common), np.sqrt(theirs_count - common)]
