"""Fit the pair encoder and the pair index to a bank's rows, or to a fold of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...index.bank.implied_change import ImpliedChange
from ...index.bank.pair_index import KEY_WIDTH, SNIPPET, PairIndex
from ...index.bank.prompt_index import PromptIndex
from ...index.bank.training_set import CUES, OWN, WEIGHT, TrainingSet, prompt_ids
from ...index.difference import kernel_ridge
from ...index.difference.change import Change
from ...index.difference.classifier import fit_classifier
from ...index.difference.features import Features, FeatureScaler
from ...index.difference.kernel_encoder import KernelModel
from ...index.difference.kernel_ridge import Chunk, KernelRegression, Landmarks, fit_chunks
from ...index.difference.pair_encoder import NO_PROMPT
from ...index.models.scorer import Scorer
from ...index.progress import task
from ...index.tables import ORIGINAL, PROMPT, REWRITTEN
from ...index.text.pair import Pair
from ...index.vectors.arithmetic import unit
from ...index.vectors.faiss_index import FaissIndex
from ...index.vectors.pca import AXES
from ...index.vectors.string_array import StringArray

_CHUNK = 4096  # rows of a large bank whose features are in memory at once


@dataclass(frozen=True)
class Targets:
    """The distinct prompts of a training set."""

    vectors: np.ndarray
    coordinates: np.ndarray
    text_of: np.ndarray  # by row of the training set: its distinct prompt

    def of(self, rows: np.ndarray) -> np.ndarray:
        return self.coordinates[self.text_of[rows]]


@dataclass
class RetrievalFit:
    """Holds a sample of the rows in memory: all of them, unless the bank is large.

    `rows` are row numbers of the training set, and `kept` positions in the sample.
    """

    training: TrainingSet
    targets: Targets
    prompts: PromptIndex
    scorer: Scorer
    encode: Callable[[list[Pair | None]], Sequence[np.ndarray]]

    def __post_init__(self) -> None:
        table = self.training.rows
        self.answer_ids = prompt_ids(table[PROMPT], self.training.answers)
        self.weights, self.own = table[WEIGHT].to_numpy(), table[OWN].to_numpy()
        self.is_pair = table[CUES].is_null().to_numpy()
        self.indexed = self.is_pair & (self.answer_ids != NO_PROMPT)  # belongs in the pair index
        self.sample = self._sample()
        self.changes, self.encoded = self._read(self.sample)
        self.scaler = FeatureScaler.fit(self.changes, self.scorer)
        self.features = self._features(self.changes, self.encoded)
        self.similarity = Landmarks.of(self.features).similarity(self.features)
        self.dense = np.array([f.dense for f in self.features])
        axes = np.linalg.eigh(self.dense.T @ self.dense).eigenvectors
        self.key_axes = axes[:, -KEY_WIDTH:].copy()

    def on_sample(self, kept: np.ndarray) -> tuple[KernelModel, PairIndex]:
        rows = self.sample[kept]
        similarity = self.similarity if len(kept) == len(self.sample) else self._among(kept)
        regression = KernelRegression.fit(similarity, self.targets.of(rows), self.weights[rows])
        keys = unit(self.dense[kept] @ self.key_axes)
        checksums = np.array([self.changes[i].checksum for i in kept])
        return self._model(kept, similarity, regression), self._index(kept, rows, keys, checksums)

    def on_all_rows(self) -> tuple[KernelModel, PairIndex]:
        """Exactly, unless the user's rows overflow the sample. The starter's overflow is let go."""
        kept = np.arange(len(self.sample))
        if self.own[self.sample].sum() == self.own.sum():
            return self.on_sample(kept)
        rows = np.arange(len(self.own))
        basis = np.sort(np.random.default_rng(0).permutation(kept)[: kernel_ridge.BASIS])
        keys = np.zeros((len(rows), KEY_WIDTH), np.float32)
        checksums = np.zeros(len(rows), np.int64)

        def chunks() -> Iterator[Chunk]:
            with task("Learning from pairs", len(rows)) as advance:
                for start in range(0, len(rows), _CHUNK):
                    chunk = rows[start : start + _CHUNK]
                    changes, encoded = self._read(chunk)
                    features = self._features(changes, encoded)
                    keys[chunk] = unit(np.array([f.dense for f in features]) @ self.key_axes)
                    checksums[chunk] = [change.checksum for change in changes]
                    yield features, self.targets.of(chunk), self.weights[chunk]
                    advance(len(chunk))

        landmarks = Landmarks.of([self.features[i] for i in basis])
        dual = np.zeros((len(kept), AXES), np.float32)
        dual[basis] = fit_chunks(landmarks, self._among(basis), chunks())
        model = self._model(kept, self.similarity, KernelRegression.of(dual))
        return model, self._index(kept, rows, keys, checksums)

    def _sample(self) -> np.ndarray:
        """The user's rows go first, but a third of the sample is kept for the starter bank's."""
        order, most = np.random.default_rng(0).permutation(len(self.own)), kernel_ridge.MOST_EXACT
        mine, others = order[self.own[order]], order[~self.own[order]]
        mine = mine[: most - min(len(others), most // 3)]
        return np.sort(np.concatenate([mine, others[: most - len(mine)]]))

    def _among(self, kept: np.ndarray) -> np.ndarray:
        return self.similarity[np.ix_(kept, kept)]

    def _read(self, rows: np.ndarray) -> tuple[list[Change], Sequence[np.ndarray]]:
        texts = self.training.rows.select(ORIGINAL, REWRITTEN, CUES)[rows].rows()
        pairs = [None if cues else Pair.read(before, after) for before, after, cues in texts]
        changes = [
            Change.of(pair) if pair else Change.of_cues(row[2])
            for pair, row in zip(pairs, texts, strict=True)
        ]
        return changes, self.encode(pairs)

    def _features(self, changes: list[Change], encoded: Sequence[np.ndarray]) -> list[Features]:
        vectors = (self.scorer.word_vectors(list(change.added)) for change in changes)
        return list(map(self.scaler.apply, changes, vectors, encoded))

    def _model(
        self, kept: np.ndarray, similarity: np.ndarray, regression: KernelRegression
    ) -> KernelModel:
        rows = self.sample[kept]
        # A user's bank tells its own prompts apart, not the starter bank's.
        classed = self.indexed[rows] & (self.own[rows] | ~self.own.any())
        labels = np.where(classed, self.answer_ids[rows], NO_PROMPT)
        classes, classifier = fit_classifier(similarity, labels)
        return KernelModel(
            scaler=self.scaler,
            landmarks=Landmarks.of([self.features[i] for i in kept]),
            landmark_prompts=self.answer_ids[rows],
            regression=regression.beside(classifier),
            class_prompts=classes,
        )

    def _index(
        self, kept: np.ndarray, rows: np.ndarray, keys: np.ndarray, checksums: np.ndarray
    ) -> PairIndex:
        """`keys` and `checksums` have an entry for each of `rows`."""
        rows, keys, checksums = (part[self.indexed[rows]] for part in (rows, keys, checksums))
        ids, sampled = self.answer_ids[rows], self.sample[kept]
        order = np.argsort(checksums, kind="stable")
        snippets = self.training.rows[rows].select(pl.col(ORIGINAL, REWRITTEN).str.head(SNIPPET))
        return PairIndex(
            prompt_ids=ids,
            originals=StringArray.of(snippets[ORIGINAL]),
            rewrites=StringArray.of(snippets[REWRITTEN]),
            axes=self.key_axes,
            index=FaissIndex.build(keys),
            checksums=checksums[order],
            checksum_prompts=ids[order],
            counts=np.bincount(ids, minlength=len(self.prompts)),
            implied=ImpliedChange.fit(
                self.targets.of(sampled), self.dense[kept], self.weights[sampled], self.prompts
            ),
        )
