"""What the starter bank's text teaches. It ships, so that no user's machine has to learn it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...index import starter
from ...index.bank.pair_index import KnownRows
from ...index.bank.training_set import TrainingSet, prompt_ids
from ...index.difference.features import Features, FeatureScaler
from ...index.difference.kernel_ridge import KernelMap
from ...index.files import digest
from ...index.intents import table
from ...index.models.download import EXPORT_VERSION
from ...index.models.published import PUBLISHED, SCORER
from ...index.tables import PROMPT
from ...index.vectors.arithmetic import unit
from ...index.vectors.pca import AXES, PCA
from ...index.vectors.rounded import Rounded
from ...index.vectors.sparse import Sparse
from ...rerank.confidence import Confidence
from ...rerank.expected_score import ExpectedScore
from ...rerank.intents import IntentModel
from ...rerank.leaderboard.tuned_texts import CarrierSet
from ...rerank.leaderboard.word_effects import WordEffects
from ...rerank.ranker import Ranker

# Raise it when the same rows would be fitted differently, and run scripts/pretrain. Stored banks
# then fit themselves again. tests/retriever/bank/test_fit_version.py fails until you do.
FIT_VERSION = 7


def shipped_file() -> Path:
    return starter.FOLDER / "pretrained.npz"


def source_digest() -> str:
    """Names all that pretraining depends on."""
    intents = (file.read_text("utf-8") for file in table.FILES)
    versions = str(FIT_VERSION), EXPORT_VERSION, PUBLISHED[SCORER].revision
    return digest(*versions, starter.text_digest(starter.FOLDER), *intents)


@dataclass(frozen=True, kw_only=True)
class Pretrained:
    """Prompts and pairs are in the order of `TrainingSet.of_starter`, which has their texts."""

    source: str  # its digest
    # The prompts
    vectors: Rounded
    asks: np.ndarray
    details: np.ndarray
    stems: Sparse
    wording_vectors: Rounded
    pca: PCA
    # The pairs
    keys: Rounded
    checksums: np.ndarray
    # The pair encoder
    scaler: FeatureScaler
    landmark_words: Sparse
    landmarks: np.ndarray  # in half floats, as are their coefficients
    dual: np.ndarray
    # The later stages
    intents: IntentModel
    ranker: Ranker
    confidence: Confidence
    expected_score: ExpectedScore
    effects: WordEffects
    carrier_set: CarrierSet

    def map(self, pca: PCA) -> KernelMap:
        """The pair encoder's, with its estimates along another bank's axes."""
        dual, offsets = self.dual.astype(np.float32), np.zeros(self.dual.shape[1], np.float32)
        if pca is not self.pca:
            dual[:, :AXES] = dual[:, :AXES] @ (self.pca.axes.T @ pca.axes)
            offsets[:AXES] = pca.coordinates(self.pca.mean)
        landmarks = Features(self.landmark_words, self.landmarks.astype(np.float32))
        return KernelMap(landmarks, dual, offsets)

    def known(self, text: TrainingSet, ids: np.ndarray) -> KnownRows:
        """`ids` has each starter prompt's id in the bank."""
        return KnownRows(
            prompt_ids=ids[prompt_ids(text.rows[PROMPT], text.prompts)[text.is_pair]],
            snippets=text.snippets.filter(text.is_pair),
            keys=unit(self.keys.restored()),
            checksums=self.checksums,
            stems=self.stems.moved(ids),
        )
