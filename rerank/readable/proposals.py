"""Candidates that no bank holds: composed of the probable intents, or read off the reply."""

from collections.abc import Iterator
from functools import lru_cache
from heapq import nlargest
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from ...index.intents.arrays import FIRST_WORDING, WORDINGS
from ...index.intents.asked import MOST_INTENTS, Asked
from ...index.intents.table import FAMILIES, FAMILY, FIRST_FORM, ID_OF, INTENTS, NO_INTENT
from ...index.intents.titled import FAINT
from ...index.vectors.arithmetic import top, unit
from ..beliefs import Beliefs
from ..candidates import Candidates, Source, cached_asked

PLAIN = 10  # wordings of single intents that are proposed for each pair
_FAMILIES = 6  # the likeliest, which each have a wording among those
_WRITTEN, _TITLES = 5, 3  # the most prompts that are written for a pair, and of those from titles
_MEMBER_SHARE = 0.2  # of its family's probability, that a member needs
_SECOND_REQUEST = 0.2  # the probability that each of two intents needs
_MEMBERS = {family: np.flatnonzero(family == FAMILY)[1:].tolist() for family in FAMILIES.tolist()}
_INTENT = np.arange(NO_INTENT).repeat(np.diff(FIRST_WORDING))  # by wording


class _Written(NamedTuple):
    prompt: str  # one of our own wordings has {} for "this text"
    asked: Asked
    source: Source
    vector: np.ndarray
    title_share: float = 0


def wording_table(vectors: np.ndarray) -> Candidates:
    """Of WORDINGS, from their compact vectors."""
    read = [Asked((intent,), 0, False) for intent in _INTENT.tolist()]
    return Candidates.from_texts(WORDINGS, vectors, read, [Source.INTENTS] * len(read))


def read_off(readings: dict[tuple[int, str], float]) -> dict[int, str]:
    """The wordings that most of the pairs gave."""
    return {intent: text for (intent, text), share in readings.items() if share > 0.501}


def likeliest_of(family: int, probabilities: np.ndarray) -> int:
    """The member that has over half of the family's probability, or else the family."""
    member = max(_MEMBERS[family], key=probabilities.item, default=family)
    return member if probabilities.item(member) > probabilities.item(family) / 2 else family


def propose(
    beliefs: Beliefs, fused: np.ndarray, wordings: Candidates, count: int
) -> tuple[Candidates, np.ndarray, np.ndarray]:
    """Each row's proposals, which of them may be an answer, and how like a title each one reads.

    The first PLAIN are wordings of the likeliest intents. Then come the prompts that are written
    for the pair, and further families if many answers are wanted (`count`).
    """
    p, rows = beliefs.intents, np.arange(len(beliefs))[:, None]
    families = FAMILIES[top(p[:, FAMILIES], max(count + 1, _FAMILIES))]
    firsts = FIRST_WORDING[families]
    scores = (p * (p > _MEMBER_SHARE * p[:, FAMILY]))[:, _INTENT]
    scores[rows, firsts[:, :_FAMILIES]] += 1
    blanks = np.zeros((len(rows), _WRITTEN), np.int64)
    ids = np.concatenate([top(scores, PLAIN), blanks, firsts[:, _FAMILIES:]], axis=1)
    proposals, allowed = wordings.take(ids), np.ones(ids.shape, bool)
    allowed[:, PLAIN : PLAIN + _WRITTEN] = False
    places, written, title_shares = [], [], np.zeros(ids.shape, np.float32)
    has_second = p[rows[:, 0], families[:, 1]] >= _SECOND_REQUEST
    for row, is_composed in enumerate(has_second.tolist()):
        if is_composed or beliefs.readings[row] or beliefs.titles[row]:
            read = read_off(beliefs.readings[row])
            for intent in read:  # the more exact wording takes the place of its own
                allowed[row] &= proposals.asks[row, :, 0] != intent
            own = [
                *_self_descriptions(read.get(NO_INTENT, ""), beliefs.titles[row], fused[row]),
                *_requests(p[row], families[row].tolist(), read, wordings.vectors),
            ]
            written += islice(own, _WRITTEN)
            places += [(row, PLAIN + slot) for slot in range(min(len(own), _WRITTEN))]
    if written:
        texts, read, sources, vectors, shares = zip(*written, strict=True)
        made = Candidates.from_texts(texts, unit(np.array(vectors)), read, sources)
        at = tuple(np.array(places).T)
        allowed[at], title_shares[at] = True, shares
        for column, values in zip(proposals, made, strict=True):
            column[at] = values
    return proposals, allowed, title_shares


def _self_descriptions(
    stated: str, titles: dict[str, float], vector: np.ndarray
) -> Iterator[_Written]:
    """What the reply calls itself. The scorer would take longer than all the rest, so the fused
    `vector` stands in for these prompts' own."""
    # A stated prompt that only names an intent is left to that intent's own wordings.
    if stated and (
        cached_asked(stated).details or not stated.startswith("Rewrite this text to be ")
    ):
        yield _Written(stated, cached_asked(stated), Source.STATED, vector)
    for title in nlargest(_TITLES, titles, key=titles.__getitem__):
        if titles[title] >= FAINT:  # in a group, a title that few pairs have is fainter
            yield _Written(title, cached_asked(title), Source.TITLE, vector, titles[title])


def _requests(
    p: np.ndarray, families: list[int], read: dict[int, str], vectors: np.ndarray
) -> Iterator[_Written]:
    """The likely intents that were `read` off the pair, and then each two that are both probable.

    `p` has the intents' probabilities, and `vectors` are those of WORDINGS.
    """
    likely = [
        i for i in read if FAMILY[i] in families[:_FAMILIES] and p[i] > _MEMBER_SHARE * p[FAMILY[i]]
    ]
    leading = [likeliest_of(f, p) for f in families[:MOST_INTENTS] if p.item(f) >= _SECOND_REQUEST]
    leading = sorted(
        (intent for intent in leading if p.item(intent) >= _SECOND_REQUEST), key=_place
    )
    # A text has one form, so two of those would be two guesses and not two requests.
    twos = [two for two in combinations(leading, 2) if min(two) < FIRST_FORM]
    for intents in [*zip(likely), *twos]:
        text = composed(tuple(read.get(i, INTENTS[i].wordings[0]) for i in intents))
        source = Source.INTENTS if read.keys().isdisjoint(intents) else Source.CHECK
        vector = vectors[FIRST_WORDING[intents[0]]] + vectors[FIRST_WORDING[intents[-1]]]
        yield _Written(text, Asked(intents, 0, False), source, vector)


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
