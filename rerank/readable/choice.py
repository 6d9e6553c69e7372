"""Gather a belief's candidates, and pick the answer and its alternatives."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...index.bank.intent_index import are_kin
from ...index.encoder.weights import prompt_space
from ...index.intents.asked import about
from ...index.intents.table import NO_INTENT, WITH_SPECIFICS
from ...index.vectors.arithmetic import top, unit
from ..candidates import Candidates, Source
from ..fusion import Belief
from .proposals import propose
from .reranker import Reranker

_FETCHED = 40  # the likeliest of a bank's prompts, that can be the answer
_SAME_MEANING = 0.5  # the cosine, measured from the mean prompt


class Choice(NamedTuple):
    candidates: Candidates  # the answer, and then its alternatives
    chances: np.ndarray  # of being usable or, in a closed bank, of being the very prompt


@dataclass(frozen=True)
class Chooser:
    reranker: Reranker
    wording_vectors: np.ndarray  # of WORDINGS
    names_kinds: bool  # whether an answer calls the text an email, a sentence or the like

    def choose(self, belief: Belief, is_open: bool, kind: str = "text", count: int = 1) -> Choice:
        """A closed bank answers with its likeliest prompt, and an open one by the reranker."""
        candidates = belief.candidates
        chances = merits = candidates.probabilities
        if is_open:
            candidates = gather(belief, self.wording_vectors, kind, count)
            merits, chances = self.reranker.predict(belief, candidates)
        chosen = np.array(_distinct(candidates, top(merits, len(merits)), count, is_open))
        candidates = candidates.take(chosen)
        for at in np.flatnonzero(candidates.sources == Source.STARTER):
            candidates.prompts[at] = about(candidates.prompts[at], kind)
        return Choice(candidates, chances[chosen])


def gather(belief: Belief, wording_vectors: np.ndarray, kind: str, count: int = 1) -> Candidates:
    """All that an open bank may answer with."""
    fetched = belief.candidates
    # A bank's language or replaced word is another pair's. This pair's is among the proposals.
    borrowed = WITH_SPECIFICS[fetched.asks].any(axis=1) | (fetched.sources == Source.TIED)
    usable = np.flatnonzero(~borrowed | fetched.stored)
    fetched = fetched.take(usable[top(fetched.probabilities[usable], _FETCHED)])
    every = Candidates.joined([fetched, propose(belief, wording_vectors, kind, count)])
    is_given = np.isin(every.sources, [Source.STORED, Source.STATED])
    possible = (belief.ruled_out[every.asks] <= 0.5).all(axis=1) | is_given
    return every.take(np.flatnonzero(possible)) if possible.any() else every


def _distinct(candidates: Candidates, order: np.ndarray, count: int, is_open: bool) -> list[int]:
    """The best candidates that differ in intent or, where they have none, in meaning."""
    chosen, free = [int(order[0])], np.ones(len(order), bool)
    asks, vague = candidates.asks, candidates.asks[:, 0] == NO_INTENT
    directions = unit(candidates.vectors - prompt_space().mean)
    while len(chosen) < count:
        last = chosen[-1]
        likeness = directions @ directions[last]
        # A likeness of one between two texts means that the scorer can read neither.
        alike = (likeness > _SAME_MEANING) & ((likeness < 0.9999) | is_open)
        by_intent = is_open & ~vague & ~vague[last]
        free &= ~np.where(by_intent, are_kin(asks, asks[last]), alike)
        free &= candidates.prompts != candidates.prompts[last]
        if not free.any():
            break
        chosen.append(int(order[free[order].argmax()]))
    return chosen
