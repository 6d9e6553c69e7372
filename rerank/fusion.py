"""Fuse the estimate, the candidates and the mean prompt into one belief about the prompt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ..index.bank.candidates import Shortlists
from ..index.bank.head import Estimates
from ..index.bank.intent_index import indicators, padded
from ..index.bank.pair_index import Neighbours
from ..index.bank.prompt_index import NO_PROMPT
from ..index.encoder.changes import Changes
from ..index.encoder.weights import prompt_space
from ..index.intents.asked import asked
from ..index.intents.table import NO_INTENT
from ..index.intents.titled import titled_prompts
from ..index.text.hashing import stem_buckets
from ..index.vectors.arithmetic import log_softmax, top, unit
from ..index.vectors.sparse import Sparse
from .candidates import Candidates, Source
from .foreign import Typicality
from .intents import Intents

Key = TypeVar("Key")

# Shares of the fused vector, tuned with `bench quality` on the dev files. The rest is the estimate,
# which leans to the mean prompt: safer, and vaguer.
CANDIDATE_SHARE = 0.4
HINT_SHARE = 0.15
_KEPT = 40  # candidates of a pair; the rest have next to no probability
_MOST_CANDIDATES = 150  # that a merged belief keeps
# How far pairs that agree strengthen each other: the weight of their mean query in a candidate's
# logit. Tuned on gemma_dev's groups of three.
_POOLED_QUERY = 8
_HINT_WEIGHT = 4  # of a candidate's cosine to a hint, in its logit
_WORDS_READ = 400  # of the original


@dataclass(frozen=True, kw_only=True)
class Belief:
    """In a group, each number is the mean over the pairs. A *stem* is the bucket of one."""

    vector: np.ndarray  # the expected embedding of the true prompt; shorter when less sure
    estimate: np.ndarray  # the same, before the candidates had their say
    query: np.ndarray
    intents: np.ndarray  # by intent: its probability
    ruled_out: np.ndarray  # by intent: 1 if the pair disproves it
    # Wordings that were read off the pairs, by their intent, with the share of pairs that gave
    # each. NO_INTENT's is a whole prompt, which a reply's wrapping stated.
    readings: dict[tuple[int, str], float]
    titles: dict[str, float]  # prompts made of the rewrite's title, and how like one it reads
    prompt_stems: dict[int, float]  # of the rewrite: the probability that the prompt held each
    added_stems: dict[int, float]  # 1 for each that only the rewrite has
    original_stems: dict[int, float]  # 1 for each of the original's
    unrelated: float  # the probability that the rewrite is not one of this original
    typicality: float  # the share of a closed bank's pairs that are as unlike its others
    neighbours: Neighbours
    pairs: int = 1
    candidates: Candidates


@dataclass(frozen=True)
class Fusion:
    novelty: float  # from 0 to 1: how far to expect prompts that the bank lacks
    open: bool  # whether answers may come from outside the bank's own prompts
    typicality: Typicality

    def beliefs(
        self,
        changes: Changes,
        estimates: Estimates,
        intents: Intents,
        lists: Shortlists,
        probabilities: np.ndarray,
    ) -> Iterator[Belief]:
        """The more surely the bank holds the prompt, the more its candidates count."""
        e, vectors = changes.embeddings, prompt_space().vectors(estimates.coordinates)
        for row, pair in enumerate(changes.pairs):
            listed = np.flatnonzero(lists.ids[row] != NO_PROMPT)
            at = row, listed[top(probabilities[row, listed], _KEPT)]
            found, is_stored = probabilities[at] / probabilities[at].sum(), lists.stored[at].any()
            candidates = Candidates.from_bank(lists.prompts, lists.ids[at])
            candidates = candidates._replace(
                probabilities=found,
                support=lists.support[at],
                sources=np.where(lists.stored[at], Source.STORED, candidates.sources),
            )
            # Among a bank's own few prompts, the best can be very probable and still wrong.
            trusted = float(found[0]) if self.open or is_stored else 0
            share = max(CANDIDATE_SHARE, 1 - self.novelty, trusted)
            # A stored pair is the bank's own, and a prompt without pairs has none to compare with.
            has_pairs = lists.known.counts[lists.ids[at][0]] and not is_stored
            stated = {NO_INTENT: changes.stated[row]} if changes.stated[row] else {}
            originals = stem_buckets(set(pair.words[0][:_WORDS_READ])).tolist()
            yield Belief(
                vector=(1 - share) * vectors[row] + share * (found @ candidates.vectors),
                estimate=vectors[row],
                query=e.queries[row],
                intents=intents.probabilities[row],
                ruled_out=intents.ruled_out[row].astype(np.float32),
                readings=dict.fromkeys((intents.wordings[row] | stated).items(), 1.0),
                titles=titled_prompts(pair, e.prompt_words(row)),
                prompt_stems=_row(changes.prompt_stems, row),
                added_stems=dict.fromkeys(_row(changes.added_stems, row), 1.0),
                original_stems=dict.fromkeys(originals, 1.0),
                unrelated=0 if is_stored else float(e.status("unrelated")[row]),
                typicality=self.typicality.p_value(e, row) if has_pairs else 1,
                neighbours=lists.neighbours(row),
                candidates=candidates,
            )


def _row(stems: Sparse, row: int) -> dict[int, float]:
    start, end = stems.rows.searchsorted([row, row + 1])
    return dict(
        zip(stems.columns[start:end].tolist(), stems.values[start:end].tolist(), strict=True)
    )


def merge(beliefs: Sequence[Belief]) -> Belief:
    """The mean belief of several pairs of a prompt, or of several banks."""
    if len(beliefs) == 1:
        return beliefs[0]
    pairs = np.array([belief.pairs for belief in beliefs], np.float32)
    shares = pairs / pairs.sum()
    arrays, numbers = (
        ("vector", "estimate", "query", "intents", "ruled_out"),
        ("unrelated", "typicality"),
    )
    mappings = "readings", "titles", "prompt_stems", "added_stems", "original_stems"

    def each(name: str) -> list:
        return [getattr(belief, name) for belief in beliefs]

    return replace(
        beliefs[0],
        **{name: shares @ np.array(each(name)) for name in arrays},
        **{name: float(shares @ each(name)) for name in numbers},
        **{name: _mean_by_key(each(name), shares) for name in mappings},
        pairs=int(pairs.sum()),
        candidates=_merged(each("candidates"), shares),
    )


def pooled(belief: Belief) -> Belief:
    """A group's mean belief, made surer: its pairs are separate pieces of evidence."""
    if belief.pairs == 1:
        return belief
    query = unit(belief.query)
    agreeing = _POOLED_QUERY * (1 - 1 / belief.pairs) * (belief.candidates.keys @ query)
    return replace(_reweighted(belief, agreeing), query=query)


