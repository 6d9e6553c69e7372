"""The evidence shown with an answer: changed spans, findings in words, and similar known pairs."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from ...index.bank.pair_index import KnownPair
from ...index.intents.stated import stated_prompt
from ...index.intents.table import INTENTS, WITH_SPECIFICS
from ...index.pair import Pair
from ...index.replies.unwrapping import unframed, unwrap
from ...index.text.side import Side as Text
from ...index.text.words import TOKEN
from .alignment import Alignment, Edit
from .checks import CHECK_OF, NAMES, Edits, run_checks
from .checks.finding import Finding

Side = Literal["original", "rewritten"]

_MOST_FINDINGS = 4
# If no check has evidence for the answer's own intents, findings at least this strong are shown.
_PLAIN_TO_SEE = 0.6


@dataclass(frozen=True)
class Span:
    """A changed stretch of one text. `text` is that side's `[start:end]`, in code points."""

    side: Side
    start: int
    end: int
    text: str
    # The number of unchanged tokens before it. Spans with equal places are two sides of one change.
    place: int


@dataclass(frozen=True)
class Claim:
    """One intent of an answer, in words, with the evidence for it."""

    text: str
    finding: str  # the evidence from its check; empty if only known pairs support it


@dataclass(frozen=True)
class Evidence:
    spans: list[Span]
    changes: list[str]
    neighbours: list[KnownPair]
    parts: list[Claim]

    @classmethod
    def from_texts(
        cls, original: str, reply: str, asks: Sequence[int] = (), known: Iterable[KnownPair] = ()
    ) -> "Evidence":
        """Gather a pair's evidence, with spans that index the texts as they were given.

        `asks` holds the answer's intents, whose findings come first.
        """
        pair = Pair.read(original, reply)
        if pair.problem:
            return cls([], [], [], [])
        bare = unframed(original.strip())
        start, found = original.find(bare), unwrap(bare, reply)
        bare = bare if start >= 0 else original  # undoing a frame can change the text inside
        edits = Edits(bare, reply[found.start : found.end])
        old, new = _marked(edits)
        spans = [
            *_spans("original", edits.old.text, old, max(start, 0)),
            *_spans("rewritten", edits.new.text, new, found.start),
        ]
        changes = [f'opens with "here is {pair.request}"'] * bool(
            pair.request and stated_prompt(pair)
        )
        findings = run_checks(edits)
        changes = list(dict.fromkeys([*changes, *_changes(edits, findings, asks)]))
        parts = [_claim(intent, findings[CHECK_OF[intent]]) for intent in asks]
        return cls(spans, changes, list(known), parts)


def _claim(intent: int, finding: Finding) -> Claim:
    wording = INTENTS[intent].wordings[0]
    if WITH_SPECIFICS[intent]:
        wording = finding.wording or wording
    return Claim(wording.replace("{}", "it"), finding.evidence)


def excerpt(original: str, rewritten: str, about: Collection[str] = ()) -> tuple[str, str]:
    """Both texts, each starting just before the same edit.

    The edit is the one with the most words of `about`, or else a large one.
    """
    pair = Pair.read(original, rewritten)
    aligned = Alignment(pair.original, pair.rewritten)
    if not aligned.edits:
        return pair.original, pair.rewritten

    def merit(edit: Edit) -> tuple[int, int]:
        tokens = aligned.old.tokens[edit.old] + aligned.new.tokens[edit.new]
        return len(set(tokens).intersection(about)), min(len(tokens), 8)

    edit, texts = max(aligned.edits, key=merit), []
    for side, part in ((aligned.old, edit.old), (aligned.new, edit.new)):
        at = next(
            (at for at in range(part.start, part.stop) if side.tokens[at] in about), part.start
        )
        at = min(at - 2, len(side.tokens) - 7)  # near the end, show more of what came before
        first = next(islice(TOKEN.finditer(side.text), max(at, 0), None), None)
        texts.append("…" + side.text[first.start() :] if first and at > 0 else side.text)
    return texts[0], texts[1]


