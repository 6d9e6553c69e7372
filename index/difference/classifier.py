"""Which of a bank's frequent prompts a change looks like. It goes by text, not by vector."""

import numpy as np

from .kernel_ridge import Basis, KernelRegression, Ridge

MOST_CLASSES = 64  # each costs every answer one more product with the bank's own landmarks
FEWEST_PAIRS = 4
_RIDGE = 6.0  # higher trusts single pairs less; tuned with `bench quality` on styles_dev
_GAIN = 20  # from ridge outputs to about the scale of logits


def frequent(labels: np.ndarray) -> np.ndarray:
    """The prompts that have pairs enough to be classes, commonest first."""
    counts = np.bincount(labels, minlength=1)
    commonest = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
    return commonest[counts[commonest] >= FEWEST_PAIRS]


def fit_classifier(
    basis: Basis, rows: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, KernelRegression]:
    """The frequent prompts, and a map to their logits and to one more for "another".

    Kernel ridge on yes-or-no targets lets loud classes mask quiet ones. A logistic regression on
    its leave-one-out outputs corrects that, and folds into the same coefficients.
    """
    classes = frequent(labels)
    member = labels[:, None] == classes
    member = np.column_stack([member, ~member.any(axis=1)])
    present = np.flatnonzero(member.any(axis=0))
    if len(present) < 2:
        return no_classifier()
    from sklearn.linear_model import LogisticRegression

    targets = (member - member.mean(axis=0)).astype(np.float32) * _GAIN
    chunk = rows, targets, np.ones(len(rows), np.float32)
    ridge = Ridge([chunk], _RIDGE)
    logistic = LogisticRegression(C=0.02, max_iter=500)
    logistic.fit(ridge.left_out(*chunk), member.argmax(axis=1))
    weights, offsets = np.asarray(logistic.coef_), np.asarray(logistic.intercept_)
    if len(present) == 2:  # scikit-learn gives two classes one row
        weights, offsets = np.vstack([0 * weights, weights]), np.append(0, offsets)
    dual = np.zeros((len(basis.landmarks), len(classes) + 1), np.float32)
    dual[:, present] = basis.dual(ridge.coefficients) @ weights.T
    all_offsets = np.full(len(classes) + 1, -20, np.float32)
    all_offsets[present] = offsets
    return classes, KernelRegression.of(dual, all_offsets)


def no_classifier() -> tuple[np.ndarray, KernelRegression]:
    return np.zeros(0, int), KernelRegression.of(np.zeros((0, 1)), np.zeros(1))
