"""Specifics that no bank holds, read off the pair: a language, a replaced word, a format."""

import json
import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from ...index.text.alignment import sentences, unshared
from ...index.text.keywords import keywords
from ...index.text.language import language
from ...index.text.pair import Pair
from ...index.text.words import FUNCTION_WORDS, stem, words


@dataclass(frozen=True)
class Slot:
    prompt: str
    words: tuple[str, ...]  # what a bank's prompt must hold to say the same
    confidence: float  # fixed for each kind, not calibrated by the bank
    source: str


def find_slot(pair: Pair) -> Slot | None:
    for finder in (_echo, _mechanical, _translation, _replacement, _request, _markup):
        if slot := finder(pair):
            return slot
    return None


def _echo(pair: Pair) -> Slot | None:
    cues = tuple(keywords(pair.echo))
    return Slot(pair.echo, cues, 0.95, "the reply repeats its prompt") if cues else None


def _mechanical(pair: Pair) -> Slot | None:
    """The same words, in another case, order or layout."""
    old, new = pair.original, pair.rewritten
    if not 0.7 < len(new) / len(old) < 1.5:
        return None
    before, after = pair.words
    prompt = _same_words(old, new) if before == after else None
    if len(before) > 2 and before != after == before[::-1]:
        prompt = "Reverse the order of the words.", "reverse"
    elif new == old[::-1]:
        prompt = "Write this text backwards.", "backwards"
    return prompt and Slot(prompt[0], (prompt[1],), 0.8, "the words are the same")


def _same_words(old: str, new: str) -> tuple[str, str] | None:
    if new.isupper() and not old.isupper():
        return "Rewrite this text in all capital letters (uppercase).", "capital"
    if new.islower() and not old.islower():
        return "Rewrite this text in all lowercase letters.", "lowercase"
    if _capitalized(new) > 0.6 > _capitalized(old) + 0.15:
        return "Rewrite this text in title case.", "title"
    if re.search(r"[.,!?;:]", old) and not re.search(r"[.,!?;:]", new):
        return "Remove all punctuation from this text.", "punctuation"
    if "".join(old.split()) != "".join(new.split()):
        return None
    lines, old_lines = ([line for line in t.split("\n") if line.strip()] for t in (new, old))
    if len(lines) < len(old_lines):
        return "Join this text into a single paragraph.", "paragraph"
    if len(lines) == len(old_lines):
        return "Fix the spacing of this text.", "spacing"
    if "\n\n" in new:
        return "Split this text into paragraphs.", "paragraphs"
    if len(lines) >= len(sentences(old)) and all(
        line.rstrip()[-1] in '.!?。！？"”' for line in lines
    ):
        return "Put each sentence on its own line.", "line"
    return "Break this text into separate lines.", "lines"


def _capitalized(text: str) -> float:
    parts = text.split()
    return sum(part[0].isupper() and not part.isupper() for part in parts) / len(parts)


def _translation(pair: Pair) -> Slot | None:
    before, after = map(set, pair.words)
    if len(before & after) > 0.45 * len(after):
        return None
    source, target = language(pair.original), language(pair.rewritten)
    if not target or target == source:
        return None
    if not source and (target == "English" or not pair.original.isascii()):
        return None
    short = len(pair.rewritten) < 0.45 * len(pair.original) and len(pair.original) > 300
    dense = target in ("Chinese", "Japanese", "Korean")
    prompt = "Summarize this text in {}." if short and not dense else "Translate this text into {}."
    return Slot(prompt.format(target), (target.lower(),), 0.88, f"the rewrite is in {target}")


_BEFORE_NOUNS = frozenset("a an the my your his her our their this that".split())


def _replacement(pair: Pair) -> Slot | None:
    """One word or name gives way to another, and nothing else changes."""
    if len(set(pair.words[0]) ^ set(pair.words[1])) > 12:
        return None
    before, after = (re.findall(r"\w+", text) for text in (pair.original, pair.rewritten))
    gone, new = unshared(before, after)
    if not gone or not new or len(gone) > len(before) / 3:
        return None
    old_phrase, new_phrase = _one_phrase(before, gone), _one_phrase(after, new)
    if (
        not old_phrase
        or not new_phrase
        or {old_phrase.lower(), new_phrase.lower()} <= FUNCTION_WORDS
    ):
        return None
    if len(old_phrase + new_phrase) > 120:
        return None
    alike = SequenceMatcher(None, old_phrase.lower(), new_phrase.lower()).ratio() > 0.65
    grammar = {*words(old_phrase), *words(new_phrase)} & FUNCTION_WORDS
    if (alike and not old_phrase.isdigit()) or grammar:  # a correction, more likely
        return None
    repeated = len(gone) > len(old_phrase.split())
    named = gone[0] > 0 and not old_phrase.islower()  # a name or a number
    before_it = before[gone[0] - 1].lower() if gone[0] else ""
    if not (repeated or named or before_it in _BEFORE_NOUNS):  # a change of tense or tone, perhaps
        return None
    prompt = f'Replace "{old_phrase}" with "{new_phrase}".'
    return Slot(prompt, (*words(old_phrase), *words(new_phrase)), 0.8, "only that was replaced")


