"""What a group's main request may be: the reranker's answer, or an intent of its pairs."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ...index.intents.table import FAMILIES, FAMILY, FIRST_FORM, ID_OF, INTENTS, VAGUE
from ...index.vectors.arithmetic import logit, top
from ..answer import Answer
from ..readable.proposals import likeliest_of, read_off
from .regularity import Observed, Regularity, Tried

REQUEST = "request"  # the `Regularity.kind` of a main request
_MOST = 5  # intent families taken from the whole rewrites, and again from their plain prose
_FAINT = 0.03  # the probability under which a pair does not show an intent
_SHORTER, _LONGER = ID_OF["shorter"], ID_OF["longer"]


def requests(pairs: Sequence[Observed], answer: Answer, as_prose: np.ndarray) -> Iterator[Tried]:
    """Propose main requests: the reranker's answer, and the likeliest and the vague intents.

    `as_prose` is (pairs read again, intents + 1). It has the intents of the same rewrites as plain
    prose, where no layout or fixed text drowns out their tone.
    """
    each, read = np.array([pair.intents for pair in pairs]), read_off(answer.readings)
    whole, prose = _pooled(each), _pooled(as_prose)
    wording, length = np.median([(p.change.wording, p.change.length) for p in pairs], axis=0)
    confidence, answered = answer.candidates[0].confidence, FAMILY[list(answer.asks)].tolist()

    def weighed(text: str, family: int, rule: str, is_answer: bool) -> Tried:
        holds = partial(_shows, family, max(each[:, family].mean() / 4, _FAINT / 3))
        is_form, is_vague = family >= FIRST_FORM, family in VAGUE
        signals = {
            "whole": logit(whole[family]),
            "prose": logit(prose[family]),
            "whole, of the best": whole[family] / whole.max(),
            "prose, of the best": prose[family] / prose.max(),
            "answer": is_answer,
            "answer's confidence": is_answer * logit(confidence),
            "form": is_form,
            "form, by wording": is_form * 3 * (wording - 0.5),
            "vague, by wording": is_vague * 3 * (wording - 0.5),
            "length, its way": 3
            * np.clip(length, -0.7, 0.7)
            * ((family == _LONGER) - (family == _SHORTER)),
        }
        topic = INTENTS[family].name if family < len(INTENTS) else ""
        part = Regularity(text, holds, REQUEST, rule, topic, is_vague=is_vague, signals=signals)
        yes = sum(map(holds, pairs))
        return Tried(part, yes, len(pairs) - yes, 0)

    if not answer.is_plain:
        family = answered[0] if answered else len(INTENTS)
        yield weighed(answer.candidates[0].prompt.rstrip("."), family, "specific", True)
    families = [*(FAMILIES[top(pooled[FAMILIES], _MOST)] for pooled in (whole, prose)), VAGUE]
    members = [likeliest_of(family, whole + prose) for family in np.concatenate(families).tolist()]
    by_family = {int(FAMILY[intent]): intent for intent in (*members, *answer.asks)}
    for family, intent in by_family.items():
        text = read.get(intent, INTENTS[intent].wordings[0])
        yield weighed(text, family, INTENTS[family].name, family in answered)


def _pooled(each: np.ndarray) -> np.ndarray:
    """Average (pairs, intents + 1) probabilities over the pairs, by their square roots.

    One pair that shows an intent strongly then counts for less than two that show it half as much.
    """
    return np.sqrt(each).mean(axis=0) ** 2


def _shows(family: int, floor: float, pair: Observed) -> bool:
    """Whether the pair shows an intent family. Every pair shows a request that names no intent."""
    if family in (_SHORTER, _LONGER):
        return (pair.change.length > 0) == (family == _LONGER)
    return family >= len(INTENTS) or family in VAGUE or bool(pair.intents[family] >= floor)
