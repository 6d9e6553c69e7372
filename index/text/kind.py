"""What kind of text an original is, where that is plain to see."""

import re

from .side import SENTENCE_END
from .words import words

GREETING = re.compile(r"(?:\W*Subject:.*\s+)|(?:Dear|Hi|Hello|Hey)\b[^\n]{0,40}[,!:] *\n")
_SUNG = re.compile(r"^\W{0,6}(?:verse|chorus)\b", re.I | re.M)
# A kind, and words of which such a text has at least three.
_TYPICAL = {
    kind: frozenset(typical.split())
    for kind, typical in {
        "recipe": "preheat oven cup cups teaspoon tablespoon tablespoons stir bake simmer whisk",
        "legal document": "hereby herein shall party parties agreement pursuant thereof whereas",
        "scientific article": "study findings researchers hypothesis molecular quantum abstract "
        "methods cells experimental mechanisms particles scientific phenomenon empirical",
        "news article": "announced officials according spokesperson spokesman police authorities "
        "reported senate minister lawmakers legislation government president statement",
        "story": "whispered eyes smiled lived named sighed stared knew felt stood walked looked",
    }.items()
}
_SAMPLE = 3_000  # characters
_SHORT, _LONG = 45, 100  # words, of a sentence and of an article


def kind_of(text: str) -> str:
    """ "text", if it is not."""
    text = text[:_SAMPLE]
    found, lines = words(text), [line for line in text.split("\n") if line.strip()]
    if GREETING.match(text):
        return "email"
    if len(lines) == 1 and len(SENTENCE_END.findall(text)) < 2 and 2 < len(found) < _SHORT:
        return "sentence"
    if len(lines) > 3 and all(len(line) < 75 and line[0] not in "-*•|0123456789" for line in lines):
        return "song" if _SUNG.search(text) else "text" if text.count(":") > 1 else "poem"
    distinct = set(found)
    (second, _), (most, kind) = sorted(
        (len(typical & distinct), kind) for kind, typical in _TYPICAL.items()
    )[-2:]
    is_whole = len(found) > _LONG or kind == "recipe"
    return kind if is_whole and most >= second + 3 - bool(second) else "text"
