"""Fit the pair encoder and the pair index to a bank's rows, or to a fold of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from ...index.bank.intent_index import indicators
from ...index.bank.pair_index import KnownRows, PairIndex
from ...index.bank.prompt_index import PromptIndex
from ...index.bank.training_set import CUES, WEIGHT, TrainingSet
from ...index.difference.change import Change
from ...index.difference.classifier import fit_classifier, no_classifier
from ...index.difference.features import KEY_WIDTH, Described, Features, FeatureScaler
from ...index.difference.kernel_encoder import KernelModel
from ...index.difference.kernel_ridge import RIDGE, Basis, Chunk, KernelMap, KernelRegression, Ridge
from ...index.difference.landmarks import Landmarks, choose_landmarks
from ...index.models.scorer import Scorer
from ...index.progress import task
from ...index.tables import ORIGINAL, REWRITTEN
from ...index.text.pair import Pair
from ...index.vectors.pca import AXES
from ...index.vectors.sparse import Sparse

MOST_SAMPLED = 16_000  # rows that are held in memory, to choose landmarks and to cross-validate
_CHUNK = 4_096  # rows of a larger bank that are read at once
_ANCHOR = 10  # the weight of the starter rows that a landmark stands for
_MOST_STEMS = 32  # of a prompt
_TARGETS = 0.5  # their weight beside the features, in choosing landmarks


@dataclass(frozen=True)
class Start:
    """What a bank's rows add to."""

    scaler: FeatureScaler
    map: KernelMap
    known: KnownRows | None  # if its prompts can be answers


def read_changes(training: TrainingSet, rows: np.ndarray) -> tuple[list[Change], list[Pair]]:
    texts = training.rows.select(ORIGINAL, REWRITTEN, CUES)[rows].rows()
    changes, pairs = [], []
    with task("Reading pairs", len(texts)) as advance:
        for before, after, cues in texts:
            pairs.append(Pair.read(before, after))
            changes.append(Change.of_cues(cues) if cues else Change.of(pairs[-1]))
            advance(1)
    return changes, pairs


def sample_of(training: TrainingSet) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(len(training.rows))[:MOST_SAMPLED])


