"""Fuse the estimate, the candidates and the mean prompt into one belief about the prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..index.bank.candidates import Shortlist
from ..index.bank.pair_index import KnownPair
from ..index.vectors.arithmetic import top

# Shares of the fused vector, tuned with `bench quality` on the dev files. The rest is the estimate,
# which leans to the mean prompt: safer, and vaguer.
CANDIDATE_SHARE = 0.4
HINT_SHARE = 0.15
_MOST_CANDIDATES = 150  # that a merged belief keeps


@dataclass(frozen=True, kw_only=True)
class Belief:
    vector: np.ndarray  # the expected embedding of the true prompt; shorter when less sure
    estimate: np.ndarray  # the same, before the candidates had their say
    familiarity: float
    examples: tuple[KnownPair, ...]
    pairs: int = 1
    # The rest have an entry for each candidate.
    prompts: list[str]
    vectors: np.ndarray
    probabilities: np.ndarray
    support: np.ndarray
    stored: np.ndarray


@dataclass(frozen=True)
class Fusion:
    novelty: float  # from 0 to 1: how far to expect prompts that the bank lacks
    open: bool  # whether answers may come from outside the bank's own prompts

    def __call__(self, shortlist: Shortlist, probabilities: np.ndarray) -> Belief:
        """The more surely the bank holds the prompt, the more its candidates count."""
        # Among a bank's own few prompts, the best can be very probable and still wrong.
        trusted = self.open or shortlist.stored.any()
        share = max(CANDIDATE_SHARE, 1 - self.novelty, float(probabilities.max()) if trusted else 0)
        return Belief(
            vector=(1 - share) * shortlist.estimate + share * (probabilities @ shortlist.vectors),
            estimate=shortlist.estimate,
            familiarity=shortlist.familiarity,
            examples=shortlist.examples,
            prompts=shortlist.texts,
            vectors=shortlist.vectors,
            probabilities=probabilities,
            support=shortlist.support,
            stored=shortlist.stored,
        )


def merge(beliefs: Sequence[Belief]) -> Belief:
    """One belief from several pairs of a prompt, or from several banks."""
    if len(beliefs) == 1:
        return beliefs[0]
    pairs = np.array([belief.pairs for belief in beliefs], np.float32)
    shares = pairs / pairs.sum()
    texts = np.array([text for belief in beliefs for text in belief.prompts], object)
    prompts, first, inverse = np.unique(texts, return_index=True, return_inverse=True)
    weighted = [share * b.probabilities for share, b in zip(shares, beliefs, strict=True)]
    probabilities = np.bincount(inverse, np.concatenate(weighted)).astype(np.float32)
    support = np.zeros(len(prompts), np.float32)
    np.maximum.at(support, inverse, np.concatenate([belief.support for belief in beliefs]))
    kept = np.sort(top(probabilities, _MOST_CANDIDATES))
    stored = np.bincount(inverse, np.concatenate([belief.stored for belief in beliefs])) > 0
    return Belief(
        vector=shares @ np.array([belief.vector for belief in beliefs]),
        estimate=shares @ np.array([belief.estimate for belief in beliefs]),
        familiarity=float(shares @ [belief.familiarity for belief in beliefs]),
        examples=beliefs[0].examples,
        pairs=int(pairs.sum()),
        prompts=prompts[kept].tolist(),
        vectors=np.concatenate([belief.vectors for belief in beliefs])[first[kept]],
        probabilities=probabilities[kept],
        support=support[kept],
        stored=stored[kept],
    )


def hinted(belief: Belief, vector: np.ndarray, share: float = HINT_SHARE) -> Belief:
    """Lean toward a prompt from elsewhere, such as another model's guess."""
    return replace(belief, vector=(1 - share) * belief.vector + share * vector)
