"""Each kind of regularity is found where it is planted, and none where nothing is."""

import pytest
from unprompt.index.text.pair import Pair
from unprompt.rerank.instruction import counts, phrases, traits
from unprompt.rerank.instruction.regularity import Observed, Regularity

THINGS = "kettle ladder pillow bucket candle mirror basket hammer".split()
ENDS = ["", " Call me.", " It is old. I regret it.", " Sadly it broke, and nobody came to mend it."]
ORIGINALS = [
    f"The {thing} in room {n} isn't cheap! Its color is dull.{ENDS[n % 4]}"
    for n, thing in enumerate(THINGS)
]


def found(rewrite):
    pairs = [Observed(Pair(o, rewrite(o, t)), None) for o, t in zip(ORIGINALS, THINGS, strict=True)]
    finders = [phrases.ends, phrases.fields, phrases.placeholders, counts.fixed_counts, counts.caps]
    finders += [traits.demanded, traits.forbidden, lambda pairs: phrases.vocabulary(pairs, "")]
    finders += [lambda pairs: phrases.recurring(pairs, "")]
    return [r.wording for find in finders for r in find(pairs) if r.confidence(pairs) > 0.6]


@pytest.mark.parametrize(
    ("rewrite", "wording"),
    [
        (lambda o, t: f"Good news, friends! {o}", 'begin with "Good news, friends! The"'),
        (lambda o, t: f"{o} Write to us any time.", 'end with "Write to us any time."'),
        (lambda o, t: f"Item: {t}\nFault: {o}", 'use the headings "Item:" and "Fault:"'),
        (lambda o, t: o.replace(t, "[ITEM]"), "put in placeholders such as [ITEM]"),
        (lambda o, t: f"- {t}\n- dear\n- {o}", "use exactly three bullet points"),
        (lambda o, t: o.replace("cheap", "affordable"), 'say "affordable" instead of "cheap"'),
        (lambda o, t: o.replace("!", f"! Worth knowing: {t}s rust."), 'include "Worth knowing:"'),
        (lambda o, t: o.replace("color", "colour"), "use British spelling"),
        (lambda o, t: o.replace("isn't", "is not"), "avoid contractions"),
        (lambda o, t: o.replace("!", "."), "avoid exclamation marks"),
        (lambda o, t: f"{o} Order a new {t} today.", "end with a call to action"),
        (lambda o, t: f"This {t} is both dear and rather dull now", "keep it to 10 words or fewer"),
    ],
)
def test_a_planted_regularity_is_found(rewrite, wording):
    assert wording in found(rewrite)


def test_what_the_originals_have_already_is_no_regularity():
    assert found(lambda original, thing: original.replace(thing, thing[::-1])) == []


def test_confidence_grows_with_the_pairs_and_falls_with_what_is_usual():
    def confidence(verdicts, usual):
        return Regularity("", lambda verdict: verdict, usual).confidence(verdicts)

    assert confidence([True] * 8, 0.1) > confidence([True] * 3, 0.1) > confidence([True] * 3, 0.6)
    assert confidence([True, False], 0.01) == confidence([True] * 2 + [None] * 30, 0.01) == 0
