"""Fuse the estimate, the candidates and the mean prompt into one belief about the prompt."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..index.bank.candidates import Shortlists
from ..index.bank.intent_index import indicators, padded
from ..index.bank.pair_index import Neighbours
from ..index.difference.pair_encoder import NO_PROMPT, Embeddings
from ..index.intents.asked import asked
from ..index.intents.table import NO_INTENT
from ..index.vectors.arithmetic import top
from .foreign import Typicality

# Shares of the fused vector, tuned with `bench quality` on the dev files. The rest is the estimate,
# which leans to the mean prompt: safer, and vaguer.
CANDIDATE_SHARE = 0.4
HINT_SHARE = 0.15
_KEPT = 32  # candidates of a pair; the rest have next to no probability
_MOST_CANDIDATES = 150  # that a merged belief keeps


class Candidates(NamedTuple):
    """An entry in each for each candidate."""

    prompts: np.ndarray  # of strings
    vectors: np.ndarray
    asks: np.ndarray
    details: np.ndarray
    probabilities: np.ndarray
    support: np.ndarray
    stored: np.ndarray
    proposed: np.ndarray  # in our own plain wording

    @classmethod
    def joined(cls, parts: Iterable["Candidates"]) -> "Candidates":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def unranked(
        cls, prompts: Sequence[str], vectors: np.ndarray, asks: Sequence[Sequence[int]]
    ) -> "Candidates":
        """Prompts that no bank holds, and that so stand on their intents alone."""
        zeros = np.zeros(len(prompts), np.float32)
        texts, no = np.array(prompts, object), zeros > 0
        return cls(texts, vectors, padded(asks), zeros, zeros, zeros, no, no)

    def likeliest(self, count: int) -> list[str]:
        return self.prompts[top(self.probabilities, count)].tolist()

    def take(self, positions: np.ndarray) -> "Candidates":
        return Candidates(*(column[positions] for column in self))


@dataclass(frozen=True, kw_only=True)
class Belief:
    vector: np.ndarray  # the expected embedding of the true prompt; shorter when less sure
    estimate: np.ndarray  # the same, before the candidates had their say
    familiarity: float
    intents: np.ndarray  # by intent: its probability or, in a group, its share of the pairs
    # Wordings that were read off the pairs, by their intent, with the share of pairs that gave
    # each. NO_INTENT's is a whole prompt, which a reply's wrapping stated.
    readings: dict[tuple[int, str], float]
    unrelated: float
    typicality: float  # the share of a closed bank's pairs that are as unlike its others
    neighbours: Neighbours
    pairs: int = 1
    candidates: Candidates


@dataclass(frozen=True)
class Fusion:
    novelty: float  # from 0 to 1: how far to expect prompts that the bank lacks
    open: bool  # whether answers may come from outside the bank's own prompts
    typicality: Typicality

    def __call__(
        self, e: Embeddings, lists: Shortlists, intents: np.ndarray, probabilities: np.ndarray
    ) -> Iterator[Belief]:
        """The more surely the bank holds the prompt, the more its candidates count."""
        prompts, rows = lists.prompts, np.arange(len(e))[:, None]
        merits = np.where(lists.ids == NO_PROMPT, -1, probabilities)
        best = rows, np.argsort(-merits, kind="stable")[:, :_KEPT]
        ids, found, stored = lists.ids[best], probabilities[best], lists.stored[best]
        found /= found.sum(axis=1, keepdims=True)
        estimates, support = prompts.pca.vectors(e.estimates), lists.support[best]
        asks, details = prompts.intents.asks[ids], prompts.intents.details[ids]
        for row, count in enumerate((ids != NO_PROMPT).sum(axis=1).tolist()):
            at, is_stored = (row, slice(count)), bool(stored[row].any())
            candidates = Candidates(
                prompts=np.array(prompts.texts.take(ids[at]), object),
                vectors=prompts.vectors[ids[at]],
                asks=asks[at],
                details=details[at],
                probabilities=found[at],
                support=support[at],
                stored=stored[at],
                proposed=np.zeros(count, bool),
            )
            # Among a bank's own few prompts, the best can be very probable and still wrong.
            trusted = float(found[row, 0]) if self.open or is_stored else 0
            share = max(CANDIDATE_SHARE, 1 - self.novelty, trusted)
            # A stored pair is the bank's own, and a prompt without pairs has none to compare with.
            has_pairs = lists.known.counts[ids[row, 0]] and not is_stored
            stated = {NO_INTENT: e.stated[row]} if e.stated[row] else {}
            yield Belief(
                vector=(1 - share) * estimates[row] + share * (found[at] @ candidates.vectors),
                estimate=estimates[row],
                familiarity=float(e.familiarity[row]),
                intents=intents[row],
                readings=dict.fromkeys((e.checked[row].wordings | stated).items(), 1.0),
                unrelated=0 if is_stored else e.unrelated[row],
                typicality=self.typicality(e.measures[row], intents[row]) if has_pairs else 1,
                neighbours=lists.neighbours(row),
                candidates=candidates,
            )


def merge(beliefs: Sequence[Belief]) -> Belief:
    """One belief from several pairs of a prompt, or from several banks."""
    if len(beliefs) == 1:
        return beliefs[0]
    pairs = np.array([belief.pairs for belief in beliefs], np.float32)
    shares = pairs / pairs.sum()
    readings: Counter[tuple[int, str]] = Counter()
    for share, belief in zip(shares.tolist(), beliefs, strict=True):
        readings.update({key: share * part for key, part in belief.readings.items()})
    return Belief(
        vector=shares @ np.array([belief.vector for belief in beliefs]),
        estimate=shares @ np.array([belief.estimate for belief in beliefs]),
        familiarity=float(shares @ [belief.familiarity for belief in beliefs]),
        intents=shares @ np.array([belief.intents for belief in beliefs]),
        readings=dict(readings),
        unrelated=float(shares @ [belief.unrelated for belief in beliefs]),
        typicality=float(shares @ [belief.typicality for belief in beliefs]),
        neighbours=beliefs[0].neighbours,
        pairs=int(pairs.sum()),
        candidates=_merged([belief.candidates for belief in beliefs], shares),
    )


def _merged(lists: list[Candidates], shares: np.ndarray) -> Candidates:
    every = Candidates.joined(lists)
    _, first, inverse = np.unique(every.prompts, return_index=True, return_inverse=True)
    weighted = every.probabilities * np.repeat(shares, [len(part.prompts) for part in lists])
    support = np.zeros(len(first), np.float32)
    np.maximum.at(support, inverse, every.support)
    distinct = every.take(first)._replace(
        probabilities=np.bincount(inverse, weighted).astype(np.float32),
        support=support,
        stored=np.bincount(inverse, every.stored) > 0,
    )
    return distinct.take(np.sort(top(distinct.probabilities, _MOST_CANDIDATES)))


def hinted(belief: Belief, vector: np.ndarray, share: float = HINT_SHARE) -> Belief:
    """Lean toward a prompt from elsewhere, such as another model's guess."""
    return replace(belief, vector=(1 - share) * belief.vector + share * vector)


def hinted_intents(belief: Belief, hint: str) -> Belief:
    wanted = np.append(indicators(padded([asked(hint).intents]))[0], np.float32(0))
    return replace(belief, intents=belief.intents + HINT_SHARE * wanted * (1 - belief.intents))
