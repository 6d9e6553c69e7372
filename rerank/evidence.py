"""What a person can check an answer against."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from ..index.bank.pair_index import KnownPair
from ..index.text.alignment import sentences, unshared
from ..index.text.chat_reply import unframed, unwrap
from ..index.text.language import language
from ..index.text.pair import Pair
from ..index.text.shape import BULLET, NUMBERED, shape
from ..index.text.words import WORD, words

Side = Literal["original", "rewritten"]

_TOKEN = re.compile(rf"{WORD.pattern}|\n|\S")


@dataclass(frozen=True)
class Span:
    """`text` is that side's `[start:end]`, counted in Unicode code points."""

    side: Side
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Evidence:
    spans: list[Span]
    changes: list[str]
    neighbours: list[KnownPair]


def changed_spans(original: str, rewritten: str) -> list[Span]:
    """Within the sentences that differ, the tokens that stand in no run the other side has."""
    reply = unwrap(unframed(original.strip()), rewritten)
    before, after = sentences(original), sentences(rewritten[reply.start : reply.end])
    gone, new = unshared(before, after)
    old, fresh = _tokens(before, gone, 0), _tokens(after, new, reply.start)
    return _spans("original", original, old, fresh) + _spans("rewritten", rewritten, fresh, old)


def _tokens(parts: list[str], changed: list[int], offset: int) -> list[tuple[str, int]]:
    tokens, wanted = [], set(changed)
    for position, part in enumerate(parts):
        if position in wanted:
            tokens += [(match[0], offset + match.start()) for match in _TOKEN.finditer(part)]
        offset += len(part)
    return tokens


def _spans(
    side: Side, text: str, tokens: list[tuple[str, int]], others: list[tuple[str, int]]
) -> list[Span]:
    own, other = (["", *(token for token, _ in found), ""] for found in (tokens, others))
    runs = set(pairwise(other))
    spans: list[list[int]] = []
    for position, (token, start) in enumerate(tokens):
        if (own[position], token) in runs or (token, own[position + 2]) in runs:
            continue
        if spans and start - spans[-1][1] < 3 and not text[spans[-1][1] : start].strip():
            spans[-1][1] = start + len(token)
        else:
            spans.append([start, start + len(token)])
    return [Span(side, start, end, text[start:end]) for start, end in spans]


# A measure, how far it must move, and what to call a rise and a fall.
_SHIFTS = (
    ("speakers", 0.65, "lines for speakers", ""),
    ("table_rows", 0.6, "set as a table", "table removed"),
    ("headings", 0.25, "headings added", "headings removed"),
    ("sentence_length", 0.55, "longer sentences", "shorter sentences"),
    ("word_length", 0.65, "longer words", "shorter words"),
    ("first_person", 0.17, "more first person", "less first person"),
    ("second_person", 0.17, "addresses the reader", "no longer addresses the reader"),
    ("exclamations", 0.13, "more exclamations", "fewer exclamations"),
    ("questions", 0.17, "more questions", "fewer questions"),
    ("emoji", 0.08, "emoji added", "emoji removed"),
    ("capitals", 0.4, "in capitals", "out of capitals"),
)


def measured_changes(original: str, rewritten: str) -> list[str]:
    pair = Pair.read(original, rewritten)
    if pair.problem:
        return []
    changes = [f'opens with "here is {pair.request}"'] if pair.request else []
    ratio = len(unwrap(unframed(original.strip()), rewritten).text) / len(original)
    if abs(ratio - 1) >= 0.1:
        changes.append(f"{abs(ratio - 1):.0%} {'longer' if ratio > 1 else 'shorter'}")
    old_words, new_words = words(pair.original), words(pair.rewritten)
    source, target = language(pair.original), language(pair.rewritten)
    if source and target and source != target:
        return [*changes, f"{source} to {target}"]
    old, new = shape(pair.original, old_words), shape(pair.rewritten, new_words)
    before, after = _layout(pair.original, old), _layout(pair.rewritten, new)
    if before != after:
        changes.append(f"{before} to {after}")
    for name, step, rise, fall in _SHIFTS:
        if abs(new[name] - old[name]) >= step and (said := rise if new[name] > old[name] else fall):
            changes.append(said)
    fresh = len(set(new_words) - set(old_words)) / max(len(set(new_words)), 1)
    return [*changes, f"{fresh:.0%} new words" if fresh else "no new words"]


def _layout(text: str, measures: dict[str, float]) -> str:
    for kind, pattern in (("bullet points", BULLET), ("numbered points", NUMBERED)):
        if (count := len(pattern.findall(text))) > 1:
            return f"{count} {kind}"
    if measures["short_lines"] > 0.7:
        return "rhyming lines" if measures["rhyme"] >= 0.25 else "short lines"
    return "prose"
