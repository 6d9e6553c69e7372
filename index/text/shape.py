"""The shape of a text: its length, layout, punctuation and grammar, as named numbers."""

import math
import re
import string
from bisect import bisect
from collections.abc import ItemsView
from operator import eq, itemgetter
from statistics import fmean

from .side import Side
from .words import EMOJI, is_plain

BULLET = re.compile(r"^[ \t]*[-*•–·+][ \t]+\S", re.M)
NUMBERED = re.compile(r"^[ \t]*\**\d{1,3}[.)、]\**[ \t]*[^\s\d]", re.M)
SPEAKER = re.compile(
    r"^[ \t]*\**([^\W\d][\w .'’-]{0,24}?)\**(?: \([^)\n]{1,30}\))?[:：]\**(?:\s|$)", re.M
)
HEADING = re.compile(r"^(?:#{1,6} |\*\*[^*\n]{1,100}\*\*:?[ \t]*$)", re.M)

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
    "dashes": "—–",
    "hyphens": "-",
    "parentheses": "(（",
    "brackets": "[",
    "braces": "{<=",
    "stars": "*",
    "hashes": "#",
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
_MARK_OF = {mark: name for name, marks in _MARKS.items() for mark in marks}
_KINDS_OF = {
    word: [name for name, others in _WORD_KINDS.items() if word in others.split()]
    for text in _WORD_KINDS.values()
    for word in text.split()
}
_CAPITALS, _DIGITS = string.ascii_uppercase.encode(), string.digits.encode()
_EMOJI = re.compile(f"[{EMOJI}]")
_ENDINGS = {
    "ly": ["ly "],
    "ed": ["ed "],
    "ing": ["ing "],
    "nouns": ["tion ", "ment ", "ity ", "ness "],
}
_RHYME = re.compile(r"[aeiouyаеёиоуыэюя]+[^aeiouyаеёиоуыэюя]*e?s?$")


def shape(side: Side) -> dict[str, float]:
    """Counts are logged and rates rooted, to tame outliers."""
    text, tokens, lines, sentences = side.text, side.words, side.lines, side.sentences
    total, line_count, size = len(tokens) + 1, max(len(lines), 1), len(text) + 1
    initials, sizes = list(map(itemgetter(0), tokens)), sorted(map(len, tokens))
    plain, latin = is_plain(text), text.encode("ascii", "ignore")
    capitals = (
        len(latin) - len(latin.translate(None, _CAPITALS)) if plain else sum(map(str.isupper, text))
    )
    measures = {
        "words": math.log(total),
        "characters": math.log1p(len(text)),
        "lines": math.log(line_count),
        "paragraphs": math.log1p(text.strip().count("\n\n")),
        "sentences": math.log(sentences),
        "sentence_length": math.log(total / sentences),
        "line_length": math.log(total / line_count),
        "word_length": min(sum(sizes) / total, 10),
        "long_words": (len(sizes) - bisect(sizes, 8)) / total,
        "variety": len(side.vocabulary) / total,
        "alliteration": sum(map(eq, initials, initials[1:])) / total,
        "capitals": math.sqrt(capitals / size),
        "small_starts": sum(line[0].islower() for line in lines) / line_count,
        "short_lines": sum(len(line) < 65 for line in lines) / line_count * (len(lines) > 1),
        "three_lines": float(len(lines) == 3),
        "five_lines": float(len(lines) == 5),
        "rhyme": _rhyme(lines),
        "opens_quoted": float(text.lstrip().startswith(('"', "“"))),
        "opens_titled": float(text.lstrip().startswith(("#", "**"))),
        "ends_open": float(text.rstrip()[-1:].isalnum()),
        "foreign": 1 - len(latin) / len(text) if text else 0.0,
        "emoji": 0.0 if plain else math.sqrt(len(_EMOJI.findall(text)) / total),
    }
    for name, pattern in _LINE_KINDS.items():  # matching by line is far quicker than searching
        measures[name] = math.sqrt(sum(map(bool, map(pattern.match, lines))) / line_count)
    measures["comma_ends"] = math.sqrt(sum(line[-1] in ",;，" for line in lines) / line_count)
    return measures | {name: math.sqrt(min(n / total, 1)) for name, n in _counts(side, latin)}


def _counts(side: Side, latin: bytes) -> ItemsView[str, int]:
    counts = dict.fromkeys([*_MARKS, *_WORD_KINDS], 0)
    for mark in side.counts.keys() & _MARK_OF.keys():
        counts[_MARK_OF[mark]] += side.counts[mark]
    for word in side.counts.keys() & _KINDS_OF.keys():
        for name in _KINDS_OF[word]:
            counts[name] += side.counts[word]
    counts["apostrophes"] = side.spaced.count("'")
    counts["digits"] = len(latin) - len(latin.translate(None, _DIGITS))
    for name, endings in _ENDINGS.items():
        counts[name] = sum(map(side.spaced.count, endings))
    return counts.items()


def _rhyme(lines: list[str]) -> float:
    """The share of short lines whose last syllable is spelled like that of a line close above."""
    ends = [line.rstrip(" .,;:!?\"'*)—-").lower()[-8:] for line in lines if len(line) < 110]
    sounds = [match.group() for end in ends if (match := _RHYME.search(end))]
    if len(sounds) < 2:
        return 0.0
    return fmean(sounds[i] in sounds[max(i - 2, 0) : i] for i in range(1, len(sounds)))
