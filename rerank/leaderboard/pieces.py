"""Split a leaderboard text into the words and marks that an edit moves, and join them again."""

import re
from collections.abc import Sequence

# A vocabulary token that lies near the end token, and pulls a text toward the mean of all texts.
CENTRING = "lucrarea"

_PIECE = re.compile(rf"{CENTRING}|[\w'-]+?(?={CENTRING})|[\w'-]+|[^\w\s]")
_GLUED = re.compile(rf" (?={CENTRING}|[.,:;!?])")


def pieces(text: str) -> list[str]:
    return _PIECE.findall(text)


def joined(parts: Sequence[str]) -> str:
    return _GLUED.sub("", " ".join(parts))