def _marked(edits: Edits) -> tuple[set[int], set[int]]:
    """The positions of each side's tokens that are in an edit, or changed case."""
    old = {at for edit in edits.edits for at in range(edit.old.start, edit.old.stop)}
    new = {at for edit in edits.edits for at in range(edit.new.start, edit.new.stop)}
    for same in edits.unedited():
        for i, j in enumerate(range(same.new.start, same.new.stop), same.old.start):
            before, after = edits.old.typed[i], edits.new.typed[j]
            # A word that changed case only because of the edit just before it is not marked.
            follows = before[1:] == after[1:] and (i - 1 in old or j - 1 in new)
            if before != after and not (follows and j == same.new.start):
                old.add(i)
                new.add(j)
    return old, new


def _spans(side: Side, text: str, marked: set[int], offset: int) -> Iterator[Span]:
    """Merge neighbouring `marked` tokens into spans, whose positions are shifted by `offset`."""
    runs: dict[int, tuple[int, int]] = {}
    place = 0
    for position, token in enumerate(TOKEN.finditer(text)):
        if position in marked:
            runs[place] = runs.get(place, token.span())[0], token.end()
        else:
            place += 1
    for place, (start, end) in runs.items():
        yield Span(side, offset + start, offset + end, text[start:end], place)


# A measure, how far it must move, and what to call a rise and a fall.
_SHIFTS = (
    ("sentence_length", 0.55, "longer sentences", "shorter sentences"),
    ("word_length", 0.65, "longer words", "shorter words"),
    ("exclamations", 0.13, "more exclamations", "fewer exclamations"),
)
# These checks describe the whole text, so their findings are shown however much else changed.
_OF_THE_WHOLE = "translated bullets numbered verse speakers as_table emoji_added".split()


def _style(text: Text) -> dict[str, float]:
    words, lines = len(text.words) + 1, text.lines
    return {
        "sentence_length": math.log(words / text.sentences),
        "word_length": min(sum(map(len, text.words)) / words, 10),
        "exclamations": math.sqrt(min((text.counts["!"] + text.counts["！"]) / words, 1)),
        "short_lines": sum(len(line) < 65 for line in lines) / len(lines) if len(lines) > 1 else 0,
    }


def _changes(edits: Edits, findings: Sequence[Finding], asks: Sequence[int]) -> Iterator[str]:
    """Describe the change in short phrases: the checks' findings, then length and style."""
    whole = [findings[NAMES.index(name)] for name in _OF_THE_WHOLE]
    light = min(edits.kept, 1 - edits.fresh)
    plain = [finding for finding in findings if finding.strength * light >= _PLAIN_TO_SEE]
    own = [found for intent in asks if (found := findings[CHECK_OF[intent]]).evidence]
    told = [*(own or plain), *whole]
    yield from [f.evidence for f in dict.fromkeys(told) if f.evidence][:_MOST_FINDINGS]
    if whole[0].strength > 0:  # the measures below mean nothing for a translation
        return
    ratio = len(edits.new.text) / len(edits.old.text)
    if abs(ratio - 1) >= 0.1:
        yield f"{ratio - 1:.0%} longer" if ratio > 1 else f"{min(1 - ratio, 0.99):.0%} shorter"
    old, new = _style(edits.old), _style(edits.new)
    for name, step, rise, fall in _SHIFTS:
        is_prose = name != "sentence_length" or max(old["short_lines"], new["short_lines"]) < 0.5
        if abs(new[name] - old[name]) >= step and is_prose:
            yield rise if new[name] > old[name] else fall
    fresh = sum(count for token, count in edits.came.items() if token[0].isalnum())
    yield f"{fresh:,} of {len(edits.new.words):,} words are new" if fresh else "no new words"
