"""Try every rule on a group's pairs, and keep the regularities that most of them show."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from .choices import choices
from .counts import caps, fixed_counts
from .fixed_text import ends, fields, placeholders, stock_text
from .layout import Boilerplate
from .regularity import Observed, Regularity, Tried
from .traits import demanded, forbidden, occasional
from .vocabulary import recurring, vocabulary

Rule = Callable[[Sequence[Observed]], Iterable[Regularity]]

# Smaller groups are searched only for openings, closings and fields, since they often share some
# phrase or trait by chance: on gemma_dev, half of the groups of three did.
FEWEST_SEARCHED = 5


def regularities(
    pairs: Sequence[Observed], boilerplate: Boilerplate, in_english: bool
) -> list[Tried]:
    """Find the regularities that most pairs show.

    Fixed text is looked for in the whole rewrites, and style in the rewrites without boilerplate.
    """
    if len(pairs) < FEWEST_SEARCHED:
        return _tried([ends, fields], pairs)
    found = _tried([ends, fields, placeholders, caps, choices, stock_text], pairs)
    of_the_rest = [fixed_counts, occasional, *[forbidden, demanded] * in_english]
    for tried in _tried(of_the_rest, list(map(boilerplate.without, pairs))):
        found.append(replace(tried, part=boilerplate.around(tried.part)))
    for rule in [*[vocabulary] * in_english, recurring]:
        # A word that an earlier regularity quotes is not reported again.
        said = " ".join(quote for tried in found for quote in tried.part.wording.split('"')[1::2])
        found += _tried([partial(rule, said=said)], pairs)
    return found


def _tried(rules: Iterable[Rule], pairs: Sequence[Observed]) -> list[Tried]:
    counted = (Tried.count(part, pairs) for rule in rules for part in rule(pairs))
    return [tried for tried in counted if tried]
