"""Checks of which words were added and removed."""

import re
from collections import Counter

from ....index.counting import counted
from ....index.text.language import ENGLISH, language
from ....index.text.lexicon import is_english
from ....index.text.shape import PLACEHOLDER
from ....index.text.words import FUNCTION_WORDS, ONE_EMOJI, is_plain, stem
from .finding import DISPROVED, UNKNOWN, Edits, Finding, among, examples, proves, word_set
from .grammar import english

_FEW = 8  # the most distinct tokens that replacing one word can add
_MENDS = "respelled confusable agreement pronoun_case article verb_form compound degree".split()
_FORMS = [*_MENDS, *"to_past to_present to_plural to_singular to_british to_american".split()]
HEDGES = word_set(
    "maybe perhaps possibly probably might may could somewhat seems seem appears appear apparently "
    "arguably likely think guess suppose believe kind sort hopefully potentially suggests suggest"
)
_LINKS = word_set(
    "however therefore moreover furthermore additionally consequently meanwhile nevertheless thus "
    "also then first next finally afterward afterwards result addition although because instead "
    "similarly besides hence"
)
# These are the prefixes of gendered words that are female.
_FEMALE = "she", "her", "girl", "wi", "lad", "moth", "daught", "sist"
_DASHES = "—", "–", " - ", "--"
NUMBER_WORDS = word_set(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred thousand million"
)
_SIMILE = re.compile(r"\blike an? |\bas \w+ as\b")


def reworded(e: Edits) -> Finding:
    return DISPROVED if e.same_words else UNKNOWN


def synonyms(e: Edits) -> Finding:
    found = e.of_kinds("synonym")
    return (
        Finding(e.share(len(found)), f"words swapped: {examples(found)}" * (len(found) > 1))
        if found
        else UNKNOWN
    )


def moved(e: Edits) -> Finding:
    if not e.moved:
        return DISPROVED
    strength = e.moved / (e.moved + e.came.total())
    return Finding(strength, "the order of the words changed" if strength > 0.4 else "")


def deleted(e: Edits) -> Finding:
    if len(e.new.words) >= len(e.old.words):
        return DISPROVED
    only = e.came.total() <= e.gone.total() / 5
    return Finding(only, "words were cut, and hardly any added" if only else "")


def replaced(e: Edits) -> Finding:
    """Check that one word or name was replaced by another, and that nothing else changed."""
    if len(e.came) > _FEW:
        return DISPROVED
    changes = [
        (old, new)
        for edit in e.edits[:200]
        for old, new in [(e.old.typed[edit.old], e.new.typed[edit.new])]
        if {token.lower() for token in old + new} - {"a", "an"}
    ]
    sides = [
        tuple(" ".join(w for w in s if w.lower() not in ("a", "an")) for s in c) for c in changes
    ]
    if len({tuple(stem(side.lower()) for side in pair) for pair in sides}) != 1:
        return DISPROVED if len(changes) > 3 or not changes else UNKNOWN
    old, new = max(sides, key=lambda pair: (pair[0].islower(), -len(pair[0])))
    grammar = {old.lower(), new.lower()} & FUNCTION_WORDS or e.of_kinds(*_FORMS)
    are_short = all(s.replace(" ", "").isalnum() and s.count(" ") < 3 for s in (old, new))
    if grammar or not are_short or len(old + new) > 100:
        return UNKNOWN
    named = len(changes) > 1 or (e.edits[0].old.start and not old.islower())
    evidence = f'only "{old}" was replaced, by "{new}"'
    return Finding(1 if named else 0.4, evidence, f'Replace "{old}" with "{new}"')


def corrected(e: Edits) -> Finding:
    if mends := e.of_kinds(*_MENDS):
        small = e.of_kinds("mark", "mark_added", "to_past", "to_plural", "function_word")
        strength = e.share(len(mends) + len(small))
        return Finding(strength, f"forms changed: {examples(mends)}" if strength > 0.4 else "")
    reworded = len(
        e.of_kinds(
            "synonym", "phrase", "words_added", "modifier_added", "to_british", "to_american"
        )
    )
    knows_all = e.in_english and e.share(reworded) == 1 and all(map(is_english, e.old.words[:40]))
    return DISPROVED if knows_all or (e.fresh > 0.6 and len(e.new.tokens) > 12) else UNKNOWN


def respelled(e: Edits) -> Finding:
    if found := e.of_kinds("respelled"):
        count = len(found) + len(e.swaps["confusable"])
        return Finding(
            e.share(count), f"{counted(len(found), 'word')} respelled: {examples(found)}"
        )
    return UNKNOWN if e.of_kinds("confusable", "compound") else DISPROVED


def _spelling(e: Edits, name: str) -> Finding:
    if found := e.of_kinds(f"to_{name.lower()}"):
        return Finding(e.share(2 * len(found)), f"{name} spelling: {examples(found)}")
    # A synonym may be a regional word, such as "lift" for "elevator".
    return UNKNOWN if e.swaps["synonym"] else DISPROVED


def british(e: Edits) -> Finding:
    return _spelling(e, "British")


def american(e: Edits) -> Finding:
    return _spelling(e, "American")


def _shift(e: Edits, supporting: int, opposing: int, evidence: str) -> Finding:
    """Weigh the changes that support an intent against the opposite ones."""
    lead = supporting - opposing
    return Finding(e.share(2 * lead), evidence) if lead > 0 else DISPROVED


