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

PLAIN = 10  # how many wordings of single intents are proposed for each pair
_FAMILIES = 6  # this many of the likeliest families are each sure of a wording among those
_WRITTEN, _TITLES = 5, 3  # the most prompts written for a pair: in all, and from its title
_MEMBER_SHARE = 0.2  # a member needs this share of its family's probability to be proposed
_SECOND_REQUEST = 0.2  # two intents are proposed together only if each is this probable
_MEMBERS = {family: np.flatnonzero(family == FAMILY)[1:].tolist() for family in FAMILIES.tolist()}
_INTENT = np.arange(NO_INTENT).repeat(np.diff(FIRST_WORDING))  # each wording's intent


class _Written(NamedTuple):
    """A proposal that was written for one pair, and not taken from the table of wordings."""

    prompt: str  # a built-in wording has {} in place of "this text"
    asked: Asked
    source: Source
    vector: np.ndarray
    title_share: float = 0


def wording_table(vectors: np.ndarray) -> Candidates:
    """The intents' plain WORDINGS as a table, given their compact vectors, (wordings, width)."""
    read = [Asked((intent,), 0, False) for intent in _INTENT.tolist()]
    return Candidates.from_texts(WORDINGS, vectors, read, [Source.INTENTS] * len(read))


def read_off(readings: dict[tuple[int, str], float]) -> dict[int, str]:
    """The wordings that over half of a group's pairs gave, by intent."""
    return {intent: text for (intent, text), share in readings.items() if share > 0.501}


def likeliest_of(family: int, probabilities: np.ndarray) -> int:
    """The member that has over half of the family's probability, or else the family."""
    member = max(_MEMBERS[family], key=probabilities.item, default=family)
    return member if probabilities.item(member) > probabilities.item(family) / 2 else family


def propose(
    beliefs: Beliefs, fused: np.ndarray, wordings: Candidates, count: int
) -> tuple[Candidates, np.ndarray, np.ndarray]:
    """Each row's proposals, a mask of those that may be an answer, and their title shares.

    All three are (rows, proposals), and `fused` is (rows, width). `Lineup` explains title shares.
    The first PLAIN proposals are wordings of the likeliest intents. Then come the prompts that are
    written for the pair, and further families if many answers are wanted (`count`).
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
            # The more exact wording that was read off the pair replaces the intent's plain ones.
            for intent in read:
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
    """Proposals from what a reply says about itself: the prompt that it states, and its title.

    Running the scorer would take longer than all the rest, so the belief's fused `vector`, of shape
    (width,), stands in for these prompts' own vectors.
    """
    # A stated prompt that only names an intent is left to that intent's own wordings.
    if stated and (
        cached_asked(stated).details or not stated.startswith("Rewrite this text to be ")
    ):
        yield _Written(stated, cached_asked(stated), Source.STATED, vector)
    for title in nlargest(_TITLES, titles, key=titles.__getitem__):
        if titles[title] >= FAINT:  # in a group, a title that few pairs have gets a low share
            yield _Written(title, cached_asked(title), Source.TITLE, vector, titles[title])


def _requests(
    p: np.ndarray, families: list[int], read: dict[int, str], vectors: np.ndarray
) -> Iterator[_Written]:
    """Proposals for the likely intents that were `read` off the pair, then for two intents at once.

    `p` has each intent's probability, and `vectors`, (wordings, width), are those of WORDINGS.
    """
    likely = [
        i for i in read if FAMILY[i] in families[:_FAMILIES] and p[i] > _MEMBER_SHARE * p[FAMILY[i]]
    ]
    leading = [likeliest_of(f, p) for f in families[:MOST_INTENTS] if p.item(f) >= _SECOND_REQUEST]
    leading = sorted(
        (intent for intent in leading if p.item(intent) >= _SECOND_REQUEST), key=_place
    )
    # Never join two forms: a text has only one, so they would be rival guesses, not two requests.
    twos = [two for two in combinations(leading, 2) if min(two) < FIRST_FORM]
    for intents in [*zip(likely), *twos]:
        text = composed(tuple(read.get(i, INTENTS[i].wordings[0]) for i in intents))
        source = Source.INTENTS if read.keys().isdisjoint(intents) else Source.CHECK
        vector = vectors[FIRST_WORDING[intents[0]]] + vectors[FIRST_WORDING[intents[-1]]]
        yield _Written(text, Asked(intents, 0, False), source, vector)


def _place(intent: int) -> int:
    """The sort key for the intents in a prompt: a rewording goes first, and a form goes last.

    The others tie, and so stay in their order of probability.
    """
    return int(intent >= FIRST_FORM) - int(FAMILY[intent] == ID_OF["reworded"])


@lru_cache(maxsize=1 << 12)
def composed(wordings: tuple[str, ...]) -> str:
    """Join wordings: "Make {} shorter" and "Make {} funny" give "Make {} shorter and funny"."""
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
