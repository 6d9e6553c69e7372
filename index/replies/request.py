"""Recognize a request for a rewrite, and separate it from the text typed below it."""

import re

from ..text.words import content_stems, words

# How a request refers to its text, such as "this", "my last email" or "the following".
_THE_TEXT = (
    r"(?:it|this|them|everything|whatever"
    r"|(?:the|each|every|all|any|my|their|this) (?:[\w']{1,30} ){0,2}"
    r"(?:text|message|input|sentence|paragraph|passage|e-?mail|draft|grammar|spelling|typo|word)s?"
    r"|the following)"
)
_ASKS_FOR_A_REWRITE = re.compile(
    r"\b(?:re-?writ|rephras|reword|paraphras|restat|translat|summari[sz]|simplif|shorten|condens"
    r"|proofread|copy-?edit|revis[ei]|(?:fix|correct)\w* (?:grammar|spelling|typos)"
    r"|(?:make|turn|put|convert|transform|change|edit|fix|correct|improve|polish|expand|repeat"
    rf"|retell|render|format|say)s? {_THE_TEXT}\b|umschreib|umformul|übersetz|réécri|reformul"
    r"|tradu[icz]|reescrib|перепиш|перевед)|改写|重写|翻译|润色",
    re.I,
)
# The polite words before a request, if any, such as "ok, can you ".
_LEAD = re.compile(
    r"(?:(?:please|kindly|can you|could you|would you|help me|now|ok|okay|thanks),? ){0,3}", re.I
)
# The colon or line break that ends a request, such as the ": " in "Shorten this: Dear Sam".
_END = re.compile(r"[:：](?:\s|(?<=：))|\n")
_THANKS = frozenset(
    """thanks thank thx ty you so much very a lot many ok okay great perfect awesome nice cool good
    excellent lovely looks that that's this is works it love got
    cheers merci danke gracias""".split()
)
_WELCOME = frozenset(
    "welcome pleasure glad happy problem worries anytime else gern rien nada".split()
)
_LONGEST, _COMPARED = 400, 4_000  # characters: of a request, and of the texts it is compared with


def asks_for_a_rewrite(prompt: str) -> bool:
    return bool(_ASKS_FOR_A_REWRITE.search(prompt[:2000]))


def is_thanks(turn: str, reply: str | None) -> bool:
    """Whether a turn only thanks the model. A "Thanks!" that the reply rewrites does not count."""
    if len(turn) > 60 or not _THANKS.issuperset(words(turn)):
        return False
    return not reply or not _WELCOME.isdisjoint(words(reply[:_LONGEST]))


def is_follow_up(turn: str, reply: str) -> bool:
    """Whether a turn is only a request, such as "Make it shorter", about the reply before it."""
    return len(turn) < _LONGEST and _is_request(turn, "", reply)


def split_request(turn: str, reply: str) -> tuple[str, str]:
    """The request that opens a user's turn, if one does, and the text below it."""
    if end := _END.search(turn, 0, _LONGEST):
        request, text = turn[: end.start()].strip(), turn[end.end() :].strip()
        if text and _is_request(request, text, reply):
            return request + "." * request[-1].isalnum(), text
    return "", turn


def _is_request(line: str, text: str, reply: str) -> bool:
    """Whether a line asks for a rewrite of `text`, rather than being part of it.

    A line that the reply rewrites too, such as an email's "Revise the draft", is part of the text.
    """
    if not ((lead := _LEAD.match(line)) and _ASKS_FOR_A_REWRITE.match(line, lead.end())):
        return False
    own = content_stems(words(line)) - content_stems(words(text[:_COMPARED]))
    body = reply.partition(":\n")[2] or reply  # an opening line may repeat the request
    return 2 * len(own & content_stems(words(body[:_COMPARED]))) < max(len(own), 1)
