"""What is believed about the prompts of some pairs, and how a group's beliefs become one."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ..index.bank.prompt_index import NO_PROMPT
from ..index.encoder.embedded import PromptStems
from ..index.encoder.weights import prompt_space
from ..index.intents.arrays import indicators, padded
from ..index.intents.asked import asked
from ..index.vectors.arithmetic import PADDING, by_row, top, unit
from .candidates import Candidates
from .shortlists import KEPT

Key = TypeVar("Key")

HINT_SHARE = 0.15  # a hint's share of the fused vector
# A group's pairs strengthen each other in two ways. _POOLED_QUERY is the weight of their mean query
# in a candidate's logit. _POOLED_SHARE is the total weight of the prompts nearest that query, where
# the pairs' own candidates have 1. Both are multiplied by 1 - 1/pairs.
# Tuned on groups from gemma_known and styles_dev.
_POOLED_QUERY, _POOLED_SHARE = 16, 0.3
_HINT_WEIGHT = 4  # the weight, in a candidate's logit, of its cosine to a hint
_AVERAGED = "shares", "estimates", "queries", "intents", "unrelated", "typicality"


@dataclass(frozen=True, kw_only=True)
class Beliefs:
    """What is believed about the true prompt of each pair or group, one row for each.

    A group's numbers are the means of its pairs'.
    """

    ids: np.ndarray  # (rows, KEPT): the fetched prompts' ids, padded with NO_PROMPT
    probabilities: np.ndarray  # (rows, KEPT): the probability that each is the true prompt
    support: np.ndarray  # (rows, KEPT): the similarity of each one's nearest known pair
    stored: np.ndarray  # (rows, KEPT): whether the bank holds this very pair with that prompt
    shares: np.ndarray  # the fetched prompts' share of the fused vector
    estimates: np.ndarray  # the true prompt's compact vector, as estimated before fetching
    queries: np.ndarray
    intents: np.ndarray  # by intent: its probability
    ruled_out: np.ndarray  # by intent: whether the pair, or most of the group, disproves it
    unrelated: np.ndarray  # the probability that the rewrite is not one of this original
    typicality: np.ndarray  # the share of a closed bank's own pairs that are at least as unusual
    pairs: np.ndarray  # how many pairs the row stands for
    near_rows: np.ndarray  # rows of the pair index, nearest first; a group has its first pair's
    near_cosines: np.ndarray
    # For each (intent, wording) that was read off the pairs, the share of the pairs that gave it.
    # The wording under NO_INTENT is a whole prompt, which a reply's wrapping stated.
    readings: list[dict[tuple[int, str], float]]
    # Prompts made from the rewrite's title, each with the mean probability that the true prompt
    # held its words.
    titles: list[dict[str, float]]
    stems: np.ndarray  # this and `stem_shares` are the fields of `PromptStems`
    stem_shares: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def prompt_stems(self) -> PromptStems:
        return PromptStems(self.stems, self.stem_shares)

    def fuse(self, estimates: np.ndarray, fetched: np.ndarray) -> np.ndarray:
        """The expected vector of the true prompt, (rows, width). It is shorter when less sure.

        The estimates are (rows, width), and the fetched prompts' vectors (rows, KEPT, width).
        """
        shares = self.shares[:, None]
        return (1 - shares) * estimates + shares * by_row(self.probabilities, fetched)

    def take(self, rows: Sequence[int]) -> "Beliefs":
        def part(value: np.ndarray | list) -> object:
            return [value[row] for row in rows] if isinstance(value, list) else value[rows]

        return replace(self, **{name: part(value) for name, value in vars(self).items()})

    @classmethod
    def stack(cls, parts: Sequence["Beliefs"]) -> "Beliefs":
        def joined(values: list) -> object:
            is_list = isinstance(values[0], list)
            return [row for rows in values for row in rows] if is_list else np.concatenate(values)

        columns = {name: joined([vars(part)[name] for part in parts]) for name in vars(parts[0])}
        return replace(parts[0], **columns)

    def likeliest(self, table: Candidates) -> list[list[str]]:
        """Each row's fetched prompts, likeliest first."""
        ids = np.take_along_axis(self.ids, top(self.probabilities, KEPT), axis=1)
        return [table.prompts[row[row != NO_PROMPT]].tolist() for row in ids]


