"""What an answer must look like, where its question asks for one kind of value.

A reader that finds no price in a text is apt to give its only other number.
"""

import re

_BARE_NUMBER = r"^[\d.,\s]+[km]?$"  # its unit may stand in a heading
_KINDS = [
    (re.compile(question, re.I), re.compile(answer, re.I))
    for question, answer in (
        (
            r"how much (?:is|are|was|were)\b|(?:how much|what)\b.*\b(?:costs?|price|fee)\W*$",
            r"[$¢£¥\u20a0-\u20bf%]|\b(?:dollar|euro|pound|cent|pen[cn]|yen|yuan|rupee|franc|peso|crown"
            rf"|kro?n|buck|quid|free|no|half|\w+illion)|(?-i:\b[A-Z]{{3}}\b)|{_BARE_NUMBER}",
        ),
        (
            r"how heavy|(?:how much|what)\b.*\bweigh",
            rf"gram|kilo|pound|ounce|ton|stone|(?<![a-z])(?:[km]?g|lbs?|oz)\b|{_BARE_NUMBER}",
        ),
        (r"what\b.*\be-?mail address", "@"),
        (
            r"what\b.*\b(?:number|code)\W*$",
            r"\d|(?-i:[A-Z]{2})|\b(?:one|two|three|four|five|six|seven|eight|nine|ten)\b",
        ),
        (r"(?:which|what) (?:company|firm|brand|city|town|country)\b", r"(?-i:[^a-z\s])"),
    )
]


def can_answer(question: str, answer: str) -> bool:
    return all(fits.search(answer) for asks, fits in _KINDS if asks.match(question))
