"""Candidates that no bank holds: prompts composed of the probable intents, or stated by a reply."""

from functools import lru_cache
from itertools import combinations

import numpy as np

from ...index.bank.intent_index import FIRST_WORDING
from ...index.bank.prompt_index import PromptIndex
from ...index.intents.asked import MOST_INTENTS, asked
from ...index.intents.table import FAMILIES, FAMILY, FIRST_FORM, ID_OF, INTENTS, NO_INTENT
from ...index.vectors.arithmetic import top, unit
from ..fusion import Belief, Candidates

_STATED = 0.8  # the probability that stands in for the reranker's; a reply can misname its job
_MEMBERS = {family: np.flatnonzero(family == FAMILY)[1:] for family in FAMILIES.tolist()}

Proposal = tuple[str, np.ndarray, tuple[int, ...]]  # a prompt, its vector and its intents


def read_off(belief: Belief) -> dict[int, str]:
    """The wordings that most of the pairs gave."""
    return {intent: text for (intent, text), share in belief.readings.items() if share > 0.501}


def likeliest_of(family: int, probabilities: np.ndarray) -> int:
    """The member that has over half of the family's probability, or else the family."""
    member = max(_MEMBERS[family].tolist(), key=probabilities.__getitem__, default=family)
    return member if probabilities[member] > probabilities[family] / 2 else family


def propose(belief: Belief, prompts: PromptIndex, kind: str, count: int) -> Candidates:
    """Each of the `count` likeliest families alone, and the first three together."""
    p, read, vectors = belief.intents, read_off(belief), prompts.intents.wording_vectors

    def alone(intent: int) -> list[Proposal]:
        wordings = [read[intent]] if intent in read else INTENTS[intent].wordings
        first = int(FIRST_WORDING[intent])
        return [(text, vectors[first + n], (intent,)) for n, text in enumerate(wordings)]

    proposals, leading = [], []
    for family in FAMILIES[top(p[FAMILIES], count)].tolist():
        leading.append(likeliest_of(family, p))
        proposals += alone(family) if leading[-1] == family else alone(leading[-1]) + alone(family)
    firsts = {intent: alone(intent)[0] for intent in leading[:MOST_INTENTS]}
    for size in range(2, MOST_INTENTS + 1):
        for intents in combinations(sorted(leading[:MOST_INTENTS], key=_place), size):
            texts, parts, _ = zip(*map(firsts.__getitem__, intents), strict=True)
            proposals.append((composed(texts), sum(parts[1:], parts[0]), intents))
    texts = [text.replace("{}", f"this {kind}", 1) + "." for text, _, _ in proposals]
    probabilities = np.zeros(len(proposals), np.float32)
    stated = read.get(NO_INTENT)
    if stated and (asked(stated).details or not stated.startswith("Rewrite this text to be ")):
        proposals.append((stated, belief.vector, asked(stated).intents))
        texts, probabilities = [*texts, stated], np.append(probabilities, np.float32(_STATED))
    _, parts, asks = zip(*proposals, strict=True)
    unranked = Candidates.unranked(texts, unit(np.array(parts)), asks)
    return unranked._replace(probabilities=probabilities, proposed=np.ones(len(texts), bool))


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
