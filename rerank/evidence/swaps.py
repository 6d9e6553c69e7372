"""Sort an alignment's small edits into kinds, much as ERRANT does, but with no parser."""

import re
from collections import defaultdict
from typing import NamedTuple

from rapidfuzz.distance import OSA

from ...index.text.lexicon import is_english, lemmas, verb_forms
from ...index.text.word_cache import by_word
from ...index.text.words import FUNCTION_WORDS, stem
from .alignment import Alignment

# The most tokens on either side of an edit whose words are paired. Longer edits do not match up.
_LONGEST = 6
_MOST_EDITS = 30  # only the first edits are read, which is enough to tell their kind
_LEAST_KEPT = 0.25  # if the texts share less of their tokens than this, they align only by chance
_CASES = [
    set(forms.split()) for forms in ("i me myself", "he him", "she her", "we us", "they them")
]
_CASES += [{"who", "whom"}]
_PAST_OF = {"can": "could", "can't": "couldn't", "cannot": "could", "may": "might", "will": "would"}
# These words have forms that start with different letters, such as "go" and "went".
_IRREGULAR = frozenset(
    """a an the be am is are was were been being isn't aren't wasn't weren't go goes going gone went
    eat eats eating eaten ate good well better best bad ill worse worst old older oldest elder
    eldest""".split()
).union(*_CASES)
# After these, a verb has no tense of its own.
_GOVERNING = frozenset(
    """a am an are be been being can could did didn't do does doesn't don't had has have is may
    might must shall should the to was were will would""".split()
)
_AMERICAN = [
    (re.compile(british), american)
    for british, american in (
        (r"(?<=\w\w)our", "or"),
        (r"(?<!adverti)(?<!surpri)(?<!exerci)(?<=\w\w[iy])s(?=e|ing|ation)", "z"),
        (r"(?<=[tb])re(?=s?$)", "er"),
        (r"(?<=[fc]en)ce", "se"),
        (r"(?<=e)ll(?=ed|ing|er)", "l"),
        (r"(?<=og)ue|(?<=gram)me", ""),
        (r"^grey", "gray"),
    )
]


class Swap(NamedTuple):
    old: str
    new: str

    def __str__(self) -> str:
        return f'"{self.old}" to "{self.new}"'


Swaps = defaultdict[str, list[Swap]]  # by kind


def swaps(aligned: Alignment) -> Swaps:
    """The small edits of an alignment, by kind, such as "to_past" or "synonym"."""
    found: Swaps = defaultdict(list)
    if max(aligned.kept, 1 - aligned.fresh) < _LEAST_KEPT and len(aligned.old.tokens) > 12:
        return found
    before, after = aligned.old.tokens, aligned.new.tokens
    for edit in aligned.edits[:_MOST_EDITS]:
        old, new = before[edit.old], after[edit.new]
        if 0 < len(old) <= _LONGEST and 0 < len(new) <= _LONGEST:
            if "".join(old).replace("-", "") == "".join(new).replace("-", ""):
                found["compound"].append(Swap(" ".join(old), " ".join(new)))
                continue
            for at, word in enumerate(after[edit.new], edit.new.start):
                for other in old if word in aligned.came or len(old) == len(new) == 1 else ():
                    if kind := _relation(other, word, aligned.in_english):
                        if kind in ("to_past", "to_present") and _governed(after, at):
                            kind = "verb_form"
                        elif kind == "to_past" and _disagrees(before, edit.old.start):
                            kind = "agreement"
                        found[kind].append(Swap(other, word))
                        old.remove(other)
                        new.remove(word)
                        break
        if old or new:
            found[_unrelated(old, new)].append(Swap(" ".join(old), " ".join(new)))
    return found


def _governed(tokens: list[str], at: int) -> bool:
    """Whether the verb at `at` follows a word such as "will" or "to", and so has no tense."""
    earlier = [t for t in tokens[max(at - 2, 0) : at] if t != "not" and not t.endswith("ly")]
    return bool(earlier) and earlier[-1] in _GOVERNING


