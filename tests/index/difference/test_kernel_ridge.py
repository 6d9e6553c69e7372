import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from unprompt.index.difference.features import Features
from unprompt.index.difference.kernel_ridge import (
    RIDGE,
    ExactFit,
    KernelRegression,
    Landmarks,
    fit_chunks,
    kernel,
)
from unprompt.index.vectors.arithmetic import unit


def points(count, width=32, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, width)).astype(np.float32))


def test_a_fit_in_chunks_agrees_with_the_exact_one():
    dense, empty = points(200), np.zeros(0, np.int32)
    features = [Features(empty, empty.astype(np.float32), row) for row in dense]
    targets, weights = np.sin(4 * dense[:, :3]), np.linspace(0.2, 1, 200, dtype=np.float32)
    landmarks = Landmarks.of(features, np.eye(32, dtype=np.float32))
    among = landmarks.similarity(features)
    chunks = [
        (features[i : i + 70], targets[i : i + 70], weights[i : i + 70]) for i in (0, 70, 140)
    ]
    chunked = KernelRegression.of(fit_chunks(landmarks, among, chunks))(among)
    exact = KernelRegression.of(ExactFit(among, RIDGE / weights).dual(targets))(among)
    assert chunked == pytest.approx(exact, abs=0.02)


def test_a_left_out_estimate_is_that_of_a_fit_without_the_row():
    dense = points(40)
    among, targets = dense @ dense.T, np.sin(4 * dense[:, :3])
    exact = ExactFit(among, RIDGE)
    without = KernelRidge(alpha=RIDGE, kernel="precomputed").fit(kernel(among[1:, 1:]), targets[1:])
    expected = without.predict(kernel(among[:1, 1:]))[0]
    assert exact.left_out(targets, exact.dual(targets))[0] == pytest.approx(expected, abs=1e-4)
