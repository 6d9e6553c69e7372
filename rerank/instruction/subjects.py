"""Rules about content: subjects that the rewrites keep leaving out, or putting in.

The clauses that only one text of a pair has are embedded, and each goes to the nearest subject
of subjects.txt. A subject counts as far as one side's clauses are nearer to it than the other's.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...index.models.scorer import Scorer
from ...index.text.sentences import sentences
from ...index.text.side import Side
from ...index.text.words import content_stems, words
from ...index.vectors.arithmetic import top, unit
from .regularity import Observed, Regularity, Tried

_LINES = Path(__file__).with_name("subjects.txt").read_text("utf-8").splitlines()
_ROWS = [line.split(" | ") for line in _LINES if not line.startswith("#")]
_IS_CUT = np.array([row[0].startswith("-") for row in _ROWS])
_CLAUSE_END = re.compile(r"[;(]|, (?=and|but|so|which)| (?=because)")

# These limit the running time: the pairs read, the clauses of a text, and a clause's characters.
_MOST_PAIRS, _MOST_CLAUSES, _LONGEST = 12, 5, 200
_MOST_CARRIED = 0.6  # a clause is skipped if the other text has this share of its content words
# The next three are cosines, taken after subtracting the examples' mean. They were tuned on
# model-written instructions, and so that the groups of templates_dev seldom get a subject.
_FLOOR, _MOST_LEAD = 0.2, 0.2  # a clause under the floor is about something else
_LEAST_LEAD = 0.035  # a subject is proposed only if its mean lead over the pairs exceeds this
_MOST_SUBJECTS = 4


def shared_subjects(pairs: Sequence[Observed], scorer: Scorer) -> Iterator[Tried]:
    """Propose the subjects that the rewrites leave out or put in.

    The `pairs` have their boilerplate removed. Only the first few are read, so only those can count
    as showing a subject.
    """
    pairs = pairs[:_MOST_PAIRS]
    leads = np.array([_leads(pair, scorer) for pair in pairs])
    means = np.minimum(leads, _MOST_LEAD).mean(axis=0)
    for subject in top(means, _MOST_SUBJECTS).tolist():
        if means[subject] > _LEAST_LEAD:
            name, own = _ROWS[subject][0][2:], zip(pairs, leads[:, subject].tolist(), strict=True)
            verdicts = {seen.pair.original: lead > 0 for seen, lead in own if lead}
            part = Regularity(
                f"leave out {name}" if _IS_CUT[subject] else name,
                lambda seen, verdicts=verdicts: verdicts.get(seen.pair.original),
                "subject cut" if _IS_CUT[subject] else "subject added",
                topic=name,
                signals={"lead": 15 * float(means[subject])},
            )
            yes = sum(verdicts.values())
            yield Tried(part, yes, len(verdicts) - yes, 0)


def _leads(seen: Observed, scorer: Scorer) -> np.ndarray:
    """Each subject's lead, as (subjects,): how much nearer it is to the side that should have it.

    That side is the removed clauses for a subject to leave out, and the added ones otherwise.
    """
    old, new = seen.edits.old, seen.edits.new
    cut, added = (_nearness(_own_clauses(*sides), scorer) for sides in ((old, new), (new, old)))
    return np.where(_IS_CUT, cut - added, added - cut)


def _own_clauses(side: Side, other: Side) -> list[str]:
    """The clauses of `side` whose content words the other text mostly lacks."""
    there, carried = content_stems(other.words), {}
    for sentence in sentences(side.text):
        for clause in _CLAUSE_END.split(sentence):
            if len(clause.split()) > 2 and (stems := content_stems(words(clause))):
                carried[clause.strip()[:_LONGEST]] = len(stems & there) / len(stems)
    least = sorted(carried, key=carried.__getitem__)[:_MOST_CLAUSES]
    return [clause for clause in least if carried[clause] < _MOST_CARRIED]


def _nearness(clauses: list[str], scorer: Scorer) -> np.ndarray:
    """Each subject's best cosine among the clauses nearest to it, or _FLOOR, as (subjects,)."""
    if not clauses:
        return np.full(len(_ROWS), _FLOOR, np.float32)
    mean, subjects = _subjects(scorer)
    cosines = unit(scorer.encode(clauses) - mean) @ subjects.T
    return np.where(cosines == cosines.max(axis=1)[:, None], cosines, 0).max(axis=0, initial=_FLOOR)


@lru_cache(maxsize=2)
def _subjects(scorer: Scorer) -> tuple[np.ndarray, np.ndarray]:
    """The examples' mean, (width,), and each subject's direction from it, (subjects, width)."""
    centres = np.array([scorer.encode(row[1:]).mean(axis=0) for row in _ROWS])
    return centres.mean(axis=0), unit(centres - centres.mean(axis=0))
