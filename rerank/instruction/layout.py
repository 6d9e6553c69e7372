"""The parts of a rewrite: its fixed sentences, headline, labelled fields, list items and prose."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...index.pair import Pair
from ...index.text.sentences import sentences
from ...index.text.shape import BULLET
from ...index.text.side import Side
from ...index.text.words import EMOJI
from .regularity import MOSTLY, Observed, Regularity

_FIELD = re.compile(
    r"[-*•#\s]*(?:\*\*)?([^\W\d][\w &/'’-]{0,28}?)(?:\*\*)?:|#+ (.{1,30})$|\*\*(?!\[)(.{1,30})\*\*$"
)
_MARKER = re.compile(r"^(?:[-*•–·+]|\d{1,3}[.)])\s+(?:\[.\]\s+)?")
_DECORATION = re.compile(rf"#\w+|[{EMOJI}\ufe0f]|\*\*|^#+ |^\[[\w ]+\]")


class Boilerplate:
    """The fixed sentences that open or close most rewrites. They say nothing about the style."""

    def __init__(self, pairs: Sequence[Observed]) -> None:
        counts = Counter(
            text
            for seen in pairs
            for text in set(map(str.strip, sentences(seen.pair.rewritten)))
            if any(map(str.isalpha, text))
            and text.casefold() not in seen.pair.original.casefold()
            and not _MARKER.match(text)
        )
        self._fixed = {text for text, n in counts.items() if n >= max(MOSTLY * len(pairs), 3)}
        self._last: tuple[Observed, Observed] | None = None

    def without(self, seen: Observed) -> Observed:
        """The pair, with the fixed sentences cut from both ends of its rewrite.

        The last result is cached, since one pair is tested against many parts in a row.
        """
        if not self._fixed or seen.pair.original is seen.pair.rewritten:
            return seen
        if not self._last or self._last[0] is not seen:
            pieces = sentences(seen.pair.rewritten)
            own = [at for at, text in enumerate(pieces) if text.strip() not in {"", *self._fixed}]
            rest = "".join(pieces[own[0] : own[-1] + 1]).strip() if own else ""
            self._last = seen, replace(seen, pair=Pair(seen.pair.original, rest)) if rest else seen
        return self._last[1]

    def around(self, part: Regularity) -> Regularity:
        """Adapt a regularity that was found without the boilerplate, to test whole rewrites."""
        return replace(part, holds=lambda seen: part.holds(self.without(seen)))


def labels(side: Side) -> list[str]:
    return [label for label, _ in map(labelled, side.lines) if label]


def labelled(line: str) -> tuple[str, str]:
    """Split a line into its label or heading ("" if it has none) and the text that follows."""
    if match := _FIELD.match(line):
        return next(filter(None, match.groups())).strip(" *:"), line[match.end() :].strip(" *")
    return "", line


def shared_labels(pairs: Sequence[Observed]) -> list[str]:
    counts = Counter(label for pair in pairs for label in dict.fromkeys(labels(pair.edits.new)))
    return [label for label, count in counts.items() if count >= MOSTLY * len(pairs)]


def is_titled(side: Side) -> bool:
    first = side.lines[0]
    unfinished = first.rstrip("*")[-1:] not in ".,:;?" and ":" not in first[:20]
    return (
        len(side.lines) > 1 and len(first.split()) < 13 and unfinished and not BULLET.match(first)
    )


def items(side: Side) -> list[str]:
    return [_MARKER.sub("", line) for line in side.lines if _MARKER.match(line)]


def as_prose(pairs: Sequence[Observed]) -> list[Pair]:
    """The pairs, with each rewrite as one paragraph without labels, bullets, hashtags or emoji."""
    return [Pair(seen.pair.original, _prose(seen.edits.new)) for seen in pairs]


def _prose(side: Side) -> str:
    lines = (labelled(_DECORATION.sub("", _MARKER.sub("", line)).strip())[1] for line in side.lines)
    text = " ".join(" ".join(line.split()) + "." * line[-1].isalnum() for line in lines if line)
    return text[:1].upper() + text[1:] or side.text
