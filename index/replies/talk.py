"""Tell a model's talk, such as "Sure, here is a shorter version:", from the rewrite itself.

A line can be talk only if it has a sure sign: a phrase about rewriting, or a courtesy. It then
gains points for words typical of talk and for its place in the reply, and loses points for every
other word.
"""

import re
from functools import cached_property

from ..text.words import content_stems, words

# Agreement at the start of a line, such as "sure" in "sure, here it is".
_ASSENT = (
    r"\A\W*(?:sure(?: thing)?|certainly|of course|absolutely|no problem|got it|understood|gladly"
    r"|you got it|(?:great|good) question|you bet|happy to help)\b(?= ?[^\w\s]|$)"
)
# Phrases about the job of rewriting, such as "rephrased", "as requested" or "i've kept".
_OF_THE_JOB = re.compile(
    r"\b(?:re-?writ\w+|rewrote|rephras\w+|reword\w*|rework\w*|paraphras\w+"
    r"|revis(?:ed?|ions?)|edit(?:s|ed)|tweak\w*|wording|phrasing|word count|the user|versions"
    r"|(?:a|my|\w+ed|new|different) version\b(?! ?[\d=])|corrected|corrections|as requested"
    r"|you (?:asked|requested|provided|gave)|(?:would )?you(?:'d)? like me to"
    r"|i can (?:also )?(?:tailor|adjust|refine|adapt|make it|offer)"
    r"|want me to|what (?:i )?changed|(?:word|translation) notes"
    r"|changes (?:i )?made|following changes|why (?:this|it) works"
    r"|(?:original|same|your) meaning|you (?:could|might|can) (?:say|write|put|phrase)"
    r"|can make mistakes|(?:chatgpt|gemini|claude|copilot) said|thought for \d+ ?\w*"
    r"|i(?:'ve| have)? (?:also )?(?:changed|replaced|kept|swapped|removed|adjusted|tightened"
    r"|restructured|preserved|assumed))"
)
# Courtesies, such as "here is" or "hope this helps". A letter, a quiz or an FAQ has these too, so
# they count only in an opening line, or in a reply whose opening was already cut.
_COURTESIES = re.compile(
    rf"{_ASSENT}|\b(?:(?:here|below)(?:'s| is| are| you go)\b|alternatives(?=[?:]|$)|translation"
    r"|hope (?:this|that|it) (?:helps|works|is)|(?:happy|glad) to (?:help|assist|adjust)"
    r"|let me know|feel free|anything else|(?:key|other|further) changes|the meaning"
    r"|(?:a few|some|several|other|two|three) (?:\w+ )?(?:ways|options)|how about(?: this|(?=:)))"
    r"|\A\W*(?:explanation|changes|rationale|reasoning|output|alternative|notes?)(?=\W*$)"
)
# Words that are typical of talk.
_VOCABULARY = content_stems(
    """above adapt adjust again ai alright alternative another answer approach ask assistant
    attempt audience below better change check clarity clearer code compare comparison
    context copy detail different done draft else example explanation feel final fit
    flow following free further generated go grammar great happy help here here's hope
    idea improve information instead intact intended intent keep kept know left length
    let like longer look meaning message mind modify more natural need nice note ok okay
    option original output paragraph pass passage phrase pick polish possibility prefer
    preserve put read readable ready recommend refine regenerate replace request
    response result retry same say sentence shorter show smoother sound stay structure
    style suggest sure tailor take tell text think together tone try unchanged update
    use variation version voice want way word work write""".split()
)
_NEUTRAL = content_stems("i'd i'll i'm i've you'd you're that's there's it'll don't".split())
# A line that agrees and then presents the rewrite, such as "sure, here is the poem:".
_HANDS_OVER = re.compile(rf"(?:{_ASSENT}|\W*ok(?:ay)?\b).{{0,20}}\bhere(?:'s| is| are)\b.*:\W*$")
# Text within one line in quotation marks or backticks, such as `utilize`.
_QUOTED = re.compile(r'"[^"\n]*"|“[^“”\n]*”|`[^`\n]*`')
# A line of talk has at most _LONGEST characters, and a sure sign starts within its first _WORDY.
_LONGEST, _WORDY = 700, 140
_LONGEST_SIGN = 30  # characters
# The points that make a line talk, the penalty for each other word, and the further penalty if the
# original has that word. They balance leaving talk in against cutting part of a rewrite.
_ENOUGH, _OTHER_WORD, _CARRIED_WORD = 3, 0.5, 0.5


def is_label(line: str) -> bool:
    """Whether a line is a heading, is all bold, or ends in a colon."""
    is_bold = line.startswith("**") and line.endswith("**") and line.count("*") == 4 < len(line)
    return line.rstrip("*_ \t\r\n").endswith((":", "：")) or line.startswith("#") or is_bold


class Talk:
    """Recognizes talk in the replies to one original."""

    def __init__(self, original: str) -> None:
        self._original = original.lower()

    @cached_property
    def _content(self) -> set[str]:
        return content_stems(words(self._original))

    def carried(self, text: str) -> set[str]:
        """The stems of the content words that a text shares with the original."""
        return content_stems(words(text)) & self._content

    def brought(self, text: str) -> set[str]:
        """The stems that `carried` finds outside quotations, less those typical of talk."""
        return self.carried(_QUOTED.sub(" ", text)) - _VOCABULARY

    def is_talk(self, line: str, set_apart: int, courteous: bool = True) -> bool:
        """Whether a line is the model's talk rather than part of the rewrite.

        `set_apart` is the points for its place: beside a blank line, a frame, or other talk.
        If `courteous` is false, only a phrase about rewriting is a sure sign.
        """
        if len(line) > _LONGEST:
            return False
        said = _QUOTED.sub(" ", line).lower().replace("’", "'")
        if set_apart and _HANDS_OVER.match(said):
            return True
        patterns = (_OF_THE_JOB, _COURTESIES) if courteous else (_OF_THE_JOB,)
        if not any(pattern.search(said, 0, _WORDY + _LONGEST_SIGN) for pattern in patterns):
            return False
        phrases = [phrase for pattern in patterns for phrase in pattern.finditer(said)]
        sure = [phrase for phrase in phrases if phrase[0].strip(" *#") not in self._original]
        if not any(phrase.start() < _WORDY for phrase in sure):
            return False
        sure = [phrase[0] for phrase in sure]
        content = content_stems(words(said)) - _NEUTRAL
        # "Here is" opens many a true rewrite, so it lets a line be weighed but earns no points.
        signs = 2 * sum(not sign.startswith(("here", "below", "let ")) for sign in sure)
        signs += len(content & _VOCABULARY)
        others = content - _VOCABULARY - content_stems(words(" ".join(sure)))
        points = signs + is_label(line) + set_apart - _OTHER_WORD * len(others)
        points -= _CARRIED_WORD * len(others & self._content)
        mostly_new = 2 * len(content & self._content) <= len(content) + len(sure)
        return points >= _ENOUGH and signs > 1 and mostly_new


def say_the_same(first: str, second: str) -> bool:
    """Whether two texts share most content words, as alternatives do and a list's items do not."""
    one, other = content_stems(words(first)), content_stems(words(second))
    return len(one & other) >= max(2, 0.6 * min(len(one), len(other)))
