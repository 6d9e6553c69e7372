"""Fuse the estimate, the candidates and the mean prompt into one belief about the prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..index.exact import top, unit
from ..index.texts import Texts
from .shortlist import SAME_PAIR, SIGNALS, Shortlist

CANDIDATE_SHARE = 0.4  # of the vector; the rest is the estimate, which leans to the mean prompt
HINT_SHARE = 0.15
_MOST_CANDIDATES = 150
_SUPPORT = SIGNALS.index("nearest_pair")


@dataclass(frozen=True)
class Belief:
    vector: np.ndarray  # the expected embedding of the true prompt; shorter when less sure
    estimate: np.ndarray  # the same, before the candidates had their say
    prompts: list[str]
    vectors: np.ndarray
    probabilities: np.ndarray
    support: np.ndarray  # by prompt: the similarity of its nearest known pair
    familiarity: float
    pairs: int = 1


def fuse(
    shortlist: Shortlist, probabilities: np.ndarray, texts: Texts, novelty: float, is_open: bool
) -> Belief:
    """The more surely the bank holds the prompt, the more its candidates count."""
    # Among a bank's own few prompts, the best can be very probable and still wrong.
    trusted = is_open or shortlist.signals[:, _SUPPORT].max() >= SAME_PAIR
    share = max(CANDIDATE_SHARE, 1 - novelty, float(probabilities.max()) if trusted else 0)
    return Belief(
        (1 - share) * shortlist.estimate + share * (probabilities @ shortlist.vectors),
        shortlist.estimate,
        texts.take(shortlist.prompts),
        shortlist.vectors,
        probabilities,
        shortlist.signals[:, _SUPPORT],
        shortlist.familiarity,
    )


def merge(beliefs: Sequence[Belief]) -> Belief:
    """One belief from several pairs of a prompt, or from several banks."""
    if len(beliefs) == 1:
        return beliefs[0]
    pairs = np.array([belief.pairs for belief in beliefs], np.float32)
    shares = pairs / pairs.sum()
    texts = np.array([text for belief in beliefs for text in belief.prompts], object)
    prompts, first, spots = np.unique(texts, return_index=True, return_inverse=True)
    weighted = [share * b.probabilities for share, b in zip(shares, beliefs, strict=True)]
    probabilities = np.bincount(spots, np.concatenate(weighted)).astype(np.float32)
    support = np.zeros(len(prompts), np.float32)
    np.maximum.at(support, spots, np.concatenate([belief.support for belief in beliefs]))
    kept = np.sort(top(probabilities, _MOST_CANDIDATES))
    return Belief(
        shares @ np.array([belief.vector for belief in beliefs]),
        shares @ np.array([belief.estimate for belief in beliefs]),
        prompts[kept].tolist(),
        np.concatenate([belief.vectors for belief in beliefs])[first[kept]],
        probabilities[kept],
        support[kept],
        float(shares @ [belief.familiarity for belief in beliefs]),
        int(pairs.sum()),
    )


def hinted(belief: Belief, vector: np.ndarray, share: float = HINT_SHARE) -> Belief:
    """Lean toward a prompt from elsewhere, such as another model's guess."""
    return replace(belief, vector=(1 - share) * belief.vector + share * vector)


def ranking(belief: Belief, is_open: bool) -> np.ndarray:
    """The candidates, best first, for a readable answer.

    Closeness to the vector is the expected score, which alone would favour vague prompts.
    Probability favours the prompt that names the change, and decides in a closed set.
    """
    closeness = (belief.vectors @ unit(belief.vector)) ** 3
    naming = 0.008 if is_open else 0.5
    merit = closeness + naming * np.log(belief.probabilities + 1e-9)
    return top(merit, len(merit))


def distinct(belief: Belief, order: np.ndarray, mean: np.ndarray, count: int) -> list[int]:
    """The best candidates that differ in meaning."""
    if count == 1:
        return [int(order[0])]
    directions = unit(belief.vectors[order] - mean)
    chosen = [0]
    kinship = directions @ directions[0]
    for _ in range(count - 1):
        # A kinship of one between two texts means that the scorer can read neither.
        free = (kinship < 0.5) | (kinship > 0.9999)
        free[chosen] = False
        if not free.any():
            break
        chosen.append(int(free.argmax()))
        kinship = np.maximum(kinship, directions @ directions[chosen[-1]])
    return order[chosen].tolist()
