"""Places in a rewrite that always hold one of a few values, or a value of one form."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...index.text.side import Side
from .layout import labelled, shared_labels
from .regularity import Observed, Regularity, listed, share

Values = Callable[[Side], list[str]]

_MOST_CHOICES, _LONGEST = 5, 24  # the most values in a place, and the most characters in a value
_TAG = re.compile(r"\[[\w ]+\]|\w+(?::(?= )|(?=\(\w+\): ))")
_NUMBER = re.compile(r"(?<![/\d])\d(?:[\d,.]*\d)?")  # not the 5 of "4/5"


def choices(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    fields = shared_labels(pairs)
    places: list[tuple[str, Values, str, str]] = [
        ("start with {}", _tag, "title", "opening"),
        ("use the headings {} where they apply", _headings, "headings", "fields"),
        *((f'follow "{name}:" with {{}}', partial(_value, name), name, "") for name in fields),
    ]
    for wording, values, topic, implied_by in places:
        counts = Counter(value for pair in pairs for value in values(pair.edits.new))
        common = [value for value, n in counts.most_common() if n > len(pairs) / 12]
        is_label = any(value.rstrip(":") in fields for value in common)
        if not 0 < len(common) <= _MOST_CHOICES or max(map(len, common)) > _LONGEST or is_label:
            continue

        def holds(side: Side, values: Values = values, common: list[str] = common) -> bool:
            return share([value in common for value in values(side)]) == 1

        quoted = listed([f'"{value}"' for value in common], "and" if topic == "headings" else "or")
        yield Regularity(
            wording.replace("{}", quoted),
            lambda pair, holds=holds: holds(pair.edits.new),
            "choice",
            wording.partition('"')[0],
            topic,
            implied_by,
            text=tuple(common),
            # A low variety suggests a fixed list, since free values would seldom repeat.
            signals={"variety": len(common) / counts.total()},
        )


def _tag(side: Side) -> list[str]:
    return [tag[0]] if (tag := _TAG.match(side.text)) else []


def _headings(side: Side) -> list[str]:
    return [name for name, text in map(labelled, side.lines) if name and not text]


def _value(field: str, side: Side) -> list[str]:
    values = (text for name, text in map(labelled, side.lines) if name == field and text)
    return [_NUMBER.sub("N", value.rstrip(".")) for value in values]
