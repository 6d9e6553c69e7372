"""Traits that an instruction can demand of every rewrite, or forbid."""

import re
from collections.abc import Callable, Iterator, Sequence

from ...index.intents.checks.grammar import FIRST_PLURAL, FIRST_SINGULAR, PAST, SECOND, THIRD
from ...index.intents.checks.wording import HEDGES, NUMBER_WORDS
from ...index.text.kind import GREETING
from ...index.text.lexicon import is_english, verb_forms
from ...index.text.sentences import sentences
from ...index.text.shape import BULLET, NUMBERED
from ...index.text.side import Side
from ...index.text.swaps import spelling_of
from ...index.text.word_classes import by_class
from ...index.text.words import EMOJI, FUNCTION_WORDS, words
from .layout import is_titled, items
from .regularity import Observed, Regularity, share

Trait = Callable[[Side], bool]

_BOLD = re.compile(r"[\w,] \*\*([^*\n]+)\*\*")
_SIGN_OFF = re.compile(
    r"\n\W{0,6}(?:best|kind|warm|sincerely|regards|thanks|cheers|yours)[\w ]*,\s*\n", re.I
)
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
    bare = re.sub(rf"#\w+|[{EMOJI}\ufe0f]", "", side.text).strip()
    return sentences(bare)[-1].strip() if bare else ""


def _calls_to_action(side: Side) -> bool:
    first = [word for word in words(_last_sentence(side)) if word not in ("please", "so", "just")]
    return bool(first) and first[0] in _INVITING


def _items_open_with(tag: str) -> Trait:
    def trait(side: Side) -> bool:
        firsts = [found[0] for item in items(side) or side.lines[:1] if (found := words(item))]
        return share([w not in FUNCTION_WORDS and tag in verb_forms(w) for w in firsts]) > 0.7

    return trait


def _line_by_sentence(side: Side) -> bool:
    plain = not items(side) and not any(":" in line[:25] for line in side.lines)
    return plain and len(side.lines) == side.sentences > 2 and "\n\n" not in side.text


def _bolds_figures(side: Side) -> bool:
    return share([bool(re.search(r"\d|day\b", text)) for text in _BOLD.findall(side.text)]) > 0.6


def _names(side: Side) -> set[str]:
    return {word for word in side.typed if word.istitle() and not is_english(word.lower())}


def _spelled(name: str) -> Trait:
    return lambda side: name in map(spelling_of, side.counts)


_commands = _items_open_with("VB")
_EMOJI, _DIGIT = _has(f"[{EMOJI}]"), _has(r"\d")
_IMPERIAL = _has(r"\d ?(?:°F|F\b|lbs?\b|pounds?|oz\b|ounces?|miles?|f(?:ee|oo)?t\b|inch|cups?\b)")
_METRIC = _has(r"\d ?(?:°C|k?g\b|ml\b|[kcm]?m\b|lit[re]|kilo|met[re]{2})")
_SYMBOLS = "write amounts in digits, with symbols such as % and $"

