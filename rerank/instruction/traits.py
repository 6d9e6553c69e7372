"""Traits that an instruction can demand of every rewrite, or forbid."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...index.text.lexicon import is_english, verb_forms
from ...index.text.sentences import sentences
from ...index.text.shape import BULLET, HASHTAG, NUMBERED
from ...index.text.side import Side
from ...index.text.words import EMOJI, FUNCTION_WORDS, ONE_EMOJI, words
from ..evidence.checks.grammar import FIRST_PLURAL, FIRST_SINGULAR, PAST, PRESENT, SECOND, THIRD
from ..evidence.checks.wording import HEDGES, NUMBER_WORDS
from ..evidence.swaps import spelling_of
from ..evidence.word_classes import by_class
from .layout import is_titled, items, labelled
from .regularity import Observed, Regularity, share

Trait = Callable[[Side], bool]

_BOLD = re.compile(r"[\w,] \*\*([^*\n]+)\*\*")
_INVITING = frozenset(
    """book call visit shop order contact try join sign get grab come learn discover reply email
    message schedule download subscribe register apply start click tap read share tell let
    reserve check stop drop donate follow explore find""".split()
)


def _has(pattern: str, flags: int = 0) -> Trait:
    compiled = re.compile(pattern, flags)
    return lambda side: bool(compiled.search(side.text))


def _uses(kind: frozenset[str], least: int = 1) -> Trait:
    return lambda side: side.count(kind) >= least


def _of_class(name: str) -> Trait:
    return lambda side: bool(by_class(side.counts)[name])


def _last_sentence(side: Side) -> str:
    bare = HASHTAG.sub("", ONE_EMOJI.sub("", side.text)).strip()
    return sentences(bare)[-1].strip() if bare else ""


def _calls_to_action(side: Side) -> bool:
    first = [word for word in words(_last_sentence(side)) if word not in ("please", "so", "just")]
    return bool(first) and first[0] in _INVITING


def _items_open_with(tag: str) -> Trait:
    def trait(side: Side) -> bool:
        lines = (labelled(line)[1] for line in items(side) or side.lines[:1])
        firsts = [found[0] for line in lines if (found := words(line))]
        return share([w not in FUNCTION_WORDS and tag in verb_forms(w) for w in firsts]) > 0.7

    return trait


def _line_by_sentence(side: Side) -> bool:
    plain = not items(side) and not any(":" in line[:25] for line in side.lines)
    return plain and len(side.lines) == side.sentences > 2 and "\n\n" not in side.text


def _bolds_figures(side: Side) -> bool:
    return share([any(map(str.isdigit, t)) or "day" in t for t in _BOLD.findall(side.text)]) > 0.6


def _names(side: Side) -> set[str]:
    return {word for word in side.typed if word.istitle() and not is_english(word.lower())}


def _in_the_past(side: Side) -> bool:
    return side.count(PAST) + side.spaced.count("ed ") > 1 + 3 * side.count(PRESENT)


def _spelled(name: str) -> Trait:
    return lambda side: name in map(spelling_of, side.counts)


_commands = _items_open_with("VB")
_EMOJI, _DIGIT = _has(f"[{EMOJI}]"), _has(r"\d")
_IMPERIAL = _has(r"\d ?(?:°F|F\b|lbs?\b|pounds?|oz\b|ounces?|miles?|f(?:ee|oo)?t\b|inch|cups?\b)")
_METRIC = _has(r"\d ?(?:°C|k?g\b|ml\b|[kcm]?m\b|lit[re]|kilo|met[re]{2})")
_SYMBOLS = "write amounts in digits, with symbols such as % and $"

# Each row has a wording, the trait that it demands, its topic, and the topics that imply it.
_DEMANDED: list[tuple[str, Trait, str, str]] = [
    (
        "start with a bold headline",
        lambda s: s.text[:2] in ("**", "# ", "##"),
        "title",
        "opening, headings",
    ),
    (
        "start with a title in capitals",
        lambda s: is_titled(s) and s.lines[0].isupper(),
        "title",
        "",
    ),
    (
        "start with a few words in capitals",
        _has(r"\A[A-Z][A-Z '&]{4,40}\b(?!\n)"),
        "title",
        "opening",
    ),
    ("start with a tag in square brackets", _has(r"\A\[[\w ]+\]"), "title", "opening"),
    ("start with a headline", is_titled, "title", "opening, headings"),
    ("open with a question", lambda s: sentences(s.text)[0].strip()[-1] == "?", "asks", ""),
    ("end with a question", lambda s: _last_sentence(s)[-1:] == "?", "asks", ""),
    ("ask the reader a question", _has(r"\?"), "asks", ""),
    ("end with a call to action", _calls_to_action, "ending", "closing"),
    ("start with an emoji", _has(rf"\A[{EMOJI}]"), "emoji", "opening"),
    ("end with an emoji", _has(rf"[{EMOJI}]\ufe0f?\Z"), "emoji", "closing"),
    ("use emojis", _EMOJI, "emoji", "closing, emoji count"),
    ("add hashtags", _has(HASHTAG.pattern), "hashtags", ""),
    ("use a checkbox for each item", _has(r"^\W{0,6}\[ ?\]|☐", re.M), "list", ""),
    ("use a numbered list", lambda s: len(NUMBERED.findall(s.text)) > 1, "list", ""),
    ("use bullet points", lambda s: bool(BULLET.search(s.text)), "list", ""),
    ("put each sentence on its own line", _line_by_sentence, "lines", "poem"),
    ("start with a verb in the past tense", _items_open_with("VBD"), "verb", "opening"),
    ("write the items as commands", lambda s: bool(items(s)) and _commands(s), "verb", ""),
    ("phrase it as commands", _commands, "verb", "opening, title, fields"),
    ("write in all lowercase", lambda s: s.text.islower(), "case", "lowercase"),
    ('speak as "we"', _uses(FIRST_PLURAL), "voice", "closing, opening"),
    ("write in the first person", _uses(FIRST_SINGULAR), "voice", ""),
    ('address the reader as "you"', _uses(SECOND, 2), "reader", ""),
    ("use the past tense", _in_the_past, "past tense", "verb"),
    ("explain terms in parentheses", _has(r"\w \([a-z][a-z ,'-]{12,80}\)"), "brackets", ""),
    ("end with a note in square brackets", _has(r"\]\Z"), "placeholders", "closing"),
    ("use the passive voice", lambda s: s.passives > 1, "passive voice", ""),
    ("hedge the claims", _uses(HEDGES), "hedged", "polite"),
    (
        "include a comparison",
        _has(r"(?:,|\b(?:just|is|are|bit)) like |\blike (?:an?|the|your|when) |\bas \w+ as\b"),
        "vivid",
        "",
    ),
    ("use metric units", _METRIC, "units", ""),
    ("use 24-hour times", _has(r"\b(?:0\d|1[3-9]|2[0-3]):\d\d\b(?! ?[ap]\.?m)"), "times", ""),
]
# These traits apply to only some texts, and a rewrite hardly ever has one unasked. Each row has a
# wording, the trait and its topic.
_OCCASIONAL: list[tuple[str, Trait, str]] = [
    ("tag people with @", _has(r"(?<!\w)@\w"), "mentions"),
    ("put dates and figures in bold", _bolds_figures, "bold"),
    ("put key words in bold", lambda s: bool(_BOLD.search(s.text)), "bold"),
    ("put code and file names in backticks", _has(r"`[^`\n]+`"), "code"),
    (
        "call people by their initials",
        _has(r"(?<![\w.])(?!U\.[SKN]|[AP]\.M)[A-Z]\.[A-Z]\."),
        "names",
    ),
    ("write dates as YYYY-MM-DD", _has(r"\b\d{4}-\d\d-\d\d\b"), "dates"),
    ('write "TBD" for what is missing', _has(r"\bTBD\b"), "missing"),
    (
        "say so where something is missing",
        _has(r": (?:N/A|TBC|Unknown|Unassigned|Not \w+(?:ed|en))\b", re.I),
        "missing",
    ),
]
# Each row has a wording, the trait that it forbids, its topic, and the topics that imply it.
_FORBIDDEN: list[tuple[str, Trait, str, str]] = [
    ('speak as "we", not "I"', _uses(FIRST_SINGULAR), "voice", ""),
    ("write in the third person", _uses(FIRST_SINGULAR | FIRST_PLURAL), "voice", ""),
    (
        "avoid the first person",
        _uses(FIRST_SINGULAR | FIRST_PLURAL),
        "voice",
        "third person, legal, personal stories",
    ),
    ("use the present tense", _uses(PAST), "present tense", "list, fields, verb"),
    ("do not apologize", _has(r"\b(?:sorry|apolog)", re.I), "apology", ""),
    ("avoid contractions", _of_class("contraction"), "contractions", "formal, voice, fields, list"),
    ("avoid gendered words", _of_class("gendered"), "inclusive", "voice, names"),
    ("remove swearing", _of_class("swearing"), "no swearing", "formal, polite"),
    ("avoid exclamation marks", _has("!"), "exclamations", "neutral"),
    ("remove filler words", _has(r"\b(?:u[mh]+|erm?|you know,|i mean,)(?!\w)", re.I), "filler", ""),
    ("use no emojis", _EMOJI, "emoji", ""),
    ("leave out quotations", _has(r'["“][^"”]{15,}["”]'), "quotes", ""),
    (
        "leave out prices",
        _has(r"[$€£]\s?\d|\b(?:dollars|euros|pounds)\b"),
        "prices",
        "placeholders",
    ),
    (
        "leave out contact details",
        _has(r"\w@\w|\d{3}[-. ]\d{4}|https?:|www\."),
        "contacts",
        "placeholders",
    ),
    (
        "leave out reference numbers",
        _has(r"#\w*\d|\b[A-Z]{1,6}-?\d{3,}"),
        "references",
        "placeholders",
    ),
    (_SYMBOLS, _has(r"\b(?:per ?cent|dollars|euros)\b"), "numbers", ""),
    ("write numbers as digits", _uses(NUMBER_WORDS - {"one"}), "numbers", "units"),
    ("write numbers as words", _has(r"(?<![\w:$.])\d\d?(?![\w:%]|[.,]\d)"), "numbers", ""),
    ("use metric units", _IMPERIAL, "units", ""),
    ("avoid hedging", _uses(HEDGES), "confident", "formal, shorter, length"),
]


def demanded(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    for wording, trait, topic, implied_by in _DEMANDED:
        holds = partial(_in_rewrite, trait)
        yield Regularity(wording, holds, "demanded", topic=topic, implied_by=implied_by)


def occasional(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    for wording, trait, topic in _OCCASIONAL:
        yield Regularity(wording, partial(_came, trait), "occasional", topic=topic)


def forbidden(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    for wording, trait, topic, implied_by in _FORBIDDEN:
        holds = partial(_went, trait, _INSTEAD.get(wording, bool))
        yield Regularity(wording, holds, "forbidden", topic=topic, implied_by=implied_by)
    yield Regularity("leave out names", _loses_names, "forbidden", "", "names", "placeholders")
    for name, other in (("British", "American"), ("American", "British")):
        yield Regularity(f"use {name} spelling", _respells(name, other), "occasional", topic=name)


def _in_rewrite(trait: Trait, pair: Observed) -> bool:
    return trait(pair.edits.new)


def _came(trait: Trait, pair: Observed) -> bool | None:
    """True if the rewrite gained the trait. Otherwise None, since the text may not call for it."""
    return (trait(pair.edits.new) and not trait(pair.edits.old)) or None


def _went(trait: Trait, instead: Trait, pair: Observed) -> bool | None:
    """Whether the rewrite dropped `trait` and has `instead`. None if neither text has `trait`."""
    if trait(pair.edits.new):
        return False
    return instead(pair.edits.new) if trait(pair.edits.old) else None


# For these wordings, dropping the forbidden trait counts only if the rewrite has this one instead.
_INSTEAD: dict[str, Trait] = {
    'speak as "we", not "I"': _uses(FIRST_PLURAL),
    "write in the third person": _uses(THIRD),
    _SYMBOLS: _has("[%$€]"),
    "write numbers as digits": _DIGIT,
    "write numbers as words": _uses(NUMBER_WORDS),
    "use metric units": _METRIC,
}


def _loses_names(pair: Observed) -> bool | None:
    names = _names(pair.edits.old)
    return not any(name.lower() in pair.edits.new.counts for name in names) if names else None


def _respells(name: str, other: str) -> Callable[[Observed], bool | None]:
    def holds(pair: Observed) -> bool | None:
        old, new = pair.edits.old, pair.edits.new
        if _spelled(other)(new):
            return False
        # Models use American spelling unasked, so it counts only if the original was British.
        tells = _spelled(other)(old) or (name == "British" and not _spelled(name)(old))
        return True if tells and _spelled(name)(new) else None

    return holds
