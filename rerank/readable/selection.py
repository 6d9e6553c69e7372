"""The reranker's last step: which candidates make the answer and its alternatives."""

import numpy as np

from ...index.bank.intent_index import are_kin
from ...index.intents.checks import OF_GRAMMAR
from ...index.intents.table import FAMILY, ID_OF, NO_INTENT, WITH_SPECIFICS
from ...index.vectors.arithmetic import top, unit
from ..fusion import Belief, Candidates

# What an answer is worth, where naming a true change is worth 1. All were tuned with
# `bench quality` on the dev files.
_WRONG_CLAIM = 0.15  # lower adds second intents more readily, and more of them were not asked for
_WRONG_GRAMMAR = 0.6  # more, for a tense, voice or the like, which often change along the way
_SURE, _BESIDE_SURE = 0.7, 10  # past that probability of one intent, a wrong claim costs more
_MEMBER = 0.17  # for naming a family's true member; higher gives more exact answers
_PLAIN = 0.05  # for "Reword this" alone, which is never wrong; higher says it of more pairs
_DETAIL = 0.12  # for words that no intent explains, unless the reranker is sure of the prompt
_PROPOSED = 0.05  # for our own plain wording, against a bank's
_CLOSENESS = 0.3  # for the expected score, which alone would favour vague prompts
_NAMING = 0.5  # in a closed set: the weight of the log-probability against the expected score
_RULED_OUT = 0.05  # an intent's probability
_SAME_MEANING = 0.5  # the cosine, measured from the mean prompt


def naming(
    belief: Belief, candidates: Candidates, probable: np.ndarray | None = None
) -> np.ndarray:
    """How probably each candidate names a change that was asked for."""
    families = np.sort(FAMILY[candidates.asks])
    families[:, 1:][families[:, 1:] == families[:, :-1]] = NO_INTENT
    probable = _unless_ruled_out(belief, candidates) if probable is None else probable
    return np.maximum(1 - (1 - belief.intents[families]).prod(axis=1), probable)


def _unless_ruled_out(belief: Belief, candidates: Candidates) -> np.ndarray:
    """A prompt can be the best on its list, and still ask for what the pair does not show."""
    asks = candidates.asks
    least = (belief.intents[asks] + (asks == NO_INTENT)).min(axis=1)
    # A bank's specifics are another pair's. This pair's are among the proposals.
    borrowed = WITH_SPECIFICS[asks].any(axis=1) & (candidates.details > 0)
    trust = np.minimum(least / _RULED_OUT, 1) * ~borrowed
    return candidates.probabilities * np.maximum(candidates.stored, trust)


def ranking(belief: Belief, candidates: Candidates, is_open: bool) -> np.ndarray:
    """Best first."""
    closeness = (candidates.vectors @ unit(belief.vector)) ** 3
    probable, asks = candidates.probabilities, candidates.asks
    if not is_open:
        return top(closeness + _NAMING * np.log(probable + 1e-9), len(asks))
    probable = _unless_ruled_out(belief, candidates)
    claims = np.maximum(belief.intents[asks], probable[:, None]) * (asks != NO_INTENT)
    doubts = (asks != NO_INTENT) - claims
    # Beside a near-certain intent, another is more often a second reading of the same edits.
    wrong_claim = _WRONG_CLAIM * (1 + _BESIDE_SURE * max(belief.intents.max() - _SURE, 0))
    plain = _PLAIN * (belief.intents[ID_OF["replaced word"]] < belief.intents[ID_OF["reworded"]])
    merit = (
        naming(belief, candidates, probable)
        - ((wrong_claim + _WRONG_GRAMMAR * OF_GRAMMAR[asks]) * doubts).sum(axis=1)
        - _WRONG_CLAIM * (asks[:, 0] == NO_INTENT) * (1 - probable)
        + _MEMBER * wrong_claim / _WRONG_CLAIM * (claims * (FAMILY[asks] != asks)).sum(axis=1)
        + _DETAIL * np.minimum(candidates.details, 3) * (2 * probable - 1)
        + _PROPOSED * candidates.proposed
        + plain * ((asks[:, 0] == ID_OF["reworded"]) & (asks[:, 1] == NO_INTENT))
        + _CLOSENESS * closeness
        + 2 * candidates.stored
    )
    return top(merit, len(merit))


def distinct(
    candidates: Candidates, order: np.ndarray, mean: np.ndarray, count: int, is_open: bool
) -> list[int]:
    """The best candidates that differ in intent or, where they have none, in meaning."""
    chosen, free = [int(order[0])], np.ones(len(order), bool)
    asks, vague = candidates.asks, candidates.asks[:, 0] == NO_INTENT
    while len(chosen) < count:
        last = chosen[-1]
        likeness = unit(candidates.vectors - mean) @ unit(candidates.vectors[last] - mean)
        # A likeness of one between two texts means that the scorer can read neither.
        alike = (likeness > _SAME_MEANING) & (likeness < 0.9999)
        by_intent = is_open & ~vague & ~vague[last]
        free &= ~np.where(by_intent, are_kin(asks, asks[last]), alike)
        free &= candidates.prompts != candidates.prompts[last]
        if not free.any():
            break
        chosen.append(int(order[free[order].argmax()]))
    return chosen
