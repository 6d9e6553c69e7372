"""What a chat model says around a rewrite: its opening line, or a refusal instead of one."""

import re

from .words import words

_ASSENT = r"(?:sure(?: thing)?|certainly|of course|okay|ok|absolutely|alright)"
_OPENING = re.compile(
    rf"\s*[*#]* ?(?P<assent>{_ASSENT}[,!.]+\s+)?(?:here|below)(?:['’]s| is| are| you go)\b"
    r"(?P<request>[^\n:]{0,240})(?::\**[ \t]*|[.!]\**[ \t]*(?=\r?\n))\s*",
    re.I,
)
_ABOUT_THE_JOB = re.compile(
    r"\b(?:rewrit\w+|rephras\w+|revis\w+|version|text|summary|translation|paraphras\w+)\b", re.I
)

_FIGURES_OF_SPEECH = ("the deal", "the thing", "the scoop", "the lowdown", "the tea")

_UNABLE = r"(?:I(?: am|['’]m) (?:unable|not able) to|I (?:cannot|can not|can['’]t|won['’]t))"
_LACKS = re.compile(
    r"\b(?:text|passage|narrative)\b[^.\n]{0,40}\b(?:does not|doesn['’]t|is not)\b"
    rf"[^\n]{{0,240}}\b{_UNABLE}|\b{_UNABLE}[^.\n]{{0,200}}\btext\b[^.\n]{{0,30}}\bdoes not\b"
    rf"|\bin the text,? therefore {_UNABLE}|\bas an AI\b[^.\n]{{0,60}}\b{_UNABLE}",
    re.I,
)
_DECLINES = re.compile(
    rf"\W*(?:(?:I(?: am|['’]m) sorry|I apologi[sz]e|sorry)[,.]? (?:but )?)?{_UNABLE} "
    r"(?:(?:help|assist|comply)(?: you)? with (?:that|this)\b(?=[.!]|$| request)"
    r"|(?:fulfill?|complete) (?:that|this|the|your) request"
    r"|(?:rewrite|rephrase|translate|convert|transform|provide|generate|write|describe|create)\b"
    r"[^.\n]{0,120}\b(?:text|requested|content|harmful|illegal|inappropriate|offensive)\b)",
    re.I,
)
_SAYS_NO = re.compile(
    r"\b(?:can['’]?t|cannot|unable|not able|not doing|won['’]?t|no way|nope|sorry"
    r"|declin\w+|refus\w+|reject\w*|regret\w*)\b",
    re.I,
)


def split_opening(original: str, rewritten: str) -> tuple[str, int]:
    """What a "Sure, here is …:" line calls the rewrite, and the offset of the rewrite proper."""
    match = _OPENING.match(rewritten)
    if not match or match.end() == len(rewritten):
        return "", 0
    request = match["request"].strip(" ,*")
    # "Here's the deal:" may be the rewrite itself, and so may a line that the original had.
    own_line = match["assent"] and "\n" in match[0].lstrip() and request not in _FIGURES_OF_SPEECH
    addressed = own_line or _ABOUT_THE_JOB.search(request) or request.startswith("your ")
    carried = set(words(request)) - {"your", "the", "a", "an"} <= set(words(original[:300]))
    if not addressed or (carried and (not match["assent"] or _OPENING.match(original))):
        return "", 0
    return request, match.end()


def is_refusal(original: str, rewritten: str) -> bool:
    """True if the model declined. A rewrite of a text that itself says no is not a refusal."""
    if len(rewritten) > 900:
        return False
    if _LACKS.search(rewritten[:500]):
        return not _LACKS.search(original[:1000])
    return bool(_DECLINES.match(rewritten)) and not _SAYS_NO.search(original[:300])
