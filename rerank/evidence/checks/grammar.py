"""Checks of English grammar: tense, voice, person, negation and the kind of sentence."""

from collections.abc import Callable
from functools import wraps

from ....index.counting import counted
from ....index.text.lexicon import verb_forms
from ....index.text.side import Side
from .finding import DISPROVED, UNKNOWN, Edits, Finding, among, examples, proves, word_set

Check = Callable[[Edits], Finding]

PAST = word_set("was were had did wasn't weren't hadn't didn't")
_PAST_TIMES = word_set("yesterday ago")
PRESENT = word_set(
    "am is are has have does do isn't aren't hasn't haven't doesn't don't i'm it's he's she's "
    "we're they're you're i've we've they've that's there's"
)
_FUTURE = word_set("will shall won't i'll we'll you'll he'll she'll it'll they'll going gonna")
_CONDITIONAL = word_set("would could if wouldn't couldn't i'd we'd")
FIRST_SINGULAR = word_set("i me my mine myself i'm i've i'd i'll")
FIRST_PLURAL = word_set("we us our ours ourselves we're we've we'll we'd")
_FIRST = FIRST_SINGULAR | FIRST_PLURAL
SECOND = word_set("you your yours yourself yourselves you're you've you'd you'll")
THIRD = word_set(
    "he him his himself he's he'd he'll she her hers herself she's she'd she'll they them their "
    "themselves they're they've they'll"
)
_NEGATIONS = word_set(
    "not no never nobody nothing none neither nor nowhere cannot don't doesn't didn't isn't aren't "
    "wasn't weren't can't couldn't won't wouldn't shouldn't mustn't hasn't haven't hadn't ain't"
)
_QUOTES = frozenset('"“”«»„')
_SAYING = word_set(
    "said says say told tells asked asks replied explained announced promised admitted warned "
    "shouted whispered suggested wondered answered added stated exclaimed ordered advised"
)


def english(check: Check) -> Check:
    """Make a check return UNKNOWN unless both texts are in English."""
    return wraps(check)(lambda e: check(e) if e.in_english else UNKNOWN)


def _tense(e: Edits, name: str, own: frozenset[str], other: frozenset[str]) -> Finding:
    shifted = e.of_kinds(f"to_{name}")
    if not shifted:
        return UNKNOWN if e.gain(own) > 0 and e.gain(other | _FUTURE) < 0 else DISPROVED
    left = e.new.count(other) + len(e.swaps["to_present" if name == "past" else "to_past"])
    # In a text that was partly in this tense already, the rest was more likely a mistake.
    left += e.old.count(own | _PAST_TIMES if name == "past" else own)
    evidence = f"{counted(len(shifted), 'verb')} put in the {name} tense: {examples(shifted)}"
    return Finding(len(shifted) / (len(shifted) + left) * e.share(2 * len(shifted)), evidence)


@english
def past(e: Edits) -> Finding:
    found = _tense(e, "past", PAST, PRESENT)
    from_future = e.gain(_FUTURE) < 0 and any("VBD" in verb_forms(t) for t in list(e.came)[:20])
    return UNKNOWN if found.strength < 0 and from_future else found


@english
def present(e: Edits) -> Finding:
    found = _tense(e, "present", PRESENT, PAST)
    return UNKNOWN if found.strength < 0 and e.gain(_FUTURE) < 0 and e.fresh < 0.3 else found


@english
def future(e: Edits) -> Finding:
    if (gain := e.gain(_FUTURE)) <= 0:
        return DISPROVED
    strength = gain / (gain + e.new.count(PAST | PRESENT))
    return Finding(strength, f"{counted(gain, 'verb')} put in the future tense")


@english
def conditional(e: Edits) -> Finding:
    return proves(e.gain(_CONDITIONAL) > 0, f"adds {examples(among(e.came, _CONDITIONAL))}")


def _voice(e: Edits, direction: int, evidence: str) -> Finding:
    before, after = e.old.passives, e.new.passives
    if direction * (after - before) <= 0:
        return DISPROVED
    agent = direction * (e.new.counts["by"] - e.old.counts["by"]) > 0
    strength = abs(after - before) / max(after, before) * (0.4 + 0.3 * agent + 0.3 * bool(e.moved))
    return Finding(strength, evidence.format(counted(abs(after - before), "passive verb")))


