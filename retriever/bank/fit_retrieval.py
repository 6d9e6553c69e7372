"""Fit the pair encoder and the pair index to a bank's rows, or to a fold of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...index.bank.implied_change import ImpliedChange
from ...index.bank.intent_index import indicators
from ...index.bank.pair_index import KEY_WIDTH, SNIPPET, PairIndex
from ...index.bank.prompt_index import PromptIndex
from ...index.bank.training_set import CUES, OWN, WEIGHT, TrainingSet, prompt_ids
from ...index.difference import kernel_ridge
from ...index.difference.change import Change
from ...index.difference.classifier import fit_classifier
from ...index.difference.features import Features, FeatureScaler
from ...index.difference.kernel_encoder import KernelModel
from ...index.difference.kernel_ridge import (
    RIDGE,
    WIDTH,
    Chunk,
    ExactFit,
    KernelRegression,
    Landmarks,
    fit_chunks,
)
from ...index.difference.pair_encoder import NO_PROMPT
from ...index.models.scorer import Scorer
from ...index.progress import task
from ...index.tables import ORIGINAL, PROMPT, REWRITTEN
from ...index.text.pair import Pair
from ...index.vectors.arithmetic import unit
from ...index.vectors.faiss_index import FaissIndex
from ...index.vectors.pca import AXES
from ...index.vectors.string_array import StringArray
from ...rerank.intents import IntentModel
from ...rerank.profiles import OwnPairs

_CHUNK = 4096  # rows of a large bank whose features are in memory at once


@dataclass(frozen=True)
class Targets:
    """The distinct prompts of a training set."""

    texts: list[str]
    vectors: np.ndarray
    coordinates: np.ndarray
    asks: np.ndarray
    details: np.ndarray
    text_of: np.ndarray  # by row of the training set: its distinct prompt

    def of(self, rows: np.ndarray) -> np.ndarray:
        return self.coordinates[self.text_of[rows]]

    def with_intents(self, rows: np.ndarray) -> np.ndarray:
        return np.hstack([self.of(rows), indicators(self.asks[self.text_of[rows]])])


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
        self.dense = np.array([f.dense for f in self.features])
        self.axes = np.linalg.eigh(self.dense.T @ self.dense).eigenvectors[:, -WIDTH:].copy()
        self.key_axes = self.axes[:, -KEY_WIDTH:].copy()
        self.similarity = Landmarks.of(self.features, self.axes).similarity(self.features)

    def on_fold(self, kept: np.ndarray) -> tuple[KernelModel, PairIndex]:
        rows, similarity = self.sample[kept], self._among(kept)
        exact = ExactFit(similarity, RIDGE / self.weights[rows])
        dual = exact.dual(self.targets.with_intents(rows))
        return self._model(kept, similarity, dual), self._sample_index(kept)

    def on_all_rows(self) -> tuple[KernelModel, PairIndex, IntentModel, OwnPairs]:
        """Exactly, unless the user's rows overflow the sample. The starter's overflow is let go."""
        kept, targets = np.arange(len(self.sample)), self.targets.with_intents(self.sample)
        exact = ExactFit(self.similarity, RIDGE / self.weights[self.sample])
        dual = exact.dual(targets)
        left_out, own = exact.left_out(targets, dual), self.own[self.sample]
        # The starter pairs calibrate, so that one scale of probability holds in every bank.
        pairs = np.flatnonzero(self.is_pair[self.sample] & (~own | own.all()))
        checked = [self.changes[i].checked for i in pairs]
        intents = IntentModel.fit(left_out[pairs, AXES:], checked, targets[pairs, AXES:])
        if self.own[self.sample].sum() == self.own.sum():
            index = self._sample_index(kept)
        else:  # the sample is plenty for the intents, but every row counts for the prompt's vector
            dual[:, :AXES], index = self._in_chunks(kept)
        own_pairs = self._own_pairs(left_out[:, AXES:], intents)
        return self._model(kept, self.similarity, dual), index, intents, own_pairs

    def _own_pairs(self, left_out: np.ndarray, model: IntentModel) -> OwnPairs:
        """An open bank has no use for them, since it answers with any prompt."""
        own = np.flatnonzero(self.own[self.sample] & (not self.training.open)).tolist()
        return OwnPairs(
            np.array(own, int),
            self.answer_ids[self.sample[own]].astype(int),
            np.array([self.scaler.measures(self.changes[i]) for i in own]),
            np.array([model.probabilities(left_out[i], self.changes[i].checked, "") for i in own]),
        )

    def _sample_index(self, kept: np.ndarray) -> PairIndex:
        checksums = np.array([self.changes[i].checksum for i in kept])
        keys = unit(self.dense[kept] @ self.key_axes)
        return self._index(kept, self.sample[kept], keys, checksums)

    def _in_chunks(self, kept: np.ndarray) -> tuple[np.ndarray, PairIndex]:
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

        landmarks = Landmarks.of([self.features[i] for i in basis], self.axes)
        dual = np.zeros((len(kept), AXES), np.float32)
        dual[basis] = fit_chunks(landmarks, self._among(basis), chunks())
        return dual, self._index(kept, rows, keys, checksums)

    def _sample(self) -> np.ndarray:
        """The user's rows go first, but a third of the sample is kept for the starter bank's."""
        order, most = np.random.default_rng(0).permutation(len(self.own)), kernel_ridge.MOST_EXACT
        mine, others = order[self.own[order]], order[~self.own[order]]
        # Of the starter's, the plainest requests go first: rare styles can best be spared.
        details = self.targets.details[self.targets.text_of[others]]
        others = others[np.lexsort((details, ~self.is_pair[others]))]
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

    def _model(self, kept: np.ndarray, similarity: np.ndarray, dual: np.ndarray) -> KernelModel:
        rows = self.sample[kept]
        # A user's own prompts are told apart by their text. The starter bank's go by intent.
        classed = self.indexed[rows] & self.own[rows]
        labels = np.where(classed, self.answer_ids[rows], NO_PROMPT)
        classes, classifier = fit_classifier(similarity, labels)
        return KernelModel(
            scaler=self.scaler,
            landmarks=Landmarks.of([self.features[i] for i in kept], self.axes),
            landmark_prompts=self.answer_ids[rows],
            regression=KernelRegression.of(dual).beside(classifier),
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
