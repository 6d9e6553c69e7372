"""The prompts that a bank can answer with, and what is known about each."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..models.scorer import Scorer
from ..text.hashing import BUCKETS, stem_buckets
from ..text.keywords import keywords
from ..vectors.arithmetic import unit
from ..vectors.faiss_index import FaissIndex
from ..vectors.pca import AXES, PCA
from ..vectors.postings import Postings
from ..vectors.string_array import StringArray
from .intent_index import IntentIndex

_MOST_ON_ALL_AXES = 9_000  # prompts; more are searched on the first half, in half the time
_MOST_KEYWORDS = 8


@dataclass(frozen=True, kw_only=True)
class PromptIndex:
    """A prompt's *id* is its row. Rows are sorted by text, so ties go the same way anywhere."""

    texts: StringArray
    vectors: np.ndarray
    pca: PCA
    coordinates: np.ndarray
    medoid: int  # the id of the prompt nearest the mean
    index: FaissIndex
    keywords: np.ndarray  # a padded row of vocabulary entries for each prompt
    keyword_idf: np.ndarray  # zero for padding
    vocabulary_stems: np.ndarray
    vocabulary_vectors: np.ndarray
    by_stem: Postings
    intents: IntentIndex

    @classmethod
    def of(
        cls, texts: list[str], vectors: np.ndarray, pca: PCA, intents: IntentIndex, scorer: Scorer
    ) -> "PromptIndex":
        found = [keywords(text) for text in texts]
        counts = Counter(word for row in found for word in row)
        vocabulary = {word: entry for entry, word in enumerate(["", *sorted(counts)])}
        entries = np.zeros((len(texts), _MOST_KEYWORDS), np.int32)
        for row, row_words in zip(entries, found, strict=True):
            rarest = sorted(row_words, key=counts.__getitem__)[:_MOST_KEYWORDS]
            row[: len(rarest)] = [vocabulary[word] for word in rarest]
        idf = np.array([0, *(np.log1p(len(texts) / counts[w]) for w in sorted(counts))])
        weights = idf[entries].astype(np.float32)
        stems = stem_buckets(list(vocabulary))
        searched = AXES if len(texts) <= _MOST_ON_ALL_AXES else AXES // 2
        return cls(
            texts=StringArray.of(texts),
            vectors=vectors,
            pca=pca,
            coordinates=pca.coordinates(vectors),
            medoid=int((vectors @ pca.mean).argmax()),
            index=FaissIndex.build(vectors @ pca.axes[:, :searched]),
            keywords=entries,
            keyword_idf=weights,
            vocabulary_stems=stems,
            vocabulary_vectors=scorer.word_vectors(list(vocabulary)),
            by_stem=Postings.of(list(stems[entries]), list(unit(weights)), BUCKETS),
            intents=intents,
        )

    def __len__(self) -> int:
        return len(self.vectors)
