"""A bank's pairs, embedded once, from which its head and its pair index are fitted."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ...index.bank.head import Head
from ...index.bank.pair_index import KnownRows, PairIndex
from ...index.bank.prompt_index import PromptIndex
from ...index.bank.text_vectors import PairCache
from ...index.columns import ORIGINAL, PROMPT, REWRITTEN
from ...index.encoder.embedded import EmbeddedPairs
from ...index.encoder.pair_encoder import PairEncoder
from ...index.encoder.weights import AXES, prompt_space
from ...index.models.encoders import Encoder
from ...index.pair import Pair
from ...index.progress import task
from .pretrained import FIT_VERSION
from .training_set import TrainingSet, prompt_ids

MOST_SAMPLED = 16_000  # rows that are held in memory, to fit the head and to cross-validate
_CHUNK = 16_000  # rows of a larger bank that are read at once


def sample_of(training: TrainingSet) -> np.ndarray:
    """The sorted row numbers of a repeatable random sample, of at most MOST_SAMPLED rows."""
    return np.sort(np.random.default_rng(0).permutation(len(training.rows))[:MOST_SAMPLED])


def read_pairs(rows: pl.DataFrame) -> list[Pair]:
    pairs = []
    with task("Reading pairs", len(rows)) as advance:
        for texts in rows.select(ORIGINAL, REWRITTEN).iter_rows():
            pairs.append(Pair.read(*texts))
            advance(1)
    return pairs


@dataclass(frozen=True, kw_only=True)
class KnownPairs:
    """A bank's pairs, with the embeddings of a sample of them.

    The methods take 1-D arrays of *positions* in the sample, not row numbers of the training set.
    """

    training: TrainingSet
    prompts: PromptIndex
    before: KnownRows  # the starter bank's pairs, if its prompts can be answers
    row_ids: np.ndarray  # the id of each row's prompt
    sample: np.ndarray  # the sampled rows' numbers in the training set
    embedded: EmbeddedPairs  # the sampled pairs and their embeddings
    differences: np.ndarray  # (sampled rows, width), from `--encoder`; the width is 0 without one
    encoder: PairEncoder
    cache: PairCache

    @classmethod
    def read(
        cls,
        training: TrainingSet,
        prompts: PromptIndex,
        before: KnownRows,
        encoder: PairEncoder,
        text_encoder: Encoder | None,
        folder: Path,
    ) -> "KnownPairs":
        """Read and embed the sample. `folder` keeps the vectors from one fit to the next."""
        sample, cache = sample_of(training), PairCache(folder, FIT_VERSION)
        pairs = read_pairs(training.rows[sample])
        return cls(
            training=training,
            prompts=prompts,
            before=before,
            row_ids=prompt_ids(training.rows[PROMPT], list(prompts.texts)),
            sample=sample,
            embedded=EmbeddedPairs(pairs, cache.embeddings(pairs, encoder)),
            differences=cache.differences(pairs, text_encoder),
            encoder=encoder,
            cache=cache,
        )

    @property
    def ids(self) -> np.ndarray:
        """The prompt id of each sampled row, of shape (sampled rows,)."""
        return self.row_ids[self.sample]

    def head(self, positions: np.ndarray) -> Head:
        """Fit a head to these pairs. Only a closed bank's prompts are few enough to be classes."""
        ids = self.ids[positions]
        coordinates = prompt_space().coordinates(self.prompts.compact[ids])
        classes = ids[:0] if self.training.open else ids
        return Head.fit(
            self.embedded.take(positions), self.differences[positions], coordinates, classes
        )

    def index(self, positions: np.ndarray) -> PairIndex:
        """An exact index of these pairs. It is searched once, so clustering it would not pay."""
        embedded = self.embedded.take(positions)
        rows = self._rows(self.sample[positions], embedded.embeddings.queries, embedded.checksums)
        return PairIndex.build(rows, len(self.prompts), exact=True)

    def whole_index(self) -> PairIndex:
        """An index of all the bank's pairs. Those outside the sample are read a chunk at a time."""
        rows = np.arange(len(self.row_ids))
        queries, checksums = np.zeros((len(rows), AXES), np.float32), np.zeros(len(rows), np.int64)
        queries[self.sample] = self.embedded.embeddings.queries
        checksums[self.sample] = self.embedded.checksums
        others = np.setdiff1d(rows, self.sample)
        with task("Indexing pairs", len(others)) as advance:
            for start in range(0, len(others), _CHUNK):
                chunk = others[start : start + _CHUNK]
                pairs = read_pairs(self.training.rows[chunk])
                queries[chunk] = self.cache.queries(pairs, self.encoder)
                checksums[chunk] = [pair.checksum for pair in pairs]
                advance(len(chunk))
        return PairIndex.build(self._rows(rows, queries, checksums), len(self.prompts))

    def _rows(self, rows: np.ndarray, queries: np.ndarray, checksums: np.ndarray) -> KnownRows:
        """`before`, followed by these rows. `queries` is (rows, AXES); the rest are (rows,)."""
        own = KnownRows(
            prompt_ids=self.row_ids[rows],
            snippets=self.training.snippets[rows],
            queries=queries,
            checksums=checksums,
        )
        return self.before.followed_by(own)
