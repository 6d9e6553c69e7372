"""Caps on length, and fixed counts of sentences, bullets, paragraphs or hashtags."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...index.text.shape import BULLET, NUMBERED
from ...index.text.side import SENTENCE_END, Side
from ...index.text.words import EMOJI
from .layout import body, is_titled, items, shared_labels
from .regularity import Observed, Regularity, share
from .traits import lost_anyway

Measure = Callable[[Side], int]

_NUMBERS = "no one two three four five six seven eight nine ten".split()
_WORD_CAPS = (10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 75, 80, 100, 120, 150, 200, 250, 300, 500)
_CHARACTER_CAPS = (160, 280)
_SENTENCE_CAPS = (8, 10, 12)  # words
# A flag is two letters, and a skin tone or a joiner makes one picture of several.
_ONE_EMOJI = re.compile(
    f"[\U0001f1e6-\U0001f1ff]{{2}}|[{EMOJI}](?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d[{EMOJI}])*"
)


def _words(side: Side) -> int:
    return len(side.text.split())


def _longest_sentence(side: Side) -> int:
    return max(
        len(sentence.split()) for line in side.lines for sentence in SENTENCE_END.split(line)
    )


def _paragraphs(side: Side) -> int:
    """None, unless all are prose."""
    blocks = side.text.split("\n\n")
    return 0 if items(side) or min(len(block.split()) for block in blocks) < 10 else len(blocks)


def _prose_sentences(side: Side) -> int:
    is_open = side.text[-1].isalnum() and bool(SENTENCE_END.search(side.lines[-1]))
    return 0 if items(side) else side.sentences + is_open


# A thing, its count in a text, the least that is worth stating, its topic and what implies it.
_COUNTED: list[tuple[str, Measure, int, str, str]] = [
    ("bullet point", lambda side: len(BULLET.findall(side.text)), 2, "list", ""),
    ("numbered point", lambda side: len(NUMBERED.findall(side.text)), 2, "list", ""),
    ("hashtag", lambda side: len(re.findall(r"(?<!\w)#[^\W\d]", side.text)), 1, "hashtags", ""),
    ("emoji", lambda side: len(_ONE_EMOJI.findall(side.text)), 1, "emoji count", ""),
    ("sentence", _prose_sentences, 1, "sentences", "poem, fields, sentence length"),
    ("paragraph", _paragraphs, 2, "paragraphs", "fields, closing, title, asks"),
]


def fixed_counts(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    # Two or three sentences are what most short texts have, unless they were cut down to that.
    usual = 0.55 if lost_anyway(pairs) > 0.25 else 0.78
    for thing, measure, least, topic, implied_by in _COUNTED:
        [(count, _)] = Counter(measure(pair.edits.new) for pair in pairs).most_common(1)
        if least <= count < len(_NUMBERS):
            before = share([measure(pair.edits.old) == count for pair in pairs])
            yield Regularity(
                f"use exactly {_NUMBERS[count]} {thing}{'s' * (count > 1)}",
                lambda pair, measure=measure, count=count: measure(pair.edits.new) == count,
                usual=max(usual if thing == "sentence" and count in (2, 3) else 0.35, before),
                odds=0.4,
                topic=topic,
                implied_by=implied_by,
            )


def caps(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    """A cap shows as lengths that crowd under a round number, however long the originals were."""
    measures: list[tuple[str, Measure, Sequence[int], float, str, str]] = [
        (
            "keep it to {} characters or fewer",
            lambda s: len(s.text),
            _CHARACTER_CAPS,
            0.87,
            "length",
            "fields",
        ),
        ("keep it to {} words or fewer", _words, _WORD_CAPS, 0.7, "length", "list, fields"),
        (
            "keep each sentence to {} words or fewer",
            _longest_sentence,
            _SENTENCE_CAPS,
            0.6,
            "sentence length",
            "list, poem, fields, length",
        ),
    ]
    for wording, measure, rounds, crowded, topic, implied_by in measures:
        old, new = np.array([[measure(p.edits.old), measure(p.edits.new)] for p in pairs]).T
        if not (cap := _cap(new, rounds, crowded)):
            continue
        # Rewrites that only shrink by some share stay in proportion to their originals.
        proportional = np.std(np.log(new / old)) < np.std(np.log(new)) > 0.2
        if not proportional:
            yield Regularity(
                wording.format(cap),
                lambda pair, measure=measure, cap=cap: measure(pair.edits.new) <= cap,
                usual=0.2 + 0.8 * share((0.8 * old <= cap).tolist()),
                odds=0.6,
                topic=topic,
                implied_by=implied_by,
            )


def one_sentence_body(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    """Between a headline and fields. Their own lengths tell no cap: models stay well under one."""
    fields = shared_labels(pairs)
    if fields or all(is_titled(pair.edits.new) for pair in pairs):
        yield Regularity(
            "keep the body to one sentence",
            lambda pair: (
                bool(text := body(pair.edits.new, fields)) and _prose_sentences(Side(text)) == 1
            ),
            usual=0.3 + share([pair.edits.old.sentences == 1 for pair in pairs]),
            topic="sentences",
        )


def _cap(lengths: np.ndarray, rounds: Sequence[int], crowded: float) -> int | None:
    """The round number that they crowd under: all of them or, failing that, all but a few."""
    for longest in (lengths.max(), np.quantile(lengths, 0.87, method="lower")):
        cap = next((cap for cap in rounds if cap >= longest), None)
        if cap and np.median(lengths) >= crowded * cap:
            return cap
    return None
