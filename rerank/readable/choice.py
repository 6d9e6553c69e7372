"""Gather each belief's candidates, and pick the answer and its alternatives."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...index.bank.prompt_index import NO_PROMPT
from ...index.encoder.weights import prompt_space
from ...index.intents.table import NO_INTENT, WITH_SPECIFICS
from ...index.vectors.arithmetic import by_intent, unit
from ..beliefs import Beliefs
from ..candidates import Candidates, Source, shared_terms
from .proposals import propose, wording_table
from .reranker import Lineup, Reranker

_SAME_MEANING = 0.5  # prompts mean the same above this cosine, measured from the mean prompt


class Choice(NamedTuple):
    """The chosen candidates, (rows, count): each belief's answer, and then its alternatives."""

    lineup: Lineup
    places: np.ndarray  # their positions in the lineup
    exists: np.ndarray  # False where no more alternatives were left
    candidates: Candidates
    chances: np.ndarray  # the probability of being usable or, in a closed bank, the true prompt


@dataclass(frozen=True)
class Chooser:
    reranker: Reranker
    wording_vectors: np.ndarray  # the compact vectors of WORDINGS
    names_kinds: bool  # whether an answer calls the text an email, a sentence or the like

    @cached_property
    def wordings(self) -> Candidates:
        return wording_table(self.wording_vectors)

    def choose(self, beliefs: Beliefs, table: Candidates, is_open: bool, count: int = 1) -> Choice:
        """Pick up to `count` distinct candidates for each belief, best first.

        A closed bank picks by probability, and an open one by the reranker's merit.
        """
        lineup = line_up(beliefs, table, self.wordings if is_open else None, count)
        merits = chances = beliefs.probabilities
        if is_open:
            merits, chances = self.reranker.predict(beliefs, lineup)
        merits = np.where(lineup.allowed, merits, -np.inf)
        places, exists = _distinct(lineup.candidates, merits, count, is_open)
        at = np.arange(len(beliefs))[:, None], places
        return Choice(lineup, places, exists, lineup.candidates.select(at), chances[at])


def line_up(
    beliefs: Beliefs, table: Candidates, wordings: Candidates | None, count: int = 1
) -> Lineup:
    """Gather each belief's candidates, and mark those that may be its answer.

    They are its fetched prompts from `table` and, for an open bank, proposals made from the
    `wordings`. A closed bank passes None for those.
    """
    fetched, listed = table.take(beliefs.ids), beliefs.ids != NO_PROMPT
    fetched.sources[beliefs.stored] = Source.STORED
    fused = beliefs.fuse(beliefs.estimates, fetched.vectors)
    if wordings is None:
        return Lineup(fetched, listed, np.zeros(listed.shape, np.float32), fused)
    proposals, allowed, title_shares = propose(beliefs, fused, wordings, count)
    # A fetched prompt that names a language, a replaced word or a topic took it from another pair,
    # so it may not be the answer. This pair's own language or word is among the proposals.
    borrowed = WITH_SPECIFICS[fetched.asks].any(axis=2) | (fetched.sources == Source.TIED)
    allowed = np.concatenate([listed & ~borrowed | beliefs.stored, allowed], axis=1)
    every = Candidates.joined([fetched, proposals], axis=1)
    is_given = (every.sources == Source.STORED) | (every.sources == Source.STATED)
    possible = allowed & (~by_intent(beliefs.ruled_out, every.asks).any(axis=1) | is_given)
    allowed = np.where(possible.any(axis=1, keepdims=True), possible, allowed)
    title_shares = np.concatenate([0 * beliefs.probabilities, title_shares], axis=1)
    return Lineup(every, allowed, title_shares, fused)


def _distinct(
    candidates: Candidates, merits: np.ndarray, count: int, is_open: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Pick the best candidates that differ in intent or, where they have none, in meaning.

    `merits` is (rows, candidates). Returns the picks' positions, and a mask that is False once no
    candidate is left. Both have the shape (rows, count).
    """
    rows = np.arange(len(merits))
    places, exists = np.zeros((len(rows), count), np.int64), np.ones((len(rows), count), bool)
    places[:, 0] = merits.argmax(axis=1)
    if count == 1:
        return places, exists
    directions = unit(candidates.vectors - prompt_space().centre)
    likeness = directions @ directions.mT
    alike = likeness > _SAME_MEANING
    if is_open:
        has_intent = candidates.asks[..., 0] != NO_INTENT
        are_kin = shared_terms(candidates, candidates)[:, 1] > 0
        alike = np.where(has_intent[..., None] & has_intent[:, None], are_kin, alike)
    else:  # a likeness of one between two texts means that the scorer can read neither
        alike &= likeness < 0.9999
    alike |= np.eye(alike.shape[1], dtype=bool)
    for at in range(1, count):
        merits = np.where(alike[rows, places[:, at - 1]], -np.inf, merits)
        places[:, at] = best = merits.argmax(axis=1)
        exists[:, at] = merits[rows, best] > -np.inf
    return places, exists
