"""Fetch each pair's candidate prompts: from faiss, from neighbouring pairs, and by shared words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..encoder.changes import Changes
from .head import Estimates
from .pair_index import Neighbours, PairIndex
from .prompt_index import NO_PROMPT, PromptIndex

# Candidates from each source. More raise the true prompt's recall, and cost the reranker time.
_BY_QUERY, _NEIGHBOURS, _BY_CLASS, _BY_WORD = 40, 24, 5, 10
_ALL = 100  # a bank of no more prompts than a shortlist holds is ranked whole


@dataclass(frozen=True, kw_only=True)
class Shortlists:
    """A row for each pair of a batch. All are as long, whatever the batch."""

    prompts: PromptIndex
    known: PairIndex
    ids: np.ndarray  # of the candidates, ascending, with NO_PROMPT in the gaps
    stored: np.ndarray  # marks the one under which the bank holds this very pair
    pair_words: np.ndarray  # the added words' cosine to those that each one's pairs add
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
    changes: Changes,
    estimates: Estimates,
    prompts: PromptIndex,
    known: PairIndex,
    hidden: np.ndarray | None = None,
) -> Shortlists:
    """`hidden` marks prompts to treat as unknown, for cross-validation."""
    count, queries = len(changes), changes.embeddings.queries
    near_rows, near_cosines = known.index.search(queries, _NEIGHBOURS)
    near_ids = known.prompt_ids[near_rows]
    stored = known.stored_prompts(changes.checksums)[:, None]
    pair_words = known.by_stem.products(changes.added_stems).summed()
    ids = np.tile(np.arange(min(len(prompts), _ALL)), (count, 1))
    if len(prompts) > _ALL:
        likeliest_classes = np.argsort(-estimates.classes[:, :-1], kind="stable")[:, :_BY_CLASS]
        sources = [
            prompts.index.search(queries, _BY_QUERY)[0],
            near_ids,
            stored,
            estimates.class_prompts[likeliest_classes],
            prompts.by_stem.products(changes.prompt_stems).summed().best_columns(count, _BY_WORD),
            pair_words.best_columns(count, _BY_WORD),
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
        pair_words=pair_words.at(ids),
        near_rows=near_rows,
        near_cosines=near_cosines,
        is_near=ids[:, :, None] == near_ids[:, None],
    )