@english
def passive(e: Edits) -> Finding:
    return _voice(e, 1, "{} added")


@english
def active(e: Edits) -> Finding:
    return _voice(e, -1, "{} removed")


def _person(e: Edits, name: str, own: frozenset[str], others: frozenset[str]) -> Finding:
    if (gain := e.gain(own)) <= 0:
        return DISPROVED
    strength = gain / e.new.count(own) * (1 if e.gain(others) < 0 else 0.5)
    return Finding(strength, f"into the {name} person: {examples(among(e.came, own))}")


@english
def first_person(e: Edits) -> Finding:
    return _person(e, "first", _FIRST, SECOND | THIRD)


@english
def second_person(e: Edits) -> Finding:
    return _person(e, "second", SECOND, _FIRST | THIRD)


@english
def third_person(e: Edits) -> Finding:
    """Check for lost first- or second-person pronouns, since a name can replace "I" too."""
    for name, kind in (("first", _FIRST), ("second", SECOND)):
        if (loss := -e.gain(kind)) > 0:
            strength = loss / e.old.count(kind) * (1 if e.gain(THIRD) > 0 else 0.4)
            return Finding(strength, f"out of the {name} person: {examples(among(e.gone, kind))}")
    return DISPROVED


@english
def negated(e: Edits) -> Finding:
    gain = e.gain(_NEGATIONS)
    evidence = f"{counted(gain, 'negation')} added"
    return Finding(e.share(2 * gain), evidence) if gain > 0 else DISPROVED


@english
def affirmed(e: Edits) -> Finding:
    loss = -e.gain(_NEGATIONS)
    evidence = f"{counted(loss, 'negation')} removed"
    return Finding(e.share(2 * loss), evidence) if loss > 0 else DISPROVED


@english
def opposite(e: Edits) -> Finding:
    """Check for added negation. Antonyms look like synonyms here, so nothing disproves this."""
    return max(negated(e), UNKNOWN)


@english
def plural(e: Edits) -> Finding:
    return _number(e, "to_plural", "plural")


@english
def singular(e: Edits) -> Finding:
    return _number(e, "to_singular", "singular")


def _number(e: Edits, kind: str, name: str) -> Finding:
    if nouns := e.of_kinds(kind):
        return Finding(e.share(2 * len(nouns)), f"made {name}: {examples(nouns)}")
    # A noun such as "plans" can also be a verb, and its swap is then sorted as agreement.
    return UNKNOWN if e.swaps["agreement"] else DISPROVED


def _ends(side: Side, marks: str) -> float:
    """Roughly the share of a text's sentences that end in one of `marks`."""
    return min(side.count(frozenset(marks)) / side.sentences, 1)


def question(e: Edits) -> Finding:
    gain = _ends(e.new, "?？") - _ends(e.old, "?？")
    return Finding(gain, "now a question") if gain >= 0.5 else DISPROVED


def statement(e: Edits) -> Finding:
    return proves(_ends(e.old, "?？") - _ends(e.new, "?？") >= 0.5, "no longer a question")


def exclamation(e: Edits) -> Finding:
    return proves(_ends(e.new, "!！") - _ends(e.old, "!！") >= 0.5, "now an exclamation")


@english
def reported(e: Edits) -> Finding:
    unquoted = e.gain(_QUOTES) < 0 or e.gone["'"] > 1
    return proves(unquoted and bool(e.new.count(_SAYING)), "a quotation is now reported")


@english
def quoted(e: Edits) -> Finding:
    return proves(e.gain(_QUOTES) > 0 and bool(e.new.count(_SAYING)), "speech is now quoted")


def joined(e: Edits) -> Finding:
    before, after = e.old.sentences, e.new.sentences
    if after >= before:
        return DISPROVED
    wording = "" if after == 1 else "Combine the short sentences in {}"
    strength = e.kept * (1 - (after - 1) / before)
    return Finding(strength, f"{before} sentences became {after}", wording)


def split(e: Edits) -> Finding:
    before, after = e.old.sentences, e.new.sentences
    if after <= before:
        return DISPROVED
    return Finding(1 - e.fresh, f"{counted(before, 'sentence')} became {after}")
