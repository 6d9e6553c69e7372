"""Each kind of regularity is found where it is planted, and none where nothing is."""

import pytest
from unprompt.index.pair import Pair
from unprompt.rerank.instruction import search
from unprompt.rerank.instruction.layout import Boilerplate
from unprompt.rerank.instruction.regularity import Observed

THINGS = "kettle ladder pillow bucket candle mirror basket hammer".split()
ENDS = ["", " Call me.", " It is old. I regret it.", " Sadly it broke, and nobody came to mend it."]
MOODS, NOTICE = ["Sad", "Glad"], "Prices may change at any time."
ORIGINALS = [
    f"The {thing} in room {n} isn't cheap! Its color is dull.{ENDS[n % 4]}"
    for n, thing in enumerate(THINGS)
]


def found(rewrite):
    pairs = [Observed(Pair(o, rewrite(o, t)), None) for o, t in zip(ORIGINALS, THINGS, strict=True)]
    return [tried.part.wording for tried in search.regularities(pairs, Boilerplate(pairs), True)]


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
        (lambda o, t: f"{o}\nMood: {MOODS[t < 'd']}", 'follow "Mood:" with "Sad" or "Glad"'),
        (lambda o, t: f"{o}\nStars: {len(o) % 5}/5", 'follow "Stars:" with "N/5"'),
        (lambda o, t: f"{o}\nThing: {t}", 'end with a line that starts "Thing:"'),
        (lambda o, t: f"[{MOODS[t < 'd']}] {o}", 'start with "[Sad]" or "[Glad]"'),
        (lambda o, t: o.replace(t, f"<b>{t}</b>"), "use <b> tags"),
        (
            lambda o, t: o.replace(t, f"`{t}`" if t < "d" else t),
            "put code and file names in backticks",
        ),
        (lambda o, t: f"{o} {NOTICE * (t < 'd')}", f'add "{NOTICE}" where it applies'),
        (
            lambda o, t: f"{'🇫🇷' if t < 'd' else '⏰'} {o} {'👩🏽‍🚀' if t < 'k' else '⭐'}",
            "use exactly two emojis",
        ),
        (lambda o, t: f"This {t} is both dear and rather dull now", "keep it to 10 words or fewer"),
    ],
)
def test_a_planted_regularity_is_found(rewrite, wording):
    assert wording in found(rewrite)


def test_what_the_originals_have_already_is_no_regularity():
    assert found(lambda original, thing: original.replace(thing, thing[::-1])) == []


def test_a_fixed_sentence_says_nothing_of_the_rest():
    closing = "I'm Sam, and I'm here for you and your home."
    assert found(lambda original, thing: f"{original} {closing}") == [f'end with "{closing}"']


def test_a_heading_that_the_originals_had_in_lower_case_is_no_regularity():
    texts = [(f"from: dana subject: {t}", f"From: Dana\nSubject: {t.title()}") for t in THINGS]
    pairs = [Observed(Pair(*pair), None) for pair in texts]
    wordings = [t.part.wording for t in search.regularities(pairs, Boilerplate(pairs), True)]
    assert not any(word in " ".join(wordings) for word in ("From", "Subject", "commands"))