def _matching(e: Edits, kind: str) -> tuple[list[str], list[str]]:
    """The removed and the added tokens of one word class, each in quotation marks."""
    gone, came = ([f'"{token}"' for token in side[kind]] for side in e.classes)
    return gone, came


@english
def swearing_removed(e: Edits) -> Finding:
    gone, came = _matching(e, "swearing")
    return proves(len(gone) > len(came), f"swearing removed: {examples(gone)}")


@english
def swearing_added(e: Edits) -> Finding:
    gone, came = _matching(e, "swearing")
    return proves(len(came) > len(gone), f"swearing added: {examples(came)}")


@english
def ungendered(e: Edits) -> Finding:
    gone, came = _matching(e, "gendered")
    if came or not gone:  # "inclusive" is about more than gender
        return UNKNOWN if e.fresh < 0.5 and not came else DISPROVED
    return _shift(e, len(gone), 0, f"gendered words removed: {examples(gone)}")


@english
def regendered(e: Edits) -> Finding:
    gone, came = _matching(e, "gendered")
    sides = (side["gendered"] for side in e.classes)
    female = [sum(w.startswith(_FEMALE) or "wom" in w or "ess" in w for w in s) for s in sides]
    count = min(len(gone), len(came)) if female[0] != female[1] else 0
    return _shift(e, count, 0, f"{examples(gone)} became {examples(came)}")


@english
def contracted(e: Edits) -> Finding:
    gone, came = _matching(e, "contraction")
    return _shift(e, len(came), len(gone), f"contractions added: {examples(came)}")


@english
def uncontracted(e: Edits) -> Finding:
    gone, came = _matching(e, "contraction")
    return _shift(e, len(gone), len(came), f"contractions written out: {examples(gone)}")


@english
def hedges_removed(e: Edits) -> Finding:
    return _shift(e, 0, e.gain(HEDGES), f"hedges removed: {examples(among(e.gone, HEDGES))}")


@english
def hedges_added(e: Edits) -> Finding:
    return _shift(e, e.gain(HEDGES), 0, f"hedges added: {examples(among(e.came, HEDGES))}")


@english
def linked(e: Edits) -> Finding:
    found = _shift(e, e.gain(_LINKS), 0, f"links added: {examples(among(e.came, _LINKS))}")
    return max(found, UNKNOWN)


@english
def digits(e: Edits) -> Finding:
    count = min(sum(map(str.isdigit, e.came)), -e.gain(NUMBER_WORDS))
    return _shift(e, count, 0, "numbers written as digits")


@english
def number_words(e: Edits) -> Finding:
    count = min(sum(map(str.isdigit, e.gone)), e.gain(NUMBER_WORDS))
    return _shift(e, count, 0, "numbers written as words")


def _gain(e: Edits, pattern: re.Pattern[str]) -> int:
    return len(pattern.findall(e.new.text)) - len(pattern.findall(e.old.text))


def masked(e: Edits) -> Finding:
    marked = "xxx" in e.new.spaced or not e.came.keys().isdisjoint("[<{█*")
    if marked and (gain := _gain(e, PLACEHOLDER)) > 0:
        return Finding(e.share(2 * gain), f"{counted(gain, 'placeholder')} put in")
    return UNKNOWN if any(token.title() in e.old.text for token in list(e.gone)[:50]) else DISPROVED


def emoji_added(e: Edits) -> Finding:
    gain = 0 if is_plain(e.new.text) else _gain(e, ONE_EMOJI)
    return proves(gain > 0, f"{gain} emoji added")


def emoji_removed(e: Edits) -> Finding:
    loss = 0 if is_plain(e.old.text) else -_gain(e, ONE_EMOJI)
    return proves(loss > 0, f"{loss} emoji removed")


def dashes_removed(e: Edits) -> Finding:
    loss = sum(e.old.text.count(dash) - e.new.text.count(dash) for dash in _DASHES)
    return _shift(e, loss, 0, f"{loss} {'dash' if loss == 1 else 'dashes'} removed")


@english
def simile(e: Edits) -> Finding:
    return proves(e.gain(word_set("like as")) > 0 and _gain(e, _SIMILE) > 0, "a simile added")


def alliteration(e: Edits) -> Finding:
    initials = [word[0] for word in e.new.words[:60] if word not in FUNCTION_WORDS]
    repeats = sum(map(str.__eq__, initials, initials[1:])) / (len(initials) + 2)
    return proves(repeats > 0.25, "neighbouring words start alike")


def translated(e: Edits) -> Finding:
    before, after = e.old.languages, e.new.languages
    same = sum(probability * after.get(name, 0) for name, probability in before.items())
    if same > 0.1 or len(e.old.vocabulary & e.new.vocabulary) > 0.45 * len(e.new.vocabulary):
        return DISPROVED
    if Counter(e.old.text) == Counter(e.new.text):  # the same letters, in another order
        return DISPROVED
    source, target = language(e.old.text), language(e.new.text)
    if not target:
        return Finding(0.3 if source == ENGLISH else 0)
    evidence = f"{source} to {target}" if source else f"the rewrite is in {target}"
    return Finding(1 if source else 0.5, evidence, f"Translate {{}} into {target}")
