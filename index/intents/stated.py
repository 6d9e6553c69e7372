"""The prompt that a reply's wrapping states: an echo of it, or what an opening line calls it."""

import re
from itertools import takewhile

from ..pair import Pair
from ..text.keywords import keywords
from ..text.lexicon import lemmas
from .asked import asked
from .table import ID_OF

_JOB = (
    r"(?:re(?:written|phrased|vised|cast|worded|worked|framed|imagined|styled|formatted)|refined"
    r"|transformed|converted|adapted|translated|modified|updated|changed|framed|styled|presented"
    r"|crafted|paraphrased|edited|requested|written|turned|original|above|given|provided)"
)
_SUBJECT = r"(?:text|version|passage|paragraph|sentence|message|content|rewrite|answer|description)"
_FILLER = re.compile(
    r",? (?:as requested|you (?:requested|provided|asked for)|for you"
    r"|based (?:up)?on (?:the|your) "
    rf"(?:{_JOB} )?text|(?:of|from|for|in) (?:the|your|this) "
    rf"(?:{_JOB} )?(?:{_SUBJECT}|article))\b",
    re.I,
)
_LINKED = re.compile(
    rf"(?:the|an?|your|this) (?:(?:{_JOB} )*{_SUBJECT}|{_JOB} \w+|\w+(?= {_JOB}\b))"
    rf"(?:,? {_JOB})*,? "
    r"(?P<how>(?:as|into|in|to|with|without|from|for|using|like|so) .+)",
    re.I,
)
_QUALITY = re.compile(
    rf"(?:the|an?|your) (?P<quality>.+) {_SUBJECT}(?: (?P<clause>that .+))?", re.I
)
_NAMES_A_FORM = "as a ", "as an ", "into a ", "into an ", "like a ", "like an ", "in the style of "
_AFTER_THE_HEAD = frozenset("of for from in to on with about between by that".split())
_STARTS_WITH_VOWEL = re.compile(r"(?!un[i]|us[eu]|eu|one\b)[aeiou]|hour|hono|FAQ", re.I)
_UNCOUNTED = frozenset("advice news information poetry prose slang code speak fiction".split())
# A model describes any rewrite in these terms, so they say nothing about the prompt.
_SAID_OF_ANY = {ID_OF[name] for name in ("reworded", "improved", "natural")}


def as_form(form: str) -> str:
    """The prompt that asks for a form, given a noun phrase without its article."""
    first, *rest = form.split()
    head = [first, *takewhile(lambda word: word not in _AFTER_THE_HEAD, rest)][-1].lower()
    has_owner = any(word.endswith(("'s", "’s")) for word in form.split()[:-1][:4])
    nouns = lemmas(head).get("NOUN", (head,))
    is_counted = head == nouns[0] and head not in _UNCOUNTED
    article = "an " if _STARTS_WITH_VOWEL.match(form) else "a "
    # "A coach's advice" takes its article from the coach.
    return f"Rewrite this as {article * (is_counted or has_owner)}{form}."


def _qualities(described: str) -> str:
    """Adapt the description in "a more formal version" so that it can follow "to be"."""
    found = described.split()
    if (
        "ADV" in lemmas(last := found[-1].lower())
        and last.endswith("ly")
        and "ADJ" not in lemmas(last)
    ):
        # The adverb lost its verb when "rewritten" was removed from "formally rewritten".
        found[-1] += " worded"
    return " ".join(found)


def stated_prompt(pair: Pair) -> str:
    """The prompt that a pair's reply echoes or that its opening line implies, if any."""
    if pair.echo and keywords(pair.echo):
        return pair.echo
    if not pair.request:
        return ""
    request = " ".join(_FILLER.sub("", pair.request).split())
    bare = re.sub(rf"\b{_JOB} ?", "", request, flags=re.I).strip()
    if linked := _LINKED.fullmatch(request):
        how = linked["how"]
        verb = "Convert" if how.startswith(("into ", "to a ", "to an ", "to the ")) else "Rewrite"
        prompt = f"{verb} this text {how}."
        if how.startswith(_NAMES_A_FORM):  # A named form counts even if it is not a known intent.
            return prompt
    elif quality := _QUALITY.fullmatch(bare):
        prompt = f"Rewrite this text to be {_qualities(quality['quality'])}"
        prompt += f", in a way {quality['clause']}." if quality["clause"] else "."
    elif bare.lower().startswith(("the ", "a ", "an ", "your ")):
        prompt = as_form(bare.partition(" ")[2])
    else:
        return ""
    return prompt if set(asked(prompt).intents) - _SAID_OF_ANY else ""
