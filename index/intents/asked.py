"""Which intents a prompt asks for, read from its words."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from ..text.keywords import keywords
from ..text.language import NAMES
from ..text.words import FUNCTION_WORDS, words
from .table import FAMILY, ID_OF, INTENTS, WITH_SPECIFICS

_TEXTS = "text|passage|paragraph|statement|line|piece|excerpt|content|draft|one"
_KINDS = (
    "sentence|e-?mail|letter|message|note|memo|article|story|tale|poem|song|lyric|review|speech"
    "|proposal|chapter|book|report|paper|abstract|contract|clause|document|recipe|essay|script"
    "|dialogue|conversation|post|tweet|thread|description|outline|joke|manual|release|summary|ad"
    "|announcement|complaint|headline|instruction|list|notice|question|command|entry|policy|quote"
    "|reply|explanation|definition|introduction|advertisement|listing|caption|scene|request|bio"
    "|invitation|forecast|warning|step|point"
)
_LINKS = "|".join([*FUNCTION_WORDS, *"like more less sound read using without between".split()])
_ADJECTIVE = rf"(?!(?:{_LINKS})\b)[\w'-]+ "
_VERBS = (
    r"re\w+|paraphrase|summari[sz]e|convert|transform|turn|change|edit|simplify|expand|make|adapt"
    r"|translate|shorten|condense|put|improve|polish|proofread|of"
)
# How a prompt refers to its text. "this formal email" says what the text was, not what to make it.
_THE_TEXT = re.compile(
    rf"(?:\b(?:this|these|my|our|the (?:following|given))|(?P<verb>\b(?:{_VERBS}) )the)"
    rf" (?:{_ADJECTIVE}){{0,3}}?(?:(?:(?P<kind>{_KINDS})|{_TEXTS})s?\b(?!'s| struct) ?)+"
)
# Other parts of a prompt that ask for nothing: the starting point ("from formal" in "from formal to
# casual"), what is to be kept, and a long quotation.
_NOT_ASKED = re.compile(
    r"\b(?:from(?: [\w-]+){1,3}?|(?:passive|active|american|british|u[sk])(?: \w+){0,2}?)"
    r"(?= (?:in)?to )"
    r"|\b(?:(?<=\s)keep\w*|preserv\w+|maintain\w*|retain\w*|without (?:changing|losing))\b[^,.]*"
    r'|["“][^"”]{25,}["”]'
)
_SWAP = re.compile(
    r"""\b(?:replace|change|swap|substitute)\b[\w ]{0,30}["“'][^"”]{1,25}["”'] (?:with|to|for)\b"""
)
_CLAUSE_ENDS = str.maketrans(",.:!?", "\n" * 5)
_AFFIRMING = frozenset("add but by for into make so use with while".split())
MOST_INTENTS = 3
_NEGATIONS = frozenset(
    """avoid avoiding avoids cut delete don't drop eliminate eliminating fewer instead less no not
    omit rather reduce remove removing replace replacing rid strip take without""".split()
)
_NEGATION_REACH = 4  # words
# Any prompt for a rewrite may mention these intents, so they count only when there is no other.
_VAGUE = frozenset(ID_OF[name] for name in ("improved", "corrected"))
_UNSPECIFIC = frozenset(
    """add audience better bit but clean fit get given keeping language level little maintaining
    meaning much otherwise possible preserving put reader readers retaining sentences sounds
    suitable terms vocabulary without changing word wording words""".split()
)

# A phrase's words, its sign and its intent's id. With the sign "-" it counts only after a negation,
# with "" only without one, and with "~" either way.
Phrase = tuple[list[str], str, int]


@dataclass(frozen=True)
class Asked:
    """What a prompt asks for."""

    intents: tuple[int, ...]  # ids in the prompt's order; a family is left out if a member is here
    # The keywords that no intent explains, plus one for `names_kind` and one for WITH_SPECIFICS.
    details: int
    names_kind: bool  # whether it calls the text an email, a sentence or the like


def asked(prompt: str) -> Asked:
    text = prompt[:600].lower().replace("’", "'")
    names_kind = any(match["kind"] for match in _THE_TEXT.finditer(text))
    text = _SWAP.sub("replace the word", text)
    text = _NOT_ASKED.sub("", _THE_TEXT.sub(lambda match: f"{match['verb'] or ''}this ", text))
    found, rest = [], []
    for clause in map(words, text.translate(_CLAUSE_ENDS).split("\n")):
        # A clause such as "using short words" only elaborates on what was already asked.
        if found and clause and clause[0].endswith("ing"):
            rest += clause
        else:
            _match(clause, found, rest)
    details = sum(word not in _UNSPECIFIC for word in keywords(" ".join(rest)))
    found = [intent for intent in found if intent not in _VAGUE] or found
    if not found and not details and text.isascii():
        found = [ID_OF["reworded"]]
    families = {FAMILY[intent] for intent in found if FAMILY[intent] != intent}
    intents = tuple(intent for intent in dict.fromkeys(found) if intent not in families)
    details += names_kind + any(WITH_SPECIFICS[intent] for intent in intents)
    return Asked(intents[:MOST_INTENTS], details, names_kind)


def about(prompt: str, kind: str) -> str:
    """Reword a prompt for a `kind` of text: "Shorten this essay" becomes "Shorten this email"."""
    found = _THE_TEXT.search(prompt.lower()) if prompt.isascii() else None
    if not found or found[0].rstrip().endswith("s"):
        return prompt
    before, after = prompt[: found.start() + len(found["verb"] or "")], prompt[found.end() :]
    this = "this" if before else "This"
    return f"{before}{this} {kind}{' ' * found[0].endswith(' ')}{after}"


def _match(tokens: list[str], found: list[int], rest: list[str]) -> None:
    """Append the intents that a clause's tokens ask for to `found`, and other words to `rest`.

    The longest phrase wins, so that "passive aggressive" is not read as the passive voice.
    """
    at, negated_until = 0, 0
    while at < len(tokens):
        signs = ("-", "~") if at < negated_until else ("", "~")
        for phrase, sign, intent in _phrases().get(tokens[at][:2], ()):
            said = tokens[at : at + len(phrase)]
            if sign in signs and len(said) == len(phrase) and all(map(_is, said, phrase)):
                found.append(intent)
                at += len(phrase)
                break
        else:
            if tokens[at] in _NEGATIONS:
                negated_until = at + 1 + _NEGATION_REACH
            elif tokens[at] in _AFFIRMING:
                negated_until = 0
            else:
                rest.append(tokens[at])
            at += 1


def _is(word: str, pattern: str) -> bool:
    return word.startswith(pattern[:-1]) if pattern[-1] == "*" else word in (pattern, pattern + "s")


@cache
def _phrases() -> dict[str, list[Phrase]]:
    """All intents' phrases, keyed by their first two letters, with the longest first."""
    table = defaultdict(list)
    languages = [
        f"{link} {name.lower()}" for link in ("in", "into", "to") for name in NAMES.values()
    ]
    for row, intent in enumerate(INTENTS):
        for phrase in [*intent.phrases, *languages * (intent.name == "translated")]:
            bare = phrase.lstrip("-~")
            table[bare.split()[0][:2]].append((bare.split(), phrase.removesuffix(bare), row))
    for phrases in table.values():
        phrases.sort(key=lambda phrase: (-len(phrase[0]), -len(phrase[0][-1].rstrip("*"))))
    return table
