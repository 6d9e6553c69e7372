"""The shape of a text: its length, layout, punctuation and grammar, as named numbers."""

import math
import re
from collections import Counter
from operator import eq, itemgetter
from statistics import fmean

from .words import EMOJI

BULLET = re.compile(r"^[ \t]*[-*•–·+][ \t]+\S", re.M)
NUMBERED = re.compile(r"^[ \t]*\**\d{1,3}[.)、]\**[ \t]*[^\s\d]", re.M)
SPEAKER = re.compile(
    r"^[ \t]*\**([^\W\d][\w .'’-]{0,24}?)\**(?: \([^)\n]{1,30}\))?[:：]\**(?:\s|$)", re.M
)
HEADING = re.compile(r"^(?:#{1,6} |\*\*[^*\n]{1,100}\*\*:?[ \t]*$)", re.M)
SENTENCE_END = re.compile(r"[.!?…][\"”')*]{0,3}(?:\s|$)|[。！？]")

_LINE_KINDS = {
    "bullets": BULLET,
    "numbered": NUMBERED,
    "speakers": SPEAKER,
    "headings": HEADING,
    "table_rows": re.compile(r"^[ \t]*\|[^\n]*\|", re.M),
    "directions": re.compile(r"^[ \t*]*[(\[]", re.M),
}
_MARKS = {
    "exclamations": "!！",
    "questions": "?？",
    "commas": ",，",
    "colons": ":：",
    "semicolons": ";",
    "quotes": '"“”«»',
    "apostrophes": "'’",
    "dashes": "—–",
    "hyphens": "-",
    "parentheses": "(（",
    "brackets": "[",
    "braces": "{<=",
    "stars": "*",
    "hashes": "#",
    "digits": "0123456789",
}
_WORD_KINDS = {
    "first_person": "i me my mine myself i'm i've i'd i'll я меня мне мой моя 我",
    "first_plural": "we us our ours we're we've let's мы нас нам наш",
    "second_person": "you your yours you're you'll yourself ты тебя вы вас вам ваш 你 您",
    "third_person": "he she him her his hers he's she's himself herself он она его её 他 她",
    "third_plural": "they them their they're они их",
    "articles": "the a an",
    "past": "was were had did said went",
    "present": "is are am has does says",
    "future": "will shall won't i'll we'll you'll",
    "modal": "would could might may should must",
    "negation": "not no never don't didn't can't isn't nothing не 不",
    "agent": "by been being",
    "links": "and but so because",
    "of": "of",
    "simile": "like as",
}
_WORD_SETS = {name: set(text.split()) for name, text in _WORD_KINDS.items()}
_EMOJI = re.compile(f"[{EMOJI}]")
_ENDINGS = {"ly": ("ly",), "ed": ("ed",), "ing": ("ing",), "nouns": ("tion", "ment", "ity", "ness")}
_RHYME = re.compile(r"[aeiouyаеёиоуыэюя]+[^aeiouyаеёиоуыэюя]*e?s?$")


def shape(text: str, tokens: list[str]) -> dict[str, float]:
    """Measure one text, given its words. Counts are logged and rates rooted, to tame outliers."""
    total = len(tokens) + 1
    counts = Counter(tokens)
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    line_count = max(len(lines), 1)
    sentences = max(len(SENTENCE_END.findall(text)), 1)
    initials, size = list(map(itemgetter(0), tokens)), len(text) + 1
    measures = {
        "words": math.log(total),
        "characters": math.log1p(len(text)),
        "lines": math.log(line_count),
        "paragraphs": math.log1p(text.strip().count("\n\n")),
        "sentences": math.log(sentences),
        "sentence_length": math.log(total / sentences),
        "line_length": math.log(total / line_count),
        "word_length": min(sum(map(len, tokens)) / total, 10),
        "long_words": sum(n for word, n in counts.items() if len(word) > 8) / total,
        "variety": len(counts) / total,
        "alliteration": sum(map(eq, initials, initials[1:])) / total,
        "capitals": math.sqrt(sum(map(str.isupper, text)) / size),
        "small_starts": sum(line[0].islower() for line in lines) / line_count,
        "short_lines": sum(len(line) < 65 for line in lines) / line_count * (len(lines) > 1),
        "three_lines": float(len(lines) == 3),
        "five_lines": float(len(lines) == 5),
        "rhyme": _rhyme(lines),
        "opens_quoted": float(text.lstrip().startswith(('"', "“"))),
        "opens_titled": float(text.lstrip().startswith(("#", "**"))),
        "ends_open": float(text.rstrip()[-1:].isalnum()),
        "foreign": 0.0 if text.isascii() else 1 - len(text.encode("ascii", "ignore")) / len(text),
        "emoji": 0.0 if text.isascii() else math.sqrt(len(_EMOJI.findall(text)) / total),
    }
    for name, pattern in _LINE_KINDS.items():  # matching by line is far quicker than searching
        measures[name] = math.sqrt(sum(map(bool, map(pattern.match, lines))) / line_count)
    measures["comma_ends"] = math.sqrt(sum(line[-1] in ",;，" for line in lines) / line_count)
    for name, marks in _MARKS.items():
        measures[name] = math.sqrt(min(sum(map(text.count, marks)) / total, 1))
    for name, kind in _WORD_SETS.items():
        measures[name] = math.sqrt(sum(map(counts.__getitem__, kind & counts.keys())) / total)
    spaced = " ".join(tokens) + " "
    for name, endings in _ENDINGS.items():
        measures[name] = math.sqrt(sum(spaced.count(end + " ") for end in endings) / total)
    return measures


def _rhyme(lines: list[str]) -> float:
    """The share of short lines whose last syllable is spelled like that of a line close above."""
    ends = [line.rstrip(" .,;:!?\"'*)—-").lower()[-8:] for line in lines if len(line) < 110]
    sounds = [match.group() for end in ends if (match := _RHYME.search(end))]
    if len(sounds) < 2:
        return 0.0
    return fmean(sounds[i] in sounds[max(i - 2, 0) : i] for i in range(1, len(sounds)))
