"""Fit the difference embedding and the votes to a bank's rows, or to a fold of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..index import difference
from ..index.change import SHAPE_WIDTH, Change
from ..index.classifier import fit_classifier
from ..index.difference import Chunk, Difference, Landmarks, fit_chunks
from ..index.embedding import Embedder
from ..index.encoders import Scorer
from ..index.exact import lengths, unit
from ..index.features import Features, Scales
from ..index.lessons import CUES, OWN, WEIGHT
from ..index.pairs import Pair
from ..index.progress import task
from ..index.prompts import Prompts
from ..index.search import Index
from ..index.tables import ORIGINAL, REWRITTEN
from ..rerank.shortlist import NO_PROMPT, SKETCH_WIDTH, Votes

_CHUNK = 4096


@dataclass
class Trainer:
    """Holds a sample of the rows in memory: all of them, unless the bank is large."""

    rows: pl.DataFrame
    answers: np.ndarray  # by row: its prompt's place among the answers, or NO_PROMPT
    places: np.ndarray  # by distinct prompt: where it lies in the Space
    prompt_of: np.ndarray  # by row: its distinct prompt
    prompts: Prompts
    scorer: Scorer
    encode: Callable[[list[Pair | None]], Sequence[np.ndarray]]

    def __post_init__(self) -> None:
        self.weights = self.rows[WEIGHT].to_numpy()
        self.is_pair = self.rows[CUES].is_null().to_numpy()
        self.sample = self._sample()
        self.changes, self.encoded = self._read(self.sample)
        self.scales = Scales.fit(self.changes, self.scorer)
        self.features = self._features(self.changes, self.encoded)
        self.similarity = Landmarks.of(self.features).similarity(self.features)
        self.dense = np.array([f.dense for f in self.features])
        axes = np.linalg.eigh(self.dense.T @ self.dense).eigenvectors
        self.sketch_axes = axes[:, -SKETCH_WIDTH:].copy()
        # Unless the user's rows overflow the sample, what did not fit of the starter's is let go.
        own = self.rows[OWN].to_numpy()
        self.whole = bool(own[self.sample].sum() == own.sum())

    def fit(self, kept: np.ndarray) -> tuple[Embedder, Votes]:
        """Exactly, on the given places of the sample."""
        rows = self.sample[kept]
        similarity = self.similarity if len(kept) == len(self.sample) else self._among(kept)
        fitted = Difference.fit(similarity, self._targets(rows), self.weights[rows])
        sketches = unit(self.dense[kept] @ self.sketch_axes)[self.voters(rows)]
        marks = np.array([self.features[place].mark for place in kept])[self.voters(rows)]
        return self._complete(kept, similarity, fitted, rows[self.voters(rows)], sketches, marks)

    def fit_all(self) -> tuple[Embedder, Votes]:
        everything = np.arange(len(self.sample))
        if self.whole:
            return self.fit(everything)
        rows = np.arange(len(self.rows))
        basis = np.sort(np.random.default_rng(0).permutation(everything)[: difference.BASIS])
        sketches = np.zeros((len(rows), SKETCH_WIDTH), np.float32)
        marks = np.zeros(len(rows), np.int64)

        def chunks() -> Iterator[Chunk]:
            with task("Learning from pairs", len(rows)) as advance:
                for start in range(0, len(rows), _CHUNK):
                    chunk = rows[start : start + _CHUNK]
                    features = self._features(*self._read(chunk))
                    sketches[chunk] = unit(np.array([f.dense for f in features]) @ self.sketch_axes)
                    marks[chunk] = [f.mark for f in features]
                    yield features, self._targets(chunk), self.weights[chunk]
                    advance(len(chunk))

        landmarks = Landmarks.of([self.features[place] for place in basis])
        dual = np.zeros((len(everything), self.places.shape[1]), np.float32)
        dual[basis] = fit_chunks(landmarks, self._among(basis), chunks())
        pairs = self.known_pairs()
        sketches, marks = sketches[pairs], marks[pairs]
        return self._complete(
            everything, self.similarity, Difference.of(dual), pairs, sketches, marks
        )

    def known_pairs(self) -> np.ndarray:
        """The rows in the pair index of `fit_all`."""
        rows = self.sample if self.whole else np.arange(len(self.rows))
        return rows[self.voters(rows)]

    def voters(self, rows: np.ndarray) -> np.ndarray:
        """Marks the rows that are pairs of a prompt that can be an answer."""
        return (self.answers[rows] != NO_PROMPT) & self.is_pair[rows]

    def _sample(self) -> np.ndarray:
        """The user's rows go first, but a third of the sample is kept for the starter bank's."""
        own = self.rows[OWN].to_numpy()
        order = np.random.default_rng(0).permutation(len(own))
        mine, others = order[own[order]], order[~own[order]]
        mine = mine[: difference.MOST_EXACT - min(len(others), difference.MOST_EXACT // 3)]
        return np.sort(np.concatenate([mine, others[: difference.MOST_EXACT - len(mine)]]))

    def _among(self, kept: np.ndarray) -> np.ndarray:
        return self.similarity[np.ix_(kept, kept)]

    def _read(self, rows: np.ndarray) -> tuple[list[Change], Sequence[np.ndarray]]:
        texts = self.rows.select(ORIGINAL, REWRITTEN, CUES)[rows].rows()
        pairs = [None if cues else Pair.read(before, after) for before, after, cues in texts]
        changes = [
            Change.of(pair) if pair else Change.of_cues(row[2])
            for pair, row in zip(pairs, texts, strict=True)
        ]
        return changes, self.encode(pairs)

    def _features(self, changes: list[Change], encoded: Sequence[np.ndarray]) -> list[Features]:
        vectors = (self.scorer.word_vectors(list(change.added)) for change in changes)
        return list(map(self.scales.apply, changes, vectors, encoded))

    def _counts(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.answers[rows[self.voters(rows)]], minlength=len(self.prompts))

    def _labels(self, rows: np.ndarray) -> np.ndarray:
        """A user's bank tells its own prompts apart, not the starter bank's."""
        own = self.rows[OWN].to_numpy()
        return np.where(self.voters(rows) & (own[rows] | ~own.any()), self.answers[rows], NO_PROMPT)

    def _targets(self, rows: np.ndarray) -> np.ndarray:
        return self.places[self.prompt_of[rows]]

    def _complete(
        self,
        kept: np.ndarray,
        similarity: np.ndarray,
        fitted: Difference,
        pairs: np.ndarray,
        sketches: np.ndarray,
        marks: np.ndarray,
    ) -> tuple[Embedder, Votes]:
        from sklearn.linear_model import Ridge

        rows = self.sample[kept]
        classes, classifier = fit_classifier(similarity, self._labels(rows))
        landmarks = Landmarks.of([self.features[place] for place in kept])
        ridge = Ridge(alpha=1.0, fit_intercept=False)
        ridge.fit(self.places[self.prompt_of[rows]], self.dense[kept], self.weights[rows])
        implied = np.ascontiguousarray(ridge.coef_.T, np.float32)
        parts = np.split(implied, [SHAPE_WIDTH], axis=1)
        return Embedder(self.scales, landmarks, fitted.beside(classifier)), Votes(
            self.answers[rows],
            self.answers[pairs],
            marks,
            Index.build(sketches),
            self.sketch_axes,
            classes,
            self._counts(pairs),
            implied,
            np.hstack([lengths(self.prompts.places @ part) + 0.01 for part in parts]),
        )