def _mean_by_key(mappings: list[dict[Key, float]], shares: np.ndarray) -> dict[Key, float]:
    total: Counter = Counter()
    for share, mapping in zip(shares.tolist(), mappings, strict=True):
        total.update({key: share * value for key, value in mapping.items()})
    return dict(total)


def _merged(lists: list[Candidates], shares: np.ndarray) -> Candidates:
    every = Candidates.joined(lists)
    _, first, inverse = np.unique(every.prompts, return_index=True, return_inverse=True)
    weighted = every.probabilities * np.repeat(shares, [len(part.prompts) for part in lists])
    support = np.zeros(len(first), np.float32)
    np.maximum.at(support, inverse, every.support)
    distinct = every.take(first)._replace(
        probabilities=np.bincount(inverse, weighted).astype(np.float32),
        support=support,
        sources=np.where(
            np.bincount(inverse, every.stored) > 0, Source.STORED, every.sources[first]
        ),
    )
    return distinct.take(np.sort(top(distinct.probabilities, _MOST_CANDIDATES)))


def _reweighted(belief: Belief, logits: np.ndarray) -> Belief:
    logits = np.log(belief.candidates.probabilities + np.float32(1e-30)) + logits
    candidates = belief.candidates._replace(probabilities=np.exp(log_softmax(logits)))
    return replace(belief, candidates=candidates)


def hinted(belief: Belief, vector: np.ndarray, share: float = HINT_SHARE) -> Belief:
    """Move the fused vector toward a prompt from elsewhere, such as another model's guess."""
    return replace(belief, vector=(1 - share) * belief.vector + share * vector)


def swayed_by_hint(belief: Belief, hint: str, vector: np.ndarray) -> Belief:
    """Let a hint count in a readable answer: in the vector, the intents and the candidates."""
    wanted = np.append(indicators(padded([asked(hint).intents]))[0], np.float32(0))
    intents = belief.intents + HINT_SHARE * wanted * (1 - belief.intents)
    likeness = belief.candidates.keys @ prompt_space().keys(vector[None])[0]
    return _reweighted(replace(hinted(belief, vector), intents=intents), _HINT_WEIGHT * likeness)