# A wording, the trait, the share of rewrites that have it unasked, its topic and what implies it.
# Of two in a topic, the earlier is the more exact.
_DEMANDED: list[tuple[str, Trait, float, str, str]] = [
    (
        "start with a bold headline",
        lambda s: s.text[:2] in ("**", "# ", "##"),
        0.05,
        "title",
        "opening, headings",
    ),
    (
        "start with a title in capitals",
        lambda s: is_titled(s) and s.lines[0].isupper(),
        0.02,
        "title",
        "",
    ),
    ("start with a tag in square brackets", _has(r"\A\[[\w ]+\]"), 0.02, "title", "opening"),
    (
        "start with a one-word label",
        _has(r"\A\w+(?:\([\w-]+\))?: "),
        0.03,
        "title",
        "opening, fields",
    ),
    ("start with a headline", is_titled, 0.05, "title", "opening, headings"),
    ("open with a greeting", lambda s: bool(GREETING.match(s.text)), 0.1, "title", "opening"),
    ("open with a question", lambda s: sentences(s.text)[0].strip()[-1] == "?", 0.05, "asks", ""),
    ("end with a question", lambda s: _last_sentence(s)[-1:] == "?", 0.05, "asks", ""),
    ("ask the reader a question", _has(r"\?"), 0.15, "asks", ""),
    ("end with a call to action", _calls_to_action, 0.1, "ending", "closing"),
    ("end with a sign-off", lambda s: bool(_SIGN_OFF.search(s.text)), 0.1, "ending", "closing"),
    ("start with an emoji", _has(rf"\A[{EMOJI}]"), 0.02, "emoji", "opening"),
    ("end with an emoji", _has(rf"[{EMOJI}]\ufe0f?\Z"), 0.03, "emoji", "closing"),
    ("use emojis", _EMOJI, 0.05, "emoji", "closing, emoji count"),
    ("add hashtags", _has(r"(?<!\w)#[^\W\d]"), 0.03, "hashtags", ""),
    ("use a checkbox for each item", _has(r"^\W{0,6}\[ ?\]|☐", re.M), 0.01, "list", ""),
    ("use a numbered list", lambda s: len(NUMBERED.findall(s.text)) > 1, 0.03, "list", ""),
    ("use bullet points", lambda s: bool(BULLET.search(s.text)), 0.03, "list", ""),
    ("put each sentence on its own line", _line_by_sentence, 0.03, "lines", "poem"),
    ("start with a verb in the past tense", _items_open_with("VBD"), 0.05, "verb", "opening"),
    ("write the items as commands", lambda s: bool(items(s)) and _commands(s), 0.3, "verb", ""),
    ("phrase it as commands", _commands, 0.3, "verb", "opening, title, fields"),
    ("write in all lowercase", lambda s: s.text.islower(), 0.01, "case", "lowercase"),
    ('speak as "we"', _uses(FIRST_PLURAL), 0.5, "voice", "closing, opening"),
    ("write in the first person", _uses(FIRST_SINGULAR), 0.15, "voice", ""),
    ('address the reader as "you"', _uses(SECOND, 2), 0.45, "reader", ""),
    ("use contractions", _of_class("contraction"), 0.55, "contractions", "casual, reader"),
    ("use the passive voice", lambda s: s.passives > 1, 0.25, "passive voice", ""),
    ("hedge the claims", _uses(HEDGES), 0.35, "hedged", "polite"),
    (
        "include a comparison",
        _has(r"(?:,|\b(?:just|is|are|bit)) like |\blike (?:an?|the|your|when) |\bas \w+ as\b"),
        0.08,
        "vivid",
        "",
    ),
    ("include a figure", _DIGIT, 0.3, "numbers", "list, closing, fields"),
    ("use metric units", _METRIC, 0.03, "units", ""),
    ("use 24-hour times", _has(r"\b(?:0\d|1[3-9]|2[0-3]):\d\d\b(?! ?[ap]\.?m)"), 0.05, "times", ""),
    ("use 12-hour times", _has(r"\d ?[ap]\.?m\b"), 0.3, "times", ""),
    (
        "give the short form in parentheses",
        _has(r"\w \((?:[A-Z]{2,6}s?|\d+)\)"),
        0.03,
        "brackets",
        "",
    ),
    ("abbreviate amounts with symbols", _has(r"[$€£]\d[\d.]*[KMB]|\d%"), 0.1, "numbers", ""),
]
# Traits that only some texts give occasion for, with their topics. Hardly any has one unasked.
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
# As the demanded ones, with the share of rewrites that lose it unasked.
_FORBIDDEN: list[tuple[str, Trait, float, str, str]] = [
    ('speak as "we", not "I"', _uses(FIRST_SINGULAR), 0.25, "voice", ""),
    ("write in the third person", _uses(FIRST_SINGULAR | FIRST_PLURAL), 0.15, "voice", ""),
    (
        "avoid the first person",
        _uses(FIRST_SINGULAR | FIRST_PLURAL),
        0.35,
        "voice",
        "third person, legal, personal stories",
    ),
    ("use the present tense", _uses(PAST), 0.4, "present tense", "list, fields, verb"),
    ("do not apologize", _has(r"\b(?:sorry|apolog)", re.I), 0.3, "apology", ""),
    (
        "avoid contractions",
        _of_class("contraction"),
        0.6,
        "contractions",
        "formal, voice, fields, list",
    ),
    ("avoid gendered words", _of_class("gendered"), 0.25, "inclusive", "voice, names"),
    ("remove swearing", _of_class("swearing"), 0.6, "no swearing", "formal, polite"),
    ("avoid exclamation marks", _has("!"), 0.45, "exclamations", "neutral"),
    (
        "remove filler words",
        _has(r"\b(?:u[mh]+|erm?|you know,|i mean,)(?!\w)", re.I),
        0.3,
        "filler",
        "",
    ),
    ("use no emojis", _EMOJI, 0.5, "emoji", ""),
    ("use no dashes", _has("—| [–-]{1,2} "), 0.5, "no dashes", "list"),
    ("leave out quotations", _has(r'["“][^"”]{15,}["”]'), 0.4, "quotes", ""),
    (
        "leave out prices",
        _has(r"[$€£]\s?\d|\b(?:dollars|euros|pounds)\b"),
        0.1,
        "prices",
        "placeholders",
    ),
    (
        "leave out contact details",
        _has(r"\w@\w|\d{3}[-. ]\d{4}|https?:|www\."),
        0.2,
        "contacts",
        "placeholders",
    ),
    (
        "leave out reference numbers",
        _has(r"#\w*\d|\b[A-Z]{1,6}-?\d{3,}"),
        0.2,
        "references",
        "placeholders",
    ),
    (_SYMBOLS, _has(r"\b(?:per ?cent|dollars|euros)\b"), 0.2, "numbers", ""),
    ("write numbers as digits", _uses(NUMBER_WORDS - {"one"}), 0.5, "numbers", "units"),
    ("write numbers as words", _has(r"(?<![\w:$.])\d\d?(?![\w:%]|[.,]\d)"), 0.45, "numbers", ""),
    ("use metric units", _IMPERIAL, 0.15, "units", ""),
    ("use the active voice", lambda s: s.passives > 0, 0.55, "active voice", "simpler, list"),
    ("avoid hedging", _uses(HEDGES), 0.6, "confident", "formal, shorter, length"),
]


