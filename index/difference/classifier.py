"""Which of a bank's frequent prompts a change looks like. It goes by text, not by vector."""

import numpy as np

from .kernel_ridge import ExactFit, KernelRegression

MOST_CLASSES = 64  # each costs every answer one more product with all landmarks
FEWEST_PAIRS = 4
_RIDGE = 6.0  # higher trusts single pairs less; tuned with `bench quality` on styles_dev
_GAIN = 20  # from ridge outputs to about the scale of logits


def fit_classifier(
    similarity: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, KernelRegression]:
    """The frequent prompts, and a map to their logits and to one more for "another".

    Kernel ridge on yes-or-no targets lets loud classes mask quiet ones. A logistic regression on
    its leave-one-out outputs corrects that, and folds into the same coefficients.
    """
    from sklearn.linear_model import LogisticRegression

    rows = np.flatnonzero(labels >= 0)
    counts = np.bincount(labels[rows], minlength=1)
    classes = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
    classes = classes[counts[classes] >= FEWEST_PAIRS]
    member = labels[rows, None] == classes
    member = np.column_stack([member, ~member.any(axis=1)])
    present = np.flatnonzero(member.any(axis=0))
    dual = np.zeros((len(labels), len(classes) + 1), np.float32)
    if len(present) < 2:
        return classes[:0], KernelRegression.of(dual[:, :1])

    targets = (member - member.mean(axis=0)).astype(np.float32) * _GAIN
    exact = ExactFit(similarity[np.ix_(rows, rows)], _RIDGE)
    solved = exact.dual(targets)
    left_out = exact.left_out(targets, solved)
    logistic = LogisticRegression(C=0.02, max_iter=500).fit(left_out, member.argmax(axis=1))
    weights, offsets = np.asarray(logistic.coef_), np.asarray(logistic.intercept_)
    if len(present) == 2:  # scikit-learn gives two classes one row
        weights, offsets = np.vstack([0 * weights, weights]), np.append(0, offsets)
    dual[np.ix_(rows, present)] = solved @ weights.T
    all_offsets = np.full(len(classes) + 1, -20, np.float32)
    all_offsets[present] = offsets
    return classes, KernelRegression.of(dual, all_offsets)
