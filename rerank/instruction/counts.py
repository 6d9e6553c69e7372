"""Caps on length, and fixed counts of sentences, bullets, hashtags or emojis."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...index.text.shape import BULLET, HASHTAG, NUMBERED
from ...index.text.side import SENTENCE_END, Side
from ...index.text.words import ONE_EMOJI
from .layout import items
from .regularity import Observed, Regularity

Measure = Callable[[Side], int]

_NUMBERS = "no one two three four five six seven eight nine ten".split()
_WORD_CAPS = (10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 75, 80, 100, 120, 150, 200, 250, 300, 500)
_CROWDED = 0.6  # a cap is proposed only if the median length reaches this share of it


def _words(side: Side) -> int:
    return len(side.text.split())


def _longest_sentence(side: Side) -> int:
    return max(
        len(sentence.split()) for line in side.lines for sentence in SENTENCE_END.split(line)
    )


def _prose_sentences(side: Side) -> int:
    is_open = side.text[-1].isalnum() and bool(SENTENCE_END.search(side.lines[-1]))
    return 0 if items(side) else side.sentences + is_open


# Each row has a thing's name, a function that counts it, the least count that is worth stating, its
# topic, and the topics that imply it.
_COUNTED: list[tuple[str, Measure, int, str, str]] = [
    ("bullet point", lambda side: len(BULLET.findall(side.text)), 2, "list", ""),
    ("numbered point", lambda side: len(NUMBERED.findall(side.text)), 2, "list", ""),
    ("hashtag", lambda side: len(HASHTAG.findall(side.text)), 1, "hashtags", ""),
    ("emoji", lambda side: len(ONE_EMOJI.findall(side.text)), 1, "emoji count", ""),
    ("sentence", _prose_sentences, 1, "sentences", "poem, fields"),
]


# Each row has a wording, a measure of length, the round numbers that prompts use as caps, its
# topic, and the topics that imply it.
_CAPPED: list[tuple[str, Measure, Sequence[int], str, str]] = [
    ("keep it to {} characters or fewer", lambda s: len(s.text), (160, 280), "shorter", "fields"),
    (
        "keep it to {} sentences or fewer",
        _prose_sentences,
        (2, 3),
        "sentences",
        "poem, fields, list",
    ),
    ("keep it to {} words or fewer", _words, _WORD_CAPS, "shorter", "list, fields"),
    (
        "keep each sentence to {} words or fewer",
        _longest_sentence,
        (8, 10, 12),
        "split",
        "list, poem, fields",
    ),
]


def fixed_counts(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    for thing, measure, least, topic, implied_by in _COUNTED:
        counts = np.array([measure(pair.edits.new) for pair in pairs])
        [(count, _)] = Counter(counts.tolist()).most_common(1)
        if least <= count < len(_NUMBERS):
            yield Regularity(
                f"use exactly {_NUMBERS[count]} {thing}{'s' * (count > 1)}",
                lambda pair, measure=measure, count=count: measure(pair.edits.new) == count,
                "count",
                f"{thing}{'s' * (count > 1)}",
                topic,
                implied_by,
            )


def caps(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    """Propose caps on length.

    A cap shows as lengths that crowd under a round number, however long the originals were.
    """
    for wording, measure, rounds, topic, implied_by in _CAPPED:
        old, new = np.array([[measure(p.edits.old), measure(p.edits.new)] for p in pairs]).T.clip(
            0.5
        )
        # Try a cap that every rewrite keeps under, and then one that all but a few do.
        ends = new.max(), np.quantile(new, 0.87, method="lower")
        nearest = (next((cap for cap in rounds if cap >= end), 0) for end in ends)
        if cap := next((cap for cap in nearest if np.median(new) >= _CROWDED * cap > 0), 0):
            yield Regularity(
                wording.format(cap),
                lambda pair, measure=measure, cap=cap: measure(pair.edits.new) <= cap,
                "cap",
                wording,
                topic,
                implied_by,
                signals={
                    "crowded": float(np.median(new) / cap),
                    "cut": float(np.log(np.median(old) / cap).clip(0, 1)),
                    # Rewrites that only shrink by some share stay in proportion to their originals.
                    "even": float(np.std(np.log(new / old)) - np.std(np.log(new))) * 5,
                },
            )
