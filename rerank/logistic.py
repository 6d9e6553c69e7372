"""Logistic regression that stays near its prior weights until the data say otherwise."""

from typing import Any

import numpy as np

from ..index.vectors.arithmetic import sigmoid


def fit_logistic(
    features: Any,
    labels: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
    pull: np.ndarray | float,
) -> np.ndarray:
    """Fit a logistic regression by Newton's method, and return its coefficients, (features,).

    `features` is (samples, features), and may be sparse. `labels` and the sample `weights` are
    (samples,). `pull` is the L2 penalty on leaving `prior`: one number, or one for each
    coefficient.
    """
    from scipy import sparse
    from scipy.optimize import minimize

    features, pull = sparse.csr_array(features), np.broadcast_to(pull, len(prior))

    def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
        logits = features @ (prior + moves)
        value = weights @ (np.logaddexp(0, logits) - labels * logits) + pull @ moves**2 / 2
        return value, (weights * (sigmoid(logits) - labels)) @ features + pull * moves

    def curvature(moves: np.ndarray) -> np.ndarray:
        p = sigmoid(features @ (prior + moves))
        return (features.T * (weights * p * (1 - p)) @ features).toarray() + np.diag(pull)

    start = np.zeros(len(prior))
    moves = minimize(loss, start, jac=True, hess=curvature, method="trust-exact", tol=0.01).x
    return (prior + moves).astype(np.float32)
