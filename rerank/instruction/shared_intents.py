"""The intents that a group's pairs share."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from ...index.intents.checks import OF_GRAMMAR
from ...index.intents.table import FAMILIES, FAMILY, ID_OF, INTENTS, VAGUE
from ...index.vectors.arithmetic import logit, sigmoid, top
from ..answer import Answer
from ..readable.proposals import likeliest_of, read_off
from .regularity import Found, Observed, Regularity, share
from .search import FEWEST_SEARCHED

# The mean probability that a further intent needs. Lower finds more parts, and more false ones.
# Tuned on model-written instructions and on templates_dev.
_FURTHER = 0.3
_FAINT = 0.03  # the probability under which a pair does not show an intent
_GROWS_ANYWAY = 1.3  # times the original's length
_SUMMARY = 0.65  # times that length, at most
_SHRINKS = 0.12  # what it adds to the probability of "shorter" that nearly all rewrites are
_MOST = 3
TONES = frozenset(
    """formal casual polite confident engaging funny positive neutral calm simpler archaic
    pirate""".split()
)
_TONE = 0.2  # the mean probability that a tone needs, where it also leads every other intent


def shared_intents(pairs: Sequence[Observed], answer: Answer) -> Iterator[Found]:
    """The reranker's answer, and then any further intent that most pairs show."""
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

    read, best = read_off(answer.readings), answer.candidates[0]
    covered = set(FAMILY[list(answer.asks)].tolist())
    if answer.is_plain:
        for intent in answer.asks:
            part, _ = _part(intent, each, pooled, read)
            yield part, best.confidence ** (1 / len(answer.asks))
    else:
        topic = INTENTS[FAMILY[answer.asks[0]]].name if answer.asks else ""
        yield Regularity(best.prompt.rstrip("."), _unrefuted(covered), topic=topic), best.confidence
    for family in FAMILIES[top(pooled[FAMILIES], _MOST)].tolist():
        is_new = family not in covered and family not in VAGUE and len(pairs) >= FEWEST_SEARCHED
        most_show = 2 * (each[:, family] >= _floor(each, family)).sum() > len(pairs)
        if is_new and most_show and pooled[family] >= _FURTHER * (1 + OF_GRAMMAR[family]):
            yield _part(likeliest_of(family, pooled), each, pooled, read)


def shared_tone(pairs: Sequence[Observed], as_prose: np.ndarray) -> list[Found]:
    """From the intents of the same rewrites as plain prose, where no layout drowns it out."""
    pooled = _pooled(as_prose)
    pooled[ID_OF["shorter"]] /= 2  # the layout's words are gone
    family = int(FAMILIES[pooled[FAMILIES].argmax()])
    if INTENTS[family].name not in TONES or pooled[family] < _TONE:
        return []
    each = np.array([pair.intents for pair in pairs])
    return [_part(likeliest_of(family, pooled), each, pooled, {})]


def _part(intent: int, each: np.ndarray, pooled: np.ndarray, read: dict[int, str]) -> Found:
    family = int(FAMILY[intent])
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
    return lambda pair: all(pair.intents[family] > _FAINT for family in families)
