"""What is learned from the starter bank's text. It ships, so that no user has to compute it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...index import starter
from ...index.bank.pair_index import KnownRows
from ...index.bank.prompt_index import Requests
from ...index.columns import PROMPT
from ...index.encoder.weights import prompt_space, shipped_digest
from ...index.files import digest
from ...index.intents import table
from ...index.models.download import EXPORT_VERSION
from ...index.models.published import PUBLISHED, SCORER
from ...index.vectors.arithmetic import unit
from ...index.vectors.rounded import Rounded
from ...rerank.intents import IntentModel
from ...rerank.leaderboard.tuned_texts import CarrierSet
from ...rerank.leaderboard.word_effects import WordEffects
from ...rerank.ranker import Ranker
from ...rerank.readable.choice import Chooser
from ...rerank.readable.expected_score import ExpectedScore
from .training_set import TrainingSet, prompt_ids

# Raise it when the same rows would be fitted differently, and run scripts/pretrain. Stored banks
# then fit themselves again. tests/retriever/bank/test_fit_version.py fails until you do.
FIT_VERSION = 9


def shipped_file() -> Path:
    return starter.FOLDER / "pretrained.npz"


def source_digest() -> str:
    """A digest of everything that pretraining depends on."""
    intents = (file.read_text("utf-8") for file in table.FILES)
    versions = str(FIT_VERSION), EXPORT_VERSION, PUBLISHED[SCORER].revision, shipped_digest()
    return digest(*versions, starter.text_digest(starter.FOLDER), *intents)


@dataclass(frozen=True, kw_only=True)
class StarterVectors:
    """The starter bank's embeddings, in the order of the texts in `TrainingSet.from_starter`."""

    coordinates: Rounded  # (prompts, AXES): a third of the size of their scorer vectors
    requests: Requests
    origins: np.ndarray
    queries: Rounded  # (pairs, AXES)
    checksums: np.ndarray

    def prompt_vectors(self) -> np.ndarray:
        """The prompts' scorer vectors, rebuilt from their coordinates, of shape (prompts, 768)."""
        space = prompt_space()
        return unit(space.expand(space.from_coordinates(self.coordinates.restored())))

    def known(self, text: TrainingSet, ids: np.ndarray) -> KnownRows:
        """The starter pairs, ready to index. `ids` is (starter prompts,): their ids in the bank."""
        return KnownRows(
            prompt_ids=ids[prompt_ids(text.rows[PROMPT], text.prompts)],
            snippets=text.snippets,
            queries=unit(self.queries.restored()),
            checksums=self.checksums,
        )


@dataclass(frozen=True, kw_only=True)
class Pretrained:
    source: str  # the `source_digest` at the time of pretraining
    vectors: StarterVectors
    intents: IntentModel
    ranker: Ranker
    chooser: Chooser
    expected_score: ExpectedScore
    effects: WordEffects
    carrier_set: CarrierSet
