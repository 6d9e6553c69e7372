"""Fetch each pair's candidate prompts: from faiss, from neighbouring pairs, and by shared words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..difference.pair_encoder import NO_PROMPT, Embeddings
from ..text.hashing import stem_buckets
from ..text.keywords import keywords
from ..vectors.arithmetic import unit
from ..vectors.sparse import Sparse
from .pair_index import Neighbours, PairIndex
from .prompt_index import PromptIndex

# Candidates from each source. More raise the true prompt's recall, and cost the reranker time.
_BY_VECTOR, _NEIGHBOURS, _BY_CLASS, _BY_WORD = 24, 16, 5, 10
_ALL = 80  # a bank of no more prompts than a shortlist holds is ranked whole


@dataclass(frozen=True, kw_only=True)
class Shortlists:
    """A row for each pair of a batch. All are as long, whatever the batch."""

    prompts: PromptIndex
    known: PairIndex
    ids: np.ndarray  # of the candidates, ascending, with NO_PROMPT in the gaps
    stored: np.ndarray  # marks the one under which the bank holds this very pair
    prompt_words: np.ndarray  # the added words' cosine to each one's keywords
    pair_words: np.ndarray  # and to the words that its pairs add
    near_rows: np.ndarray  # of the pair index, nearest first
    near_cosines: np.ndarray
    is_near: np.ndarray  # by candidate and near row: whether the row has that prompt

    @cached_property
    def support(self) -> np.ndarray:
        """The similarity of each candidate's nearest pair."""
        return np.maximum((self.is_near * self.near_cosines[:, None]).max(axis=2), self.stored)

    def neighbours(self, row: int) -> Neighbours:
        return Neighbours(self.known, self.prompts, self.near_rows[row], self.near_cosines[row])


def fetch(
    e: Embeddings, prompts: PromptIndex, known: PairIndex, hidden: np.ndarray | None = None
) -> Shortlists:
    """`hidden` marks prompts to treat as unknown, for cross-validation."""
    near_rows, near_cosines = known.index.search(e.keys, _NEIGHBOURS)
    near_ids, stored = known.prompt_ids[near_rows], known.stored_prompts(e.checksums)[:, None]
    prompt_words = prompts.by_stem.products(_with_specifics(e)).summed()
    pair_words = known.by_stem.products(e.stems).summed()
    ids = np.tile(np.arange(min(len(prompts), _ALL)), (len(e), 1))
    if len(prompts) > _ALL:
        sources = [
            _nearest_prompts(e, prompts),
            near_ids,
            stored,
            e.class_prompts[np.argsort(-e.classes[:, :-1], kind="stable")[:, :_BY_CLASS]],
            prompt_words.best_columns(len(e), _BY_WORD),
            pair_words.best_columns(len(e), _BY_WORD),
        ]
        ids = np.sort(np.hstack(sources))
        # Prompts that the scorer cannot read all tie, and faiss gives no ties.
        ids[:, -1] = ids[:, -1].clip(0)
        ids[:, 1:][ids[:, 1:] == ids[:, :-1]] = NO_PROMPT
    if hidden is not None:
        shown = np.where(hidden[ids], NO_PROMPT, ids)
        ids = np.where((shown != NO_PROMPT).any(axis=1)[:, None], shown, ids)
    return Shortlists(
        prompts=prompts,
        known=known,
        ids=ids,
        stored=(ids == stored) & (ids != NO_PROMPT),
        prompt_words=prompt_words.at(ids),
        pair_words=pair_words.at(ids),
        near_rows=near_rows,
        near_cosines=near_cosines,
        is_near=ids[:, :, None] == near_ids[:, None],
    )


def _nearest_prompts(e: Embeddings, prompts: PromptIndex) -> np.ndarray:
    """The index and the estimates are both half whitened, so that faint axes count too."""
    queries = (e.estimates / np.sqrt(prompts.pca.spread))[:, : prompts.index.width]
    return prompts.index.search(unit(queries), _BY_VECTOR)[0]


def _with_specifics(e: Embeddings) -> Sparse:
    """The words that a rewrite added, and what a check read off it, like a language."""
    read = [keywords(" ".join(c.wordings.values())) if c.wordings else [] for c in e.checked]
    if not any(read):
        return e.stems
    rows = np.repeat(np.arange(len(e)), list(map(len, read)))
    stems = stem_buckets(word for row in read for word in row)
    return Sparse.joined([e.stems, Sparse(rows, stems, np.full(len(rows), 0.5, np.float32))])