@dataclass
class RetrievalFit:
    """`rows` are row numbers of the training set, and `kept` positions in its sample."""

    training: TrainingSet
    ids: np.ndarray  # of each row's prompt
    prompts: PromptIndex
    start: Start
    scorer: Scorer
    encode: Callable[[list[Pair]], np.ndarray]
    changes: list[Change]  # of the sample
    encoded: np.ndarray

    def __post_init__(self) -> None:
        self.sample, self.weights = sample_of(self.training), self.training.rows[WEIGHT].to_numpy()
        self.described = self.start.scaler(self.changes, self.scorer, self.encoded)
        self.before = self.start.map(self.described.features)
        self.residuals = self._residuals(self.sample, self.before)

    def targets(self, rows: np.ndarray) -> np.ndarray:
        ids = self.ids[rows]
        return np.hstack(
            [self.prompts.coordinates[ids], indicators(self.prompts.intents.asks[ids])]
        )

    def on_fold(self, kept: np.ndarray) -> "KernelFit":
        features, rows = self.described.features.take(kept), self.sample[kept]
        basis = self._basis(features, rows)
        chunk = basis(features), self.residuals[kept], self.weights[rows]
        checksums = np.array([self.changes[i].checksum for i in kept])
        known = self._known(kept, rows, features.keys, checksums)
        return KernelFit(self, basis, self._ridge(basis, [chunk]), chunk, self.ids[rows], known)

    def on_all_rows(self) -> "KernelFit":
        rows, kept = np.arange(len(self.ids)), np.arange(len(self.sample))
        if len(rows) == len(kept):
            return self.on_fold(kept)
        basis = self._basis(self.described.features, self.sample)
        keys = np.zeros((len(rows), KEY_WIDTH), np.float32)
        checksums = np.zeros(len(rows), np.int64)

        def chunks() -> Iterator[Chunk]:
            with task("Learning from pairs", len(rows)) as advance:
                for some in np.split(rows, range(_CHUNK, len(rows), _CHUNK)):
                    changes, pairs = read_changes(self.training, some)
                    features = self.start.scaler(changes, self.scorer, self.encode(pairs)).features
                    keys[some], checksums[some] = features.keys, [c.checksum for c in changes]
                    residuals = self._residuals(some, self.start.map(features))
                    yield basis(features), residuals, self.weights[some]
                    advance(len(some))

        ridge = self._ridge(basis, chunks())
        sampled = basis(self.described.features), self.residuals, self.weights[self.sample]
        known = self._known(kept, rows, keys, checksums)
        return KernelFit(self, basis, ridge, sampled, self.ids[self.sample], known)

    def describe(self, kept: np.ndarray) -> tuple[list[Change], Described]:
        changes = [self.changes[i] for i in kept]
        return changes, self.start.scaler(changes, self.scorer, self.encoded[kept])

    def _residuals(self, rows: np.ndarray, before: np.ndarray) -> np.ndarray:
        """A closed bank's few prompts would teach it to see their intents in foreign pairs too."""
        residuals = self.targets(rows) - before
        residuals[:, AXES:] *= self.training.open or not self.training.learns
        return residuals

    def _ridge(self, basis: Basis, chunks: Iterable[Chunk]) -> Ridge:
        """The start's landmarks stand in for its rows, whose estimates should stay as they are."""
        anchors = self.start.map.landmarks
        zeros = np.zeros((len(anchors), self.residuals.shape[1]), np.float32)
        staying = basis(anchors), zeros, np.full(len(anchors), _ANCHOR, np.float32)
        return Ridge(chain(chunks, [staying]), RIDGE)

    def _basis(self, features: Features, rows: np.ndarray) -> Basis:
        return Basis(choose_landmarks(features, _TARGETS * self.targets(rows)))

    def _known(
        self, kept: np.ndarray, rows: np.ndarray, keys: np.ndarray, checksums: np.ndarray
    ) -> KnownRows:
        """`keys` and `checksums` have an entry for each of `rows`."""
        owners, pairs = np.full(len(self.sample), -1), self.training.is_pair[rows]
        owners[kept] = self.ids[self.sample[kept]]
        stems: Sparse = self.described.stems.moved(owners).summed()
        return KnownRows(
            prompt_ids=self.ids[rows[pairs]],
            snippets=self.training.snippets[rows[pairs]],
            keys=keys[pairs],
            checksums=checksums[pairs],
            stems=stems.heaviest(_MOST_STEMS),
        )


@dataclass(frozen=True)
class KernelFit:
    """What some rows add to the start."""

    whole: RetrievalFit
    basis: Basis
    ridge: Ridge
    sampled: Chunk
    labels: np.ndarray  # of those rows
    known: KnownRows

    @cached_property
    def map(self) -> KernelMap:
        dual = self.basis.dual(self.ridge.coefficients)
        return self.whole.start.map.plus(self.basis.landmarks, dual)

    def model(self) -> KernelModel:
        """A closed bank's prompts are told apart by their text too. An open one's go by intent."""
        model = kernel_model(self.whole.start.scaler, self.map)
        if self.whole.training.open:
            return model
        prompts, classifier = fit_classifier(self.basis, self.sampled[0], self.labels)
        return replace(model, class_prompts=prompts, classifier=classifier)

    def index(self) -> PairIndex:
        before = self.whole.start.known
        return PairIndex.of(
            before.above(self.known) if before else self.known, len(self.whole.prompts)
        )

    def left_out(self) -> np.ndarray:
        """For each row of the whole sample, the estimate of a fit without it."""
        return self.whole.before + self.ridge.left_out(*self.sampled)


def kernel_model(scaler: FeatureScaler, fitted: KernelMap) -> KernelModel:
    prompts, classifier = no_classifier()
    return KernelModel(
        scaler=scaler,
        landmarks=Landmarks.of(fitted.landmarks),
        regression=KernelRegression.of(fitted.dual, fitted.offsets),
        class_prompts=prompts,
        classifier=classifier,
    )
