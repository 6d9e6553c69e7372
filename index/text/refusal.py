"""Replies that hold no rewrite: refusals, and the words that stand for a missing text."""

import re

from .words import content_stems, words

_NULL = re.compile(r"(?:null|nan|none|#?n/a|<(?:na|none|null|empty|no ?(?:in|out)put)>)?", re.I)

_UNABLE = (
    r"I(?: am|'m)(?: \w+)? (?:unable|not able|not going|not comfortable|not allowed)"
    r"|I (?:really |simply )?(?:cannot|can not|can't|won't|will not|(?:must|have to)(?: \w+)? "
    r"(?:decline|refuse)|do(?:n't| not) feel comfortable)"
)
_REGRET = r"(?:I(?: am|'m) (?:\w+ )?(?:sorry|afraid)|(?:I|my) apologi\w+|sorry|unfortunately)\b"
_JOB = (
    "help|assist|comply|fulfill?|complete|continue|rewrit|rephras|paraphras|translat|convert"
    "|transform|provid|generat|writ|describ|creat|produc|do (?:that|this)|engage|request"
)
_DECLINES = re.compile(
    rf"\A\W*(?:{_REGRET}[,.]? (?:but |that )?)?(?:{_UNABLE})\b[^.\n]{{0,25}}\b(?:{_JOB})", re.I
)
# Only an assistant declines in these words, or asks for the text that it was given.
_AS_AN_ASSISTANT = re.compile(
    r"\b(?:text|passage|narrative)\b[^.\n]{0,40}\b(?:does not|doesn't|is not)\b"
    rf"[^\n]{{0,240}}\b(?:{_UNABLE})|\bin the text,? therefore (?:{_UNABLE})"
    rf"|\bas an? (?:AI|(?:large )?language model)\b[^.\n]{{0,60}}\b(?:{_UNABLE}|I do(?:n't| not))"
    rf"|\b(?:{_UNABLE})\b[^\n]{{0,200}}\b(?:text\b[^.\n]{{0,30}}\bdoes not|harmful|illegal"
    r"|my (?:\w+ )?(?:guidelines|programming)|(?:content|usage) polic|inappropriate|offensive"
    r"|unethical)"
    r"|\A[^\n]{0,120}\b(?:please|(?:could|can) you) (?:provide|share|paste|send|give)\b[^.\n]{0,20}"
    r"\b(?:text|sentence|paragraph|passage)\b"
    r"|\A[^\n]{0,60}\b(?:haven't|didn't|did not|have not|forgot to) (?:provide|include|paste)\w* "
    r"(?:the|any|a) (?:text|sentence|paragraph|passage)\b",
    re.I,
)
_SAYS_NO = re.compile(
    r"n't\b|\b(?:no|not|never|none|nothing|nope|nah|cant|cannot|wont|unable|declin\w+|refus\w+"
    r"|reject\w*|nicht|kein\w*|pas|non|não|niet|nie|inte|ikke|не|нет)\b|不|无法|ません",
    re.I,
)
_LONGEST = 900  # characters of a refusal
_CARRIED = 1 / 3  # of the original's content words


def is_null(text: str, original: str = "") -> bool:
    """ "None" is a true rewrite of "Not one of them."."""
    if len(text) > 12 or not _NULL.fullmatch(text):
        return False
    return not (text.lower() == "none" and _says_no(original, 80))


def is_refusal(original: str, rewritten: str) -> bool:
    """Whether the reply declines, and does not carry the original's content."""
    if len(rewritten) > _LONGEST:
        return False
    reply = rewritten.replace("’", "'")
    if not _AS_AN_ASSISTANT.search(reply[:500]) and (
        not _DECLINES.match(reply) or _says_no(original, 2 * len(reply) + 40)
    ):
        return False
    content = content_stems(words(original))
    carried = content & content_stems(words(reply))
    return len(carried) < max(_CARRIED * len(content), 1)


def _says_no(original: str, longest: int) -> bool:
    """A short "no" can be rewritten in words that share nothing with it."""
    return len(original) <= longest and bool(_SAYS_NO.search(original.replace("’", "'")))
