import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from unprompt.index.difference.features import Features
from unprompt.index.difference.kernel_ridge import RIDGE, Basis, KernelRegression, Ridge, kernel
from unprompt.index.vectors.arithmetic import unit
from unprompt.index.vectors.sparse import Sparse

DENSE = unit(np.random.default_rng(0).normal(size=(200, 32)).astype(np.float32))
FEATURES = Features(Sparse(np.zeros(0, int), np.zeros(0, int), DENSE[0, :0]), DENSE)
TARGETS, WEIGHTS = np.sin(4 * DENSE[:, :3]), np.linspace(0.2, 1, 200, dtype=np.float32)


def test_a_fit_in_chunks_is_kernel_ridge_regression():
    basis, among = Basis(FEATURES), DENSE @ DENSE.T
    rows, parts = basis(FEATURES), (slice(i, i + 70) for i in (0, 70, 140))
    ridge = Ridge(((rows[part], TARGETS[part], WEIGHTS[part]) for part in parts), RIDGE)
    ours = KernelRegression.of(basis.dual(ridge.coefficients), np.zeros(3))(among)
    exact = KernelRidge(alpha=RIDGE, kernel="precomputed").fit(kernel(among), TARGETS, WEIGHTS)
    assert ours == pytest.approx(exact.predict(kernel(among)), abs=0.02)


def test_a_left_out_estimate_is_that_of_a_fit_without_the_row():
    rows = Basis(FEATURES.take(np.arange(50)))(FEATURES)
    without = Ridge([(rows[1:], TARGETS[1:], WEIGHTS[1:])], RIDGE)
    left_out = Ridge([(rows, TARGETS, WEIGHTS)], RIDGE).left_out(rows, TARGETS, WEIGHTS)
    assert left_out[0] == pytest.approx(rows[0] @ without.coefficients, abs=1e-4)
