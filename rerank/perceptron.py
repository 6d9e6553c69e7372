"""A small neural network that predicts a grade: 0 for wrong, 1 for near, and 2 for usable."""

import warnings
from dataclasses import dataclass

import numpy as np

from ..index.vectors.arithmetic import log_softmax

WRONG, NEAR, USABLE = GRADES = range(3)


@dataclass(frozen=True)
class Perceptron:
    """One hidden layer. scikit-learn fits it, and plain arrays store it."""

    hidden: np.ndarray  # (features, units)
    hidden_offsets: np.ndarray
    output: np.ndarray  # (units, grades)
    output_offsets: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Each grade's probability, along a last axis that takes the place of the features."""
        units = np.maximum(features @ self.hidden + self.hidden_offsets, 0)
        return np.exp(log_softmax(units @ self.output + self.output_offsets))

    @classmethod
    def fit(
        cls, features: np.ndarray, grades: np.ndarray, units: int, penalty: float, passes: int
    ) -> "Perceptron":
        """`grades` has a row of probabilities for each row of features."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        mean, spread = features.mean(axis=0), features.std(axis=0) + 0.02
        rows, labels = np.nonzero(grades > 0.002)
        model = MLPClassifier(
            [units],
            alpha=penalty,
            batch_size=min(256, len(rows)),
            max_iter=passes,
            n_iter_no_change=passes,
            random_state=0,
        )
        with warnings.catch_warnings():  # it stops after its passes, as it was told to
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(((features - mean) / spread)[rows], labels, grades[rows, labels])
        (hidden, output), (hidden_offsets, output_offsets) = model.coefs_, model.intercepts_
        hidden = hidden / spread[:, None]
        parts = hidden, hidden_offsets - mean @ hidden, output, output_offsets
        return cls(*(part.astype(np.float32) for part in parts))
