import numpy as np
import pytest
from unprompt.index.difference.features import Features
from unprompt.index.difference.kernel_ridge import KernelRegression, Landmarks, fit_chunks
from unprompt.index.vectors.arithmetic import unit


def points(count, width=32, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, width)).astype(np.float32))


def test_a_fit_in_chunks_agrees_with_the_exact_one():
    dense, empty = points(200), np.zeros(0, np.int32)
    features = [Features(empty, empty.astype(np.float32), row) for row in dense]
    targets, weights = np.sin(4 * dense[:, :3]), np.linspace(0.2, 1, 200, dtype=np.float32)
    landmarks = Landmarks.of(features)
    among = landmarks.similarity(features)
    chunks = [
        (features[i : i + 70], targets[i : i + 70], weights[i : i + 70]) for i in (0, 70, 140)
    ]
    chunked = KernelRegression.of(fit_chunks(landmarks, among, chunks))(among)
    assert chunked == pytest.approx(KernelRegression.fit(among, targets, weights)(among), abs=0.02)
