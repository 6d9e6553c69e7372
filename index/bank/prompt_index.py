"""The prompts that a bank can answer with, and what is known about each."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..models.scorer import Scorer
from ..text.hashing import BUCKETS, stem_buckets
from ..text.keywords import keywords
from ..vectors.arithmetic import lengths, unit
from ..vectors.faiss_index import FaissIndex
from ..vectors.pca import PCA
from ..vectors.sparse import Postings, Sparse
from ..vectors.string_array import StringArray
from .intent_index import IntentIndex

_SEARCHED_AXES = 96
_MOST_KEYWORDS = 8
_MOST_SHARING = 48  # prompts that one word leads to; it bounds a look-up's time


@dataclass(frozen=True, kw_only=True)
class PromptIndex:
    """A prompt's *id* is its row. Rows are sorted by text, so ties go the same way anywhere."""

    texts: StringArray
    vectors: np.ndarray
    pca: PCA
    coordinates: np.ndarray
    lengths: np.ndarray  # of the coordinates, and of the same whitened
    medoid: str  # the prompt nearest the mean
    index: FaissIndex
    by_stem: Postings  # of its keywords
    meanings: np.ndarray  # of its keywords, as a static vector
    intents: IntentIndex

    @classmethod
    def of(
        cls, texts: list[str], vectors: np.ndarray, pca: PCA, intents: IntentIndex, scorer: Scorer
    ) -> "PromptIndex":
        found = [keywords(text) for text in texts]
        counts = list(map(len, found))
        stems = stem_buckets(chain.from_iterable(found))
        idf = np.log1p(len(texts) / np.bincount(stems)[stems], dtype=np.float32)
        words = Sparse(np.repeat(np.arange(len(texts)), counts), stems, idf)
        meanings = map(scorer.meaning, found, np.split(idf, np.cumsum(counts)))
        coordinates = pca.coordinates(vectors)
        return cls(
            texts=StringArray.of(texts),
            vectors=vectors,
            pca=pca,
            coordinates=coordinates,
            lengths=np.hstack([lengths(coordinates), lengths(coordinates / pca.spread)]),
            medoid=texts[int((vectors @ pca.mean).argmax())],
            index=FaissIndex.build(unit((coordinates / np.sqrt(pca.spread))[:, :_SEARCHED_AXES])),
            by_stem=by_stem(words.heaviest(_MOST_KEYWORDS)),
            meanings=unit(np.array(list(meanings))),
            intents=intents,
        )

    def __len__(self) -> int:
        return len(self.vectors)


def by_stem(words: Sparse) -> Postings:
    """From a row of stems for each prompt."""
    return Postings.of(words.unit().transposed().heaviest(_MOST_SHARING).transposed(), BUCKETS)
