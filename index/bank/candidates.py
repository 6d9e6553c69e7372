"""Fetch each pair's candidate prompts: from faiss, from neighbouring pairs, and by shared words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..difference.pair_encoder import NO_PROMPT, AddedWords, Embedding, PromptScores
from ..vectors.arithmetic import top, unit
from .pair_index import KnownPair, PairIndex
from .prompt_index import PromptIndex

# Candidates from each source. More raise the true prompt's recall, and cost the reranker time.
_BY_VECTOR, _BY_NEIGHBOUR, _BY_CLASS, _BY_WORD = 27, 8, 5, 12
_ALL = 80  # a bank of no more prompts than a shortlist holds is ranked whole
_NEIGHBOURS, _EXAMPLES = 24, 3
# How far beyond the mean prompt a query reaches. Less fetches vague prompts, more fetches odd ones.
# Tuned with `bench quality` on the dev files.
_PULL = 2


@dataclass(frozen=True, kw_only=True)
class Shortlist:
    ids: np.ndarray  # of the candidates, ascending
    texts: list[str]
    vectors: np.ndarray
    stored: np.ndarray  # marks those under which the bank holds this very pair
    support: np.ndarray  # the similarity of each one's nearest training pair
    estimate: np.ndarray  # the embedding's, as a vector of the scorer
    familiarity: float
    neighbours: PromptScores  # the prompts and cosines of the pair index's nearest pairs
    examples: tuple[KnownPair, ...]  # the first of those, to be shown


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
        neighbours = PromptScores(known.prompt_ids[rows], cosines)
        sources = [
            nearest,
            stored,
            e.similar.ids,
            neighbours.ids[:_BY_NEIGHBOUR],
            e.classes.ids[top(e.classes.scores, _BY_CLASS)],
            _sharing_words(e.added, prompts),
        ]
        ids = np.unique(np.concatenate(sources)) if len(prompts) > _ALL else np.arange(len(prompts))
        ids = ids[ids != NO_PROMPT]
        if not len(ids):  # prompts that the scorer cannot read all tie, and faiss gives no ties
            ids = np.arange(_ALL)
        if hidden is not None and not hidden[ids].all():
            ids = ids[~hidden[ids]]
        is_stored = (ids[:, None] == stored).any(axis=1)
        support = ((ids[:, None] == e.similar.ids) * e.similar.scores).max(axis=1)
        shown = zip(rows[:_EXAMPLES].tolist(), cosines.tolist(), strict=False)
        shortlist = Shortlist(
            ids=ids,
            texts=prompts.texts.take(ids),
            vectors=prompts.vectors[ids],
            stored=is_stored,
            support=np.maximum(support, is_stored),
            estimate=prompts.pca.vector(e.estimate),
            familiarity=e.familiarity,
            neighbours=neighbours,
            examples=tuple(known.known_pair(*hit, prompts.texts) for hit in shown),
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


def _sharing_words(added: AddedWords, prompts: PromptIndex) -> np.ndarray:
    scores = prompts.by_stem.dot(added.stems, added.tf_idf, len(prompts))
    sharing = np.flatnonzero(scores > 0)  # ranking thousands of tied zeros is slow
    return sharing[top(scores[sharing], _BY_WORD)]
