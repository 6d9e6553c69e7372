"""What an answer must look like, where its question asks for one kind of value.

Without this check, a reader model that finds no price in a text tends to give some other number.
"""

import re

_BARE = r"^[\d.,\s]+[km]?$"  # a number whose unit may stand in a heading
_COUNT = (
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thir|fif|twen|forty"
    r"|hundred|thousand|\w+illion|dozen|half|few|several|many|no|all|both|once|twice|single|couple)"
)
_MONEY = (
    r"[$¢£¥\u20a0-\u20bf%]|(?-i:\b[A-Z]{3}\b)|\b(?:dollar|euro|pound|cent|pen[cn]|yen|yuan|rupee"
    r"|franc|peso|crown|kro?n|buck|quid|free|no|half|\w+illion)"
)
_WEIGHT = r"gram|kilo|pound|ounce|ton|stone|(?<![a-z])(?:[km]?g|lbs?|oz)\b"
_LENGTH = (
    r"met(?:re|er)|mile|f[eo]{2}t|inch|yard|stor[eiy]|floor|(?<![a-z])(?:[kcm]?m|ft|in)\b|\d['\"]"
)
_DURATION = (
    r"\b(?:sec|min|h(?:ou)?r|day|night|week|fortnight|month|year|decade|centur|season|term|life"
    r"|until|till|since|all|over|for|from|page|word|line)"
)
_CLOCK = r"\d(?:[:.h]\d|\s*[ap]\.?m)|o'clock|noon|midday|night|morning|evening|dawn|dusk|\bsun[rs]"
_DAY = (
    r"\d|day|tomorrow|week|month|year|spring|summer|autumn|fall|winter|christmas|easter"
    r"|\b(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec|before|by|end)"
)
_KINDS = [
    (re.compile(question, re.I), re.compile(answer, re.I))
    for question, answer in (
        (r"how much (?:is|are|was|were)\b", f"{_MONEY}|{_BARE}"),
        (r"(?:how much|what)\b.{0,200}\b(?:costs?|price|fee)\W*$", f"{_MONEY}|{_BARE}"),
        (r"how heavy|(?:how much|what)\b.{0,200}\bweigh", f"{_WEIGHT}|{_BARE}"),
        (r"how (?:tall|wide|deep|thick)", f"{_LENGTH}|{_BARE}"),
        (r"how long", f"{_DURATION}|{_LENGTH}|{_BARE}"),
        (r"how many", _COUNT),
        (r"(?:at )?what time\b", rf"{_CLOCK}|^(?:(?:at|half|past|quarter|to) )*\w+$"),
        (r"wh(?:at|en)\b.{0,200}\bdeadline|what (?:date|day)", f"{_DAY}|{_CLOCK}"),
        (r"what\b.{0,200}\be-?mail address", "@"),
        (r"what\b.{0,200}\b(?:number|code)\W*$", f"{_COUNT}|(?-i:[A-Z]{{2}})"),
        (r"(?:which|what) (?:company|firm|brand|city|town|country)\b", r"(?-i:[^a-z\s])"),
    )
]


def can_answer(question: str, answer: str) -> bool:
    return all(fits.search(answer) for asks, fits in _KINDS if asks.match(question))