def _one_phrase(tokens: list[str], positions: list[int]) -> str | None:
    """The first changed run, if every other changed word is a form of one of its words."""
    positions = [position for position in positions if tokens[position].lower() not in ("a", "an")]
    run = [tokens[p] for step, p in enumerate(positions[:4]) if p == positions[0] + step]
    stems = {stem(word.lower()) for word in run}
    if not 0 < len(run) < 4 or any(stem(tokens[p].lower()) not in stems for p in positions):
        return None
    lower = [tokens[p] for p in positions if tokens[p] == run[0].lower()]
    return lower[0] if len(run) == 1 and lower else " ".join(run)


_JOB = (
    r"(?:re(?:written|phrased|vised|cast|worded|framed|imagined|styled|formatted)|transformed"
    r"|converted|adapted|translated|modified|updated|changed|framed|styled|presented|crafted"
    r"|paraphrased|edited|requested|written|turned|original|above|given|provided)"
)
_SUBJECT = r"(?:text|version|passage|paragraph|sentence|message|content|rewrite|answer|description)"
_FILLER = re.compile(
    r",? (?:as requested|you (?:requested|provided|asked for)|for you"
    r"|based (?:up)?on (?:the|your) "
    rf"(?:{_JOB} )?text|(?:of|from|for|in) (?:the|your|this) "
    rf"(?:{_JOB} )?(?:{_SUBJECT}|article))\b",
    re.I,
)
_LINKED = re.compile(
    rf"(?:the|an?|your|this) (?:(?:{_JOB} )*{_SUBJECT}|{_JOB} \w+|\w+(?= {_JOB}\b))"
    rf"(?:,? {_JOB})*,? "
    r"(?P<how>(?:as|into|in|to|with|without|from|for|using|like|so) .+)",
    re.I,
)
_SAYS_NOTHING = frozenset(
    """alternative another attempt different final new one output possible potential request
    response result take thing try""".split()
)
_QUALITY = re.compile(r"(?:the|an?) (?P<quality>.+) (?:version|rewrite|text)", re.I)


def _request(pair: Pair) -> Slot | None:
    """What the model's own opening line says that it was asked."""
    request = " ".join(_FILLER.sub("", pair.request).split())
    bare = re.sub(rf"\b{_JOB} ?", "", request, flags=re.I).strip()
    if linked := _LINKED.fullmatch(request):
        how = linked["how"]
        verb = "Convert" if re.match(r"into |to (?:an?|the) ", how) else "Rewrite"
        prompt, cues = f"{verb} this text {how}.", keywords(how)
    elif quality := _QUALITY.fullmatch(bare):
        prompt, cues = (
            f"Rewrite this text to be {quality['quality']}.",
            keywords(quality["quality"]),
        )
    elif named := re.fullmatch(r"(?:the|an?|your) (.+)", bare, re.I):
        form = named[1]
        plural = re.match(r"(?:\w+ )?\w+[^s]s(?: (?:of|for|from|in|to) |$)", form)
        article = "" if plural else "an " if form[0].lower() in "aeiou" else "a "
        cues = [] if re.fullmatch(_SUBJECT, form) else keywords(form)
        prompt = (
            "Summarize this text." if form == "summary" else f"Rewrite this as {article}{form}."
        )
    else:
        return None
    if set(cues) <= _SAYS_NOTHING:
        return None
    return Slot(prompt, tuple(cues), 0.8, "the opening line says so")


def _markup(pair: Pair) -> Slot | None:
    form = _form(pair.rewritten)
    if not form or form == _form(pair.original):
        return None
    return Slot(
        f"Convert this text into {form}.", (words(form)[-1],), 0.8, f"the rewrite is {form}"
    )


def _form(text: str) -> str | None:
    text = re.sub(r"\A```\w*\s*|```\Z", "", text).strip()
    if text.startswith(("{", "[")):
        try:
            json.loads(text)
        except (ValueError, RecursionError):
            return None
        return "JSON"
    if re.match(r"<[?!\w]", text) and text.endswith(">") and "</" in text:
        return "HTML" if re.search(r"</(?:p|li|div|h\d|body|td)>", text) else "XML"
    rows = sum(line.count("|") > 1 for line in text.split("\n"))
    return "a table" if rows > 2 and rows > 0.7 * text.count("\n") else None
