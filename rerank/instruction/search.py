"""Try every rule on a group's pairs, and keep the regularities that were probably asked for."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from .choices import choices
from .counts import caps, fixed_counts, one_sentence_body
from .fixed_text import ends, fields, placeholders, stock_text
from .layout import Boilerplate
from .regularity import Found, Observed, Regularity
from .traits import demanded, forbidden, occasional
from .vocabulary import recurring, vocabulary

Rule = Callable[[Sequence[Observed]], Iterable[Regularity]]

_SURE = 0.6  # the confidence that a regularity needs; lower finds more, and states more false ones
# The same for a word, where nothing else looks like a rule. Models have favourites of their own.
_SURE_ALONE = 0.975
# Fewer pairs share some phrase or trait by chance: on gemma_dev, half of the groups of three did.
FEWEST_SEARCHED = 5


def regularities(pairs: Sequence[Observed], intents: Sequence[Found]) -> list[Found]:
    """Each on a topic of its own. A word that the `intents` tell of is not told again."""
    of_the_whole: list[Rule] = [ends, fields, placeholders, caps]
    of_the_rest: list[Rule] = [fixed_counts]
    of_words = []
    if len(pairs) >= FEWEST_SEARCHED:
        in_english = all(part.topic != "translated" for part, _ in intents)
        of_the_whole += [choices, stock_text]
        of_the_rest = [
            one_sentence_body,
            fixed_counts,
            occasional,
            *[forbidden, demanded] * in_english,
        ]
        of_words = [*[vocabulary] * in_english, recurring]
    found, boilerplate = _sure(of_the_whole, pairs), Boilerplate(pairs)
    rest = _sure(of_the_rest, list(map(boilerplate.without, pairs)))
    for topic, (part, confidence) in rest.items():
        found.setdefault(topic, (boilerplate.around(part), confidence))
    least = _SURE if found else _SURE_ALONE
    for rule in of_words:
        said = " ".join(part.wording for part, _ in (*intents, *found.values()))
        found |= _sure([partial(rule, said=said)], pairs, least)
    return list(found.values())


def _sure(
    rules: Iterable[Rule], pairs: Sequence[Observed], least: float = _SURE
) -> dict[str, Found]:
    """The first of each topic."""
    found: dict[str, Found] = {}
    for regularity in (regularity for rule in rules for regularity in rule(pairs)):
        if regularity.topic not in found and (confidence := regularity.confidence(pairs)) >= least:
            found[regularity.topic] = regularity, confidence
    return found
