"""What kind of text an original is, where that is plain to see."""

from ..index.pair import Pair
from ..index.text.shape import GREETING
from ..index.text.side import SENTENCE_END
from ..index.text.words import words

# Each kind's typical words. A text needs at least three of them to count as that kind.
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
_ALL_TYPICAL = frozenset().union(*_TYPICAL.values())
_SAMPLE, _SAMPLE_WORDS = 3_000, 500  # how much of a text is read, in characters and in words
_SHORT, _LONG = 45, 100  # a sentence is under _SHORT words, and an article is over _LONG


def kind_of(pair: Pair) -> str:
    """A noun for the original, such as "email". It is "text" where no kind is plain to see."""
    text = pair.original[:_SAMPLE]
    found = pair.words[0][:_SAMPLE_WORDS]
    lines = [line for line in text.split("\n") if line.strip()]
    if GREETING.match(text):
        return "email"
    if len(lines) == 1 and 2 < len(found) < _SHORT and len(SENTENCE_END.findall(text)) < 2:
        return "sentence"
    if len(lines) > 3 and all(len(line) < 75 and line[0] not in "-*•|0123456789" for line in lines):
        is_sung = any(words(line)[:1] in (["verse"], ["chorus"]) for line in lines)
        return "song" if is_sung else "text" if text.count(":") > 1 else "poem"
    distinct = _ALL_TYPICAL.intersection(found)
    (second, _), (most, kind) = sorted(
        (len(typical & distinct), kind) for kind, typical in _TYPICAL.items()
    )[-2:]
    is_whole = len(found) > _LONG or kind == "recipe"
    return kind if is_whole and most >= second + 3 - bool(second) else "text"