def _disagrees(tokens: list[str], at: int) -> bool:
    """Whether the verb at `at` disagrees with the pronoun before it, as in "she go" or "we has".

    Such a verb is in no tense, so whatever replaces it is a correction.
    """
    subject, is_singular = tokens[at - 1] if at else "", "VBZ" in verb_forms(tokens[at])
    return subject in (("i", "we", "you", "they") if is_singular else ("he", "she", "it"))


@by_word
def _relation(old: str, new: str, in_english: bool) -> str | None:
    """The kind of edit that turns the word `old` into `new`, or None if they are unrelated."""
    if old == new or not (old[0].isalpha() and new[0].isalpha()) or len(old + new) > 60:
        return None
    if old[0] != new[0] and min(len(old), len(new)) > 5 and old[-3:] != new[-3:]:
        return None
    alike = OSA.distance(old, new) <= 1 + (len(new) > 4) + (len(new) > 8) and len(old + new) > 4
    if not in_english:
        return "respelled" if alike else None
    if not (alike or old[0] == new[0] or {old, new} <= _IRREGULAR):
        # These cannot be two forms of one word. Most pairs end here, before any lookup.
        return None
    if alike and (spelling := _spelling(old, new)):
        return spelling
    if any({old, new} <= forms for forms in _CASES):
        return "pronoun_case"
    if {old, new} <= {"a", "an", "the"}:
        return "article"
    if form := _inflection(old, new):
        return form
    if alike and is_english(old) != is_english(new):
        return "respelled" if is_english(new) else "misspelled"
    bare = old.removesuffix("ed" if old.endswith("ed") else "s")
    if old[0] == new[0] and not is_english(old) and _inflection(bare, new):
        return "respelled"  # "buyed", "childs"
    if stem(old) == stem(new):
        return "confusable" if "'" in old + new else "derived"
    return "confusable" if alike and old[0] == new[0] else None


@by_word
def spelling_of(word: str) -> str:
    """The word's spelling, "British" or "American", if the dictionary has both. Otherwise ""."""
    if len(word) > 5 and word.isalpha() and is_english(word):
        for british, american in _AMERICAN:
            if (other := british.sub(american, word)) != word and is_english(other):
                return "British"
        for american, british in (("or", "our"), ("iz", "is"), ("yz", "ys"), ("ter", "tre")):
            if (other := word.replace(american, british)) != word and is_english(other):
                return "American"
    return ""


def _spelling(old: str, new: str) -> str | None:
    for british, american in _AMERICAN:
        if british.sub(american, old) == new and is_english(old):
            return "to_american"
        if british.sub(american, new) == old and is_english(old):
            return "to_british"
    return None


def _inflection(old: str, new: str) -> str | None:
    if _PAST_OF.get(old) == new or _PAST_OF.get(new) == old:
        return "to_past" if old in _PAST_OF else "to_present"
    old, new = old.removesuffix("n't"), new.removesuffix("n't")
    before, after = lemmas(old), lemmas(new)
    shared = {part for part in before if set(before[part]) & set(after.get(part, ()))}
    if "VERB" in shared and old != new:
        was, now = verb_forms(old), verb_forms(new)
        if "VBD" in now and "VBD" not in was and was & {"VBZ", "VBP", "VB"}:
            return "to_past"
        if "VBD" in was and "VBD" not in now and now & {"VBZ", "VBP"}:
            return "to_present"
        agrees = all(tags & {"VBZ", "VBP"} for tags in (was, now)) or {old, new} == {"was", "were"}
        return "agreement" if agrees else "verb_form"
    if "NOUN" in shared and old != new and old not in FUNCTION_WORDS:
        return "to_plural" if old in before["NOUN"] else "to_singular"
    return "degree" if "ADJ" in shared else None


def _unrelated(old: list[str], new: list[str]) -> str:
    """The kind of an edit whose old and new tokens are not forms of the same words."""
    content = [token for token in old + new if token[0].isalnum()]
    if not content:
        return "mark" if old and new else "mark_added" if new else "mark_removed"
    grammatical = FUNCTION_WORDS.issuperset(content)
    if old and new:
        return "function_word" if grammatical else "synonym" if len(content) == 2 else "phrase"
    modifies = len(content) < 3 and all(lemmas(word).keys() & {"ADJ", "ADV"} for word in content)
    what = "function" if grammatical else "modifier" if modifies else "words"
    return f"{what}_{'added' if new else 'removed'}"
