"""The intents, as rows of data in edits.txt and forms.txt.

A row is `name | wordings, parted by " / " | phrases, parted by ", " | check`, and the check may be
left out. An indented row is a member of the family above it. In a phrase, `*` ends a prefix, a
leading `-` counts only after a word such as "less", and a leading `~` with or without one.

The encoder never predicts a new intent until scripts/train has run. Then run scripts/pretrain.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

FILES = [Path(__file__).with_name(name) for name in ("edits.txt", "forms.txt")]


@dataclass(frozen=True)
class Intent:
    """One thing that a prompt asks for. Its *id* is its row."""

    name: str
    family: int  # the id of the intent that it is a kind of, or its own
    wordings: tuple[str, ...]  # each has {} for "this text"
    phrases: tuple[str, ...]  # the phrases with which a prompt asks for it
    check: str  # the function in rerank/evidence/checks/ that proves or disproves it, or ""


def _read() -> list[Intent]:
    intents: list[Intent] = []
    for file in FILES:
        for line in filter(None, file.read_text("utf-8").splitlines()):
            name, wordings, phrases, *check = line.split(" | ")
            family = intents[-1].family if name.startswith(" ") else len(intents)
            parts = tuple(wordings.split(" / ")), tuple(phrases.split(", "))
            intents.append(Intent(name.strip(), family, *parts, "".join(check)))
    return intents


INTENTS = _read()
ID_OF = {intent.name: row for row, intent in enumerate(INTENTS)}
VAGUE = [ID_OF["reworded"], ID_OF["improved"]]  # these describe any rewrite
NO_INTENT = len(INTENTS)  # pads a row of ids, and has the last entry in an array by intent
FAMILY = np.array([*(intent.family for intent in INTENTS), NO_INTENT])
FAMILIES = np.unique(FAMILY[:NO_INTENT])
FIRST_FORM = ID_OF["list"]  # the first row of forms.txt
# Marks the intents whose prompt is right only if it names the pair's own language or words.
WITH_SPECIFICS = np.isin(np.arange(NO_INTENT + 1), [ID_OF["translated"], ID_OF["replaced word"]])