def demanded(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    for wording, trait, usual, topic, implied_by in _DEMANDED:
        before = share([trait(pair.edits.old) for pair in pairs])
        yield Regularity(
            wording,
            lambda pair, trait=trait: trait(pair.edits.new),
            usual + (1 - usual) * before,
            topic=topic,
            implied_by=implied_by,
        )


def occasional(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    for wording, trait, topic in _OCCASIONAL:
        yield Regularity(
            wording,
            lambda pair, trait=trait: (trait(pair.edits.new) and not trait(pair.edits.old)) or None,
            usual=0.02,
            topic=topic,
        )


def forbidden(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    cut = lost_anyway(pairs)
    for wording, trait, usual, topic, implied_by in _FORBIDDEN:

        def holds(pair: Observed, trait: Trait = trait, wording: str = wording) -> bool | None:
            new = pair.edits.new
            if trait(new) or not trait(pair.edits.old):
                return False if trait(new) else None
            return _INSTEAD.get(wording, bool)(new)

        yield Regularity(wording, holds, usual + (1 - usual) * cut, 0.3, topic, implied_by)
    yield Regularity(
        "leave out names",
        _loses_names,
        0.25 + cut / 2,
        0.2,
        "names",
        "placeholders, recipe, units, personal stories, catalogue details",
    )
    for name, other in (("British", "American"), ("American", "British")):
        yield Regularity(f"use {name} spelling", _respells(name, other), 0.05, 0.3, name)


# What must stand in the place of a forbidden trait, for it to count.
_INSTEAD: dict[str, Trait] = {
    'speak as "we", not "I"': _uses(FIRST_PLURAL),
    "write in the third person": _uses(THIRD),
    _SYMBOLS: _has("[%$€]"),
    "write numbers as digits": _DIGIT,
    "write numbers as words": _uses(NUMBER_WORDS),
    "use metric units": _METRIC,
}


def lost_anyway(pairs: Sequence[Observed]) -> float:
    """The share of any detail that goes only because the rewrites are shorter."""
    sizes = [(len(pair.pair.original), len(pair.pair.rewritten)) for pair in pairs]
    return sum(max(1 - new / old, 0) for old, new in sizes) / len(sizes)


def _loses_names(pair: Observed) -> bool | None:
    names = _names(pair.edits.old)
    return not any(name.lower() in pair.edits.new.counts for name in names) if names else None


def _respells(name: str, other: str) -> Callable[[Observed], bool | None]:
    def holds(pair: Observed) -> bool | None:
        old, new = pair.edits.old, pair.edits.new
        if _spelled(other)(new):
            return False
        # A model spells the American way unasked, so that tells only against a British original.
        tells = _spelled(other)(old) or (name == "British" and not _spelled(name)(old))
        return True if tells and _spelled(name)(new) else None

    return holds
