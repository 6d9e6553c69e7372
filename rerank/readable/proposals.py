"""Candidates that no bank holds: composed of the probable intents, or read off the reply."""

from collections.abc import Iterator
from functools import lru_cache
from heapq import nlargest
from itertools import combinations

import numpy as np

from ...index.bank.intent_index import FIRST_WORDING
from ...index.intents.asked import MOST_INTENTS, Asked, asked
from ...index.intents.table import FAMILIES, FAMILY, FIRST_FORM, ID_OF, INTENTS, NO_INTENT
from ...index.intents.titled import FAINT
from ...index.vectors.arithmetic import top, unit
from ..candidates import Candidates, Source
from ..fusion import Belief

_FAMILIES, _TITLES = 6, 3  # the likeliest of each, that are proposed
_MEMBER_SHARE = 0.2  # of its family's probability, that a member needs
_SECOND_REQUEST = 0.2  # the probability that each of two intents needs
_MEMBERS = {family: np.flatnonzero(family == FAMILY)[1:] for family in FAMILIES.tolist()}

Proposal = tuple[str, np.ndarray, tuple[int, ...]]  # a prompt, its vector and its intents


def read_off(belief: Belief) -> dict[int, str]:
    """The wordings that most of the pairs gave."""
    return {intent: text for (intent, text), share in belief.readings.items() if share > 0.501}


def likeliest_of(family: int, probabilities: np.ndarray) -> int:
    """The member that has over half of the family's probability, or else the family."""
    member = max(_MEMBERS[family].tolist(), key=probabilities.__getitem__, default=family)
    return member if probabilities[member] > probabilities[family] / 2 else family


def propose(belief: Belief, vectors: np.ndarray, kind: str, count: int) -> Candidates:
    """The likeliest intents alone and in twos, and what the reply calls itself.

    `vectors` are those of WORDINGS, and `count` is the number of answers that are wanted.
    """
    p, read = belief.intents, read_off(belief)

    def alone(intent: int) -> list[Proposal]:
        wordings = [read[intent]] if intent in read else INTENTS[intent].wordings
        first = int(FIRST_WORDING[intent])
        return [(text, vectors[first + n], (intent,)) for n, text in enumerate(wordings)]

    proposals, leading = [], []
    for family in FAMILIES[top(p[FAMILIES], max(count + 2, _FAMILIES))].tolist():
        leading.append(likeliest_of(family, p))
        members = [m for m in _MEMBERS[family].tolist() if p[m] > _MEMBER_SHARE * p[family]]
        proposals += [proposal for intent in (*members, family) for proposal in alone(intent)]
    for intents in combinations(sorted(leading[:MOST_INTENTS], key=_place), 2):
        # A text has one form, so two of those would be two guesses and not two requests.
        if p[list(intents)].min() >= _SECOND_REQUEST and min(intents) < FIRST_FORM:
            texts, parts, _ = zip(*(alone(intent)[0] for intent in intents), strict=True)
            proposals.append((composed(texts), parts[0] + parts[1], intents))
    texts = [text.replace("{}", f"this {kind}", 1) + "." for text, _, _ in proposals]
    parts = [vector for _, vector, _ in proposals]
    requests = [Asked(intents, 0, False) for _, _, intents in proposals]
    sources = [Source.CHECK if read.keys() & set(r.intents) else Source.INTENTS for r in requests]
    for text, source in _self_descriptions(belief, read.get(NO_INTENT, "")):
        # The scorer would take longer than all the rest, so the belief stands in for its vector.
        texts, parts = [*texts, text], [*parts, belief.vector]
        requests, sources = [*requests, asked(text)], [*sources, source]
    candidates = Candidates.from_texts(texts, unit(np.array(parts)), requests)
    return candidates._replace(sources=np.array(sources))


def _self_descriptions(belief: Belief, stated: str) -> Iterator[tuple[str, Source]]:
    """A stated prompt that only names an intent is left to that intent's own wordings."""
    if stated and (asked(stated).details or not stated.startswith("Rewrite this text to be ")):
        yield stated, Source.STATED
    for title in nlargest(_TITLES, belief.titles, key=belief.titles.__getitem__):
        if belief.titles[title] >= FAINT:  # in a group, a title that few pairs have is fainter
            yield title, Source.TITLE


def _place(intent: int) -> int:
    """In a prompt: the likeliest comes first, but for a rewording before and a form after."""
    return int(intent >= FIRST_FORM) - int(FAMILY[intent] == ID_OF["reworded"])


@lru_cache(maxsize=1 << 12)
def composed(wordings: tuple[str, ...]) -> str:
    """ "Make {} shorter" and "Make {} funny" give "Make {} shorter and funny"."""
    clauses, verb = [wordings[0]], wordings[0].partition("{}")[0]
    for wording in wordings[1:]:
        start, _, rest = wording.partition("{}")
        if start == verb and rest and not clauses[-1].endswith("{}"):
            clauses[-1] += f" and{rest}"
        else:
            clauses.append(wording[0].lower() + wording[1:].replace("{}", "it"))
        verb = start
    is_plain = len(clauses) < 3 and not any(" and " in clause for clause in clauses)
    return (" and " if is_plain else ", and ").join(clauses)
