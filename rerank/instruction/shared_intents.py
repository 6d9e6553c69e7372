"""The intents that a group's pairs share."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from ...index.intents.checks import OF_GRAMMAR
from ...index.intents.table import FAMILIES, FAMILY, ID_OF, INTENTS
from ...index.vectors.arithmetic import logit, sigmoid, top
from ..answer import Answer
from ..readable.proposals import likeliest_of, read_off
from .regularity import Found, Observed, Regularity, share
from .search import FEWEST_SEARCHED

# The mean probability that a further intent needs, or its share of the first one's. Lower finds
# more parts, and more false ones. Tuned on model-written instructions and on templates_dev.
_FURTHER, _RIVAL, _FAINT = 0.3, 0.75, 0.1
_ANYWAY = [ID_OF["reworded"], ID_OF["improved"]]  # every rewrite is these
_GROWS_ANYWAY = 1.3  # times the original's length
_SUMMARY = 0.65  # times that length, at most
_SHRINKS = 0.12  # what it adds to the probability of "shorter" that nearly all rewrites are
_MOST = 3
TONES = frozenset(
    """formal casual polite confident engaging funny positive neutral calm simpler archaic
    pirate""".split()
)
_TONE = 0.2  # the mean probability that a tone needs, where it also leads every other intent


def shared_intents(
    pairs: Sequence[Observed], answer: Answer, rivals: np.ndarray | float
) -> Iterator[Found]:
    """Likeliest first, each with its confidence. There is always one."""
    each = np.array([pair.intents for pair in pairs])
    pooled = _pooled(each)
    ratios = np.array([len(pair.pair.rewritten) / len(pair.pair.original) for pair in pairs])
    weight = len(pairs) / (len(pairs) + 3)
    if np.median(ratios) < _GROWS_ANYWAY:
        pooled[ID_OF["longer"] == FAMILY] *= 1 - weight
    if share((ratios < 1).tolist()) < 0.75:
        pooled[ID_OF["shorter"] == FAMILY] *= 1 - weight / 2
    else:  # few rewrites come out shorter unasked
        pooled[ID_OF["shorter"]] += (1 - pooled[ID_OF["shorter"]]) * weight * _SHRINKS
    if np.median(ratios) > _SUMMARY:
        pooled[ID_OF["summary"]] = 0
    leads = pooled - np.minimum(rivals, pooled) / 3
    leads[_ANYWAY] = np.minimum(leads[_ANYWAY], _FAINT + pooled[_ANYWAY] / 10)
    families = FAMILIES[top(leads[FAMILIES], _MOST)].tolist()

    assert answer.belief, "a group that shows nothing has no instruction"
    read, best = read_off(answer.belief), answer.candidates[0]
    covered = set(FAMILY[list(answer.asks)].tolist())
    if answer.is_plain:
        for intent in answer.asks:
            part, _ = _part(int(FAMILY[intent]), each, pooled, read, intent)
            yield part, best.confidence ** (1 / len(answer.asks))
    else:
        topic = INTENTS[FAMILY[answer.asks[0]]].name if answer.asks else ""
        yield Regularity(best.prompt.rstrip("."), _unrefuted(covered), topic=topic), best.confidence
    for family in families:
        further = pooled[family] >= _FURTHER * (1 + OF_GRAMMAR[family]) and family not in _ANYWAY
        rival = leads[family] >= max(_RIVAL * leads[families[0]], _FAINT) and family not in _ANYWAY
        most_show = 2 * (each[:, family] >= _floor(each, family)).sum() > len(pairs)
        if (
            family not in covered
            and most_show
            and (further or rival)
            and len(pairs) >= FEWEST_SEARCHED
        ):
            yield _part(family, each, pooled, read, likeliest_of(family, pooled))


def shared_tone(pairs: Sequence[Observed], as_prose: np.ndarray) -> list[Found]:
    """From the intents of the same rewrites as plain prose, where no layout drowns it out."""
    pooled = _pooled(as_prose)
    pooled[ID_OF["shorter"]] /= 2  # the layout's words are gone
    family = int(FAMILIES[pooled[FAMILIES].argmax()])
    if INTENTS[family].name not in TONES or pooled[family] < _TONE:
        return []
    return [
        _part(
            family,
            np.array([pair.intents for pair in pairs]),
            pooled,
            {},
            likeliest_of(family, pooled),
        )
    ]


def _part(
    family: int, each: np.ndarray, pooled: np.ndarray, read: dict[int, str], intent: int
) -> Found:
    part = Regularity(
        read.get(intent, INTENTS[intent].wordings[0]),
        partial(_shows, family, _floor(each, family)),
        topic=INTENTS[family].name,
    )
    return part, _confidence(len(each), float(pooled[family]))


def _floor(each: np.ndarray, family: int) -> float:
    """The probability from which a pair shows the family."""
    return float(each[:, family].mean()) / 4


def _pooled(each: np.ndarray) -> np.ndarray:
    """One loud pair counts for less than two quiet ones."""
    return np.sqrt(each).mean(axis=0) ** 2


def _confidence(pairs: int, probability: float) -> float:
    return float(sigmoid(logit(probability) + min(math.log(pairs), 2.3)))


def _shows(family: int, floor: float, pair: Observed) -> bool:
    growth = len(pair.pair.rewritten) - len(pair.pair.original)
    by_length = {ID_OF["shorter"]: growth < 0, ID_OF["longer"]: growth > 0}
    return by_length.get(family, bool(pair.intents[family] >= floor))


def _unrefuted(families: set[int]) -> Callable[[Observed], bool]:
    return lambda pair: all(pair.intents[family] > _FAINT / 3 for family in families)
