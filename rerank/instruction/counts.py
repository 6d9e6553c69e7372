"""Caps on length, and fixed counts of sentences, bullets, paragraphs or hashtags."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...index.text.sentences import sentences
from ...index.text.shape import BULLET, NUMBERED
from ...index.text.side import Side
from ...index.text.words import EMOJI
from .regularity import Observed, Regularity, share
from .traits import lost_anyway

Measure = Callable[[Side], int]

_NUMBERS = "no one two three four five six seven eight nine ten".split()
_WORD_CAPS = (10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 75, 80, 100, 120, 150, 200, 250, 300, 500)
_CHARACTER_CAPS = (160, 280)
_SENTENCE_CAPS = (8, 10, 12)  # words


def _words(side: Side) -> int:
    return len(side.text.split())


def _longest_sentence(side: Side) -> int:
    return max(len(sentence.split()) for sentence in sentences(side.text))


def _prose_sentences(side: Side) -> int:
    return 0 if BULLET.search(side.text) or NUMBERED.search(side.text) else side.sentences


# A thing, its count in a text, the least that is worth stating, and its topic.
_COUNTED: list[tuple[str, Measure, int, str]] = [
    ("bullet point", lambda side: len(BULLET.findall(side.text)), 2, "list"),
    ("numbered point", lambda side: len(NUMBERED.findall(side.text)), 2, "list"),
    ("hashtag", lambda side: len(re.findall(r"(?<!\w)#[^\W\d]", side.text)), 1, "hashtags"),
    ("emoji", lambda side: len(re.findall(f"[{EMOJI}]", side.text)), 2, "emoji"),
    ("sentence", _prose_sentences, 1, "sentences"),
    ("paragraph", lambda side: side.text.count("\n\n") + 1, 2, "paragraphs"),
]


def fixed_counts(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    # Two or three sentences are what most short texts have, unless they were cut down to that.
    usual = 0.55 if lost_anyway(pairs) > 0.25 else 0.78
    for thing, measure, least, topic in _COUNTED:
        is_prose = thing == "sentence"
        [(count, _)] = Counter(measure(pair.edits.new) for pair in pairs).most_common(1)
        if least <= count < len(_NUMBERS):
            before = share([measure(pair.edits.old) == count for pair in pairs])
            yield Regularity(
                f"use exactly {_NUMBERS[count]} {thing}{'s' * (count > 1)}",
                lambda pair, measure=measure, count=count: measure(pair.edits.new) == count,
                usual=max(usual if is_prose and count in (2, 3) else 0.35, before),
                odds=0.4,
                topic=topic,
                implied_by={
                    "paragraph": "fields, closing, title",
                    "sentence": "poem, fields, sentence length",
                }.get(thing, ""),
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
        longest = np.quantile(new, 0.87, method="lower")
        cap = next((cap for cap in rounds if cap >= longest), None)
        if cap is None or np.median(new) < crowded * cap:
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
