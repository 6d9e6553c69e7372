"""Fetch each pair's candidate prompts: from faiss, from neighbouring pairs, and by shared words."""

from dataclasses import dataclass

import numpy as np

from ..index.bank.head import Estimates
from ..index.bank.pair_index import PairIndex
from ..index.bank.prompt_index import NO_PROMPT, PromptIndex
from ..index.encoder.embedded import EmbeddedPairs
from ..index.vectors.arithmetic import top
from .intents import Intents

# How many candidates each source gives. More raise the true prompt's recall, but slow the reranker.
_BY_QUERY, _NEIGHBOURS, _BY_CLASS = 40, 24, 5
_WORDS, _BY_WORD = 3, 3
KEPT = 32  # how many candidates are kept after ranking, and so the least width of a shortlist
_ALL = 100  # a bank with at most this many prompts is ranked whole, with no search


@dataclass(frozen=True, kw_only=True)
class Shortlists:
    """The prompts that each pair of a batch may have had, and all that they are ranked by.

    Each array has a row for each pair. A shortlist's width does not depend on the batch.
    """

    embedded: EmbeddedPairs
    intents: Intents
    estimates: Estimates
    prompts: PromptIndex
    known: PairIndex
    ids: np.ndarray  # (pairs, candidates): prompt ids, ascending, with NO_PROMPT in the gaps
    stored: np.ndarray  # (pairs, candidates): whether the bank has this very pair with that prompt
    near_rows: np.ndarray  # (pairs, near rows): rows of the pair index, nearest first
    near_cosines: np.ndarray
    is_near: np.ndarray  # (pairs, near rows, candidates): 1 if the row has that prompt
    support: np.ndarray  # the similarity of each candidate's nearest pair


def fetch(
    embedded: EmbeddedPairs,
    intents: Intents,
    estimates: Estimates,
    prompts: PromptIndex,
    known: PairIndex,
    hidden: np.ndarray | None = None,
) -> Shortlists:
    """Gather each pair's candidate prompts into a shortlist.

    `hidden`, of shape (prompts,), marks prompts to treat as unknown, for cross-validation.
    """
    count, queries = len(embedded), embedded.embeddings.queries
    near_rows, near_cosines = known.index.search(queries, _NEIGHBOURS)
    near_ids = known.prompt_ids[near_rows]
    stored = known.stored_prompts(embedded.checksums)[:, None]
    if len(prompts) <= _ALL:
        ids = np.full((count, max(len(prompts), KEPT)), NO_PROMPT)
        ids[:, : len(prompts)] = np.arange(len(prompts))
    else:
        likeliest_classes = top(estimates.classes[:, :-1], _BY_CLASS)
        by_word = prompts.by_stem.heaviest(embedded.prompt_stems.stems[:, :_WORDS], _BY_WORD)
        sources = [
            prompts.index.search(queries, _BY_QUERY)[0],
            near_ids,
            stored,
            estimates.class_prompts[likeliest_classes],
            by_word.reshape(count, -1),
        ]
        ids = np.concatenate(sources, axis=1)
        ids.sort()
        # Give an empty shortlist the first prompt. It can be empty because prompts that the scorer
        # cannot read all tie, and a search drops results that tie at its cut-off.
        ids[:, -1] = np.maximum(ids[:, -1], 0)
        ids[:, 1:][ids[:, 1:] == ids[:, :-1]] = NO_PROMPT
    if hidden is not None:
        shown = np.where(hidden[ids], NO_PROMPT, ids)
        ids = np.where((shown != NO_PROMPT).any(axis=1)[:, None], shown, ids)
    is_stored = (ids == stored) & (ids != NO_PROMPT)
    is_near = (near_ids[..., None] == ids[:, None]).astype(np.float32)
    return Shortlists(
        embedded=embedded,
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