def pool(
    beliefs: Beliefs, pairs: int, table: Candidates, search: Callable[[np.ndarray], np.ndarray]
) -> Beliefs:
    """Merge into one row what one or more banks believe about `pairs` pairs that share a prompt.

    The result is the rows' mean, sharpened if there are several pairs, since each is separate
    evidence. Their mean query may lie near prompts that none of them fetched, so `search` is asked
    for those: it maps a query, (1, width), to rows of ids, (banks, KEPT).
    """
    if len(beliefs) == 1:
        return beliefs
    means = {name: vars(beliefs)[name].mean(axis=0, keepdims=True) for name in _AVERAGED}
    means["queries"] = unit(means["queries"])
    ids, weights, sureness = beliefs.ids, beliefs.probabilities / len(beliefs), 1 - 1 / pairs
    if sureness and len(near := search(means["queries"])):
        ids = np.vstack([ids, near])
        weights = np.vstack([weights, (near != NO_PROMPT) * _POOLED_SHARE * sureness / near.size])
    agreeing = _POOLED_QUERY * sureness * (table.keys[ids] @ means["queries"][0])
    ids, weights = _heaviest(ids, weights * np.exp(agreeing))
    stems, stem_shares = _heaviest(beliefs.stems, beliefs.stem_shares / len(beliefs))
    is_kept = beliefs.ids.reshape(1, -1, 1) == ids
    return replace(
        beliefs.take([0]),
        **means,
        ids=ids,
        probabilities=weights / weights.sum(),
        support=(is_kept * beliefs.support.reshape(-1, 1)).max(axis=1),
        stored=(is_kept & beliefs.stored.reshape(-1, 1)).any(axis=1),
        ruled_out=beliefs.ruled_out.mean(axis=0, keepdims=True) > 0.5,
        pairs=np.array([pairs]),
        readings=[_mean_by_key(beliefs.readings)],
        titles=[_mean_by_key(beliefs.titles)],
        stems=stems,
        stem_shares=np.minimum(stem_shares, 1),
    )


def _heaviest(ids: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ids with the highest summed weights, and those sums.

    `ids` is padded. Both arguments are (rows, width), and both results (1, width).
    """
    distinct, inverse = np.unique(np.append(PADDING, ids), return_inverse=True)
    totals = np.bincount(inverse[1:], weights.ravel()).astype(np.float32)
    best = np.zeros((1, ids.shape[1]), int)  # the first of the distinct ids is the padding
    best[0, : len(totals)] = top(totals, ids.shape[1])
    return distinct[best], totals[best]


def _mean_by_key(mappings: list[dict[Key, float]]) -> dict[Key, float]:
    total: Counter = Counter()
    for mapping in mappings:
        total.update(mapping)
    return {key: value / len(mappings) for key, value in total.items()}


def swayed_by_hints(
    beliefs: Beliefs, rows: list[int], hints: list[str], vectors: np.ndarray, table: Candidates
) -> Beliefs:
    """Move the beliefs in `rows` toward their hints, for readable answers.

    `vectors` are the hints' compact vectors, of shape (hints, width).
    """
    estimates, intents, probabilities = (
        array.copy() for array in (beliefs.estimates, beliefs.intents, beliefs.probabilities)
    )
    estimates[rows] += HINT_SHARE * (vectors - estimates[rows])
    wanted = indicators(padded([asked(hint).intents for hint in hints]))
    intents[rows, :-1] += HINT_SHARE * wanted * (1 - intents[rows, :-1])
    likeness = np.vecdot(table.keys[beliefs.ids[rows]], prompt_space().keys(vectors)[:, None])
    weights = probabilities[rows] * np.exp(_HINT_WEIGHT * likeness)
    probabilities[rows] = weights / weights.sum(axis=1, keepdims=True)
    return replace(beliefs, estimates=estimates, intents=intents, probabilities=probabilities)
