"""Fetch each pair's candidate prompts: from faiss, from neighbouring pairs, and by shared words."""

from dataclasses import dataclass

import numpy as np

from ..index.bank.head import Estimates
from ..index.bank.pair_index import PairIndex
from ..index.bank.prompt_index import NO_PROMPT, PromptIndex
from ..index.encoder.changes import Changes
from ..index.vectors.arithmetic import top
from .intents import Intents

# Candidates from each source. More raise the true prompt's recall, and cost the reranker time.
_BY_QUERY, _NEIGHBOURS, _BY_CLASS = 40, 24, 5
_WORDS, _BY_WORD = 3, 3
KEPT = 32  # the candidates that outlast ranking, and so the least width of a shortlist
_ALL = 100  # a bank of no more prompts than a shortlist holds is ranked whole


@dataclass(frozen=True, kw_only=True)
class Shortlists:
    """The prompts that each pair of a batch may have had, and all that they are ranked by.

    Each array has a row for each pair. A shortlist's width does not depend on the batch.
    """

    changes: Changes
    intents: Intents
    estimates: Estimates
    prompts: PromptIndex
    known: PairIndex
    ids: np.ndarray  # of the candidates, ascending, with NO_PROMPT in the gaps
    stored: np.ndarray  # marks the one under which the bank holds this very pair
    near_rows: np.ndarray  # of the pair index, nearest first
    near_cosines: np.ndarray
    is_near: np.ndarray  # (pairs, near rows, candidates): 1 if the row has that prompt
    support: np.ndarray  # the similarity of each candidate's nearest pair


def fetch(
    changes: Changes,
    intents: Intents,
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
    if len(prompts) <= _ALL:
        ids = np.full((count, max(len(prompts), KEPT)), NO_PROMPT)
        ids[:, : len(prompts)] = np.arange(len(prompts))
    else:
        likeliest_classes = top(estimates.classes[:, :-1], _BY_CLASS)
        by_word = prompts.by_stem.heaviest(changes.prompt_stems.stems[:, :_WORDS], _BY_WORD)
        sources = [
            prompts.index.search(queries, _BY_QUERY)[0],
            near_ids,
            stored,
            estimates.class_prompts[likeliest_classes],
            by_word.reshape(count, -1),
        ]
        ids = np.concatenate(sources, axis=1)
        ids.sort()
        # Prompts that the scorer cannot read all tie, and faiss gives no ties.
        ids[:, -1] = np.maximum(ids[:, -1], 0)
        ids[:, 1:][ids[:, 1:] == ids[:, :-1]] = NO_PROMPT
    if hidden is not None:
        shown = np.where(hidden[ids], NO_PROMPT, ids)
        ids = np.where((shown != NO_PROMPT).any(axis=1)[:, None], shown, ids)
    is_stored = (ids == stored) & (ids != NO_PROMPT)
    is_near = (near_ids[..., None] == ids[:, None]).astype(np.float32)
    return Shortlists(
        changes=changes,
        intents=intents,
        estimates=estimates,
        prompts=prompts,
        known=known,
        ids=ids,
        stored=is_stored,
        near_rows=near_rows,
        near_cosines=near_cosines,
        is_near=is_near,
        support=np.maximum((is_near * near_cosines[..., None]).max(axis=1), is_stored),
    )
