"""Which sentences of two texts differ."""

import re
from collections import Counter

_SENTENCE = re.compile(r"[^.!?。！？\n]*(?:[.!?。！？]+\s*|\n\s*|$)")


def sentences(text: str) -> list[str]:
    """Split a text into sentences. Each keeps its white space, so a change of layout shows."""
    return [piece for piece in _SENTENCE.findall(text) if piece]


def unshared(first: list[str], second: list[str]) -> tuple[list[int], list[int]]:
    """The positions in each list of the items that the other lacks, in linear time."""
    shortest = min(len(first), len(second))
    head = next((i for i in range(shortest) if first[i] != second[i]), shortest)
    tail = next((i for i in range(shortest - head) if first[~i] != second[~i]), shortest - head)

    def surplus(items: list[str], other: list[str]) -> list[int]:
        left = Counter(other[head : len(other) - tail])
        positions = []
        for position in range(head, len(items) - tail):
            left[items[position]] -= 1
            if left[items[position]] < 0:
                positions.append(position)
        return positions

    return surplus(first, second), surplus(second, first)


def changed_part(original: str, rewritten: str) -> tuple[str, str]:
    """Both texts without their shared sentences, if those make up at least half the original."""
    before, after = sentences(original), sentences(rewritten)
    gone, new = unshared(before, after)
    old_text, new_text = "".join(before[i] for i in gone), "".join(after[i] for i in new)
    # A change of layout alone shows only in the whole texts.
    layout_only = old_text.split() == new_text.split()
    if layout_only or len(old_text) > len(original) / 2:
        return original, rewritten
    if not (gone and new):  # A pure insertion or deletion needs context, or one side is empty.
        side, position = (before, gone[0]) if gone else (after, new[0])
        context = "".join(side[max(position - 3, 0) : position] or before[-3:])
        old_text, new_text = context + old_text, context + new_text
    return old_text.strip(), new_text.strip()
