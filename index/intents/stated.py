"""The prompt that a reply's wrapping states: an echo of it, or what an opening line calls it."""

import re

from ..text.keywords import keywords
from ..text.pair import Pair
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
_QUALITY = re.compile(rf"(?:the|an?|your) (?P<quality>.+) {_SUBJECT}", re.I)
_FORM = re.compile(r"(?:the|an?|your) (?P<form>.+)", re.I)
# A model says these of whatever it was asked for.
_SAID_OF_ANY = {ID_OF[name] for name in ("reworded", "improved", "natural")}


def stated_prompt(pair: Pair) -> str:
    if keywords(pair.echo):
        return pair.echo
    request = " ".join(_FILLER.sub("", pair.request).split())
    bare = re.sub(rf"\b{_JOB} ?", "", request, flags=re.I).strip()
    if linked := _LINKED.fullmatch(request):
        how = linked["how"]
        verb = "Convert" if re.match(r"into |to (?:an?|the) ", how) else "Rewrite"
        prompt = f"{verb} this text {how}."
        if re.match(r"(?:as|into|like) an? |in the style of ", how):  # also of no known intent
            return prompt
    elif quality := _QUALITY.fullmatch(bare):
        prompt = f"Rewrite this text to be {quality['quality']}."
    elif named := _FORM.fullmatch(bare):
        form = named["form"]
        plural = re.match(r"(?:\w+ )?\w+[^s]s(?: (?:of|for|from|in|to) |$)", form)
        article = "" if plural else "an " if form[0].lower() in "aeiou" else "a "
        prompt = f"Rewrite this as {article}{form}."
    else:
        return ""
    return prompt if set(asked(prompt).intents) - _SAID_OF_ANY else ""
