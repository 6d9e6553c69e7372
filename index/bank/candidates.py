"""Fetch each pair's candidate prompts: from faiss, from neighbouring pairs, and by shared words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..difference.pair_encoder import NO_PROMPT, Embedding
from ..text.hashing import stem_buckets
from ..text.keywords import keywords
from ..vectors.arithmetic import top, unit
from .pair_index import Neighbours, PairIndex
from .prompt_index import PromptIndex

# Candidates from each source. More raise the true prompt's recall, and cost the reranker time.
_BY_VECTOR, _BY_NEIGHBOUR, _BY_CLASS, _BY_WORD = 27, 8, 5, 12
_ALL = 80  # a bank of no more prompts than a shortlist holds is ranked whole
_NEIGHBOURS = 24
# How far beyond the mean prompt a query reaches. Less fetches vague prompts, more fetches odd ones.
# Tuned with `bench quality` on the dev files.
_PULL = 2


@dataclass(frozen=True, kw_only=True)
class Shortlist:
    ids: np.ndarray  # of the candidates, ascending
    texts: list[str]
    vectors: np.ndarray
    asks: np.ndarray  # their intents
    details: np.ndarray
    stored: np.ndarray  # marks those under which the bank holds this very pair
    support: np.ndarray  # the similarity of each one's nearest training pair
    estimate: np.ndarray  # the embedding's, as a vector of the scorer
    familiarity: float
    neighbours: Neighbours


def fetch(
    embeddings: Sequence[Embedding],
    prompts: PromptIndex,
    known: PairIndex,
    hidden: np.ndarray | None = None,
) -> list[Shortlist]:
    """`hidden` marks prompts to treat as unknown, for cross-validation."""
    shortlists = []
    by_vector = _nearest_prompts(embeddings, prompts)
    near = known.index.search(known.keys(embeddings), _NEIGHBOURS)
    for e, nearest, (rows, cosines) in zip(embeddings, by_vector, near, strict=True):
        stored = known.stored_prompts(e.checksum)
        neighbours = Neighbours(known, prompts, rows, cosines)
        sources = [
            nearest,
            stored,
            e.similar.ids,
            neighbours.ids[:_BY_NEIGHBOUR],
            e.classes.ids[top(e.classes.scores, _BY_CLASS)],
            _sharing_words(e, prompts),
        ]
        ids = np.unique(np.concatenate(sources)) if len(prompts) > _ALL else np.arange(len(prompts))
        ids = ids[ids != NO_PROMPT]
        if not len(ids):  # prompts that the scorer cannot read all tie, and faiss gives no ties
            ids = np.arange(_ALL)
        if hidden is not None and not hidden[ids].all():
            ids = ids[~hidden[ids]]
        is_stored = (ids[:, None] == stored).any(axis=1)
        support = ((ids[:, None] == e.similar.ids) * e.similar.scores).max(axis=1)
        shortlist = Shortlist(
            ids=ids,
            texts=prompts.texts.take(ids),
            vectors=prompts.vectors[ids],
            asks=prompts.intents.asks[ids],
            details=prompts.intents.details[ids],
            stored=is_stored,
            support=np.maximum(support, is_stored),
            estimate=prompts.pca.vector(e.estimate),
            familiarity=e.familiarity,
            neighbours=neighbours,
        )
        shortlists.append(shortlist)
    return shortlists


def _nearest_prompts(embeddings: Sequence[Embedding], prompts: PromptIndex) -> list[np.ndarray]:
    """Two queries a pair: its estimate, and the same whitened, so that faint axes count too."""
    pca, index = prompts.pca, prompts.index
    centre = pca.mean @ pca.axes
    queries = [[centre + _PULL * e.estimate, e.estimate / pca.spread] for e in embeddings]
    hits = index.search(unit(np.concatenate(queries)[:, : index.width]), _BY_VECTOR)
    return [np.concatenate([a[0], b[0]]) for a, b in zip(hits[::2], hits[1::2], strict=True)]


def _sharing_words(e: Embedding, prompts: PromptIndex) -> np.ndarray:
    """With the words that the rewrite added, or with what a check read off it, like a language."""
    read = stem_buckets(keywords(" ".join(e.checked.wordings.values())))
    stems = np.concatenate([e.added.stems, read])
    weights = np.concatenate([e.added.tf_idf, np.full(len(read), 0.5, np.float32)])
    scores = prompts.by_stem.dot(stems, weights, len(prompts))
    sharing = np.flatnonzero(scores > 0)  # ranking thousands of tied zeros is slow
    return sharing[top(scores[sharing], _BY_WORD)]
