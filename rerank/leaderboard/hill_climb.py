"""Edit a text, word by word, toward a vector in the scorer's space.

Words are not added or dropped blindly. A linear model of what each word does to a prompt's vector
says which would close the remaining gap and which widen it. The real scorer then accepts or
rejects each edit.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...index.vectors.arithmetic import top
from .pieces import CENTRING, joined, pieces
from .word_effects import WordEffects

# How often each kind of edit is tried. Adding closes a wide gap, the others a narrow one.
_MOVES = {"add": 0.36, "swap": 0.22, "drop": 0.18, "move": 0.1, "centre": 0.06, "mark": 0.08}


class Closeness(NamedTuple):
    cosine: float  # between a text's vector and its target
    gap: np.ndarray  # the part of the target that the text's vector lacks


def closeness_to(vector: np.ndarray, target: np.ndarray) -> Closeness:
    cosine = float(vector @ target)
    return Closeness(cosine, target - cosine * vector)


class HillClimb:
    """One text's search. The caller judges its proposals, so many searches can share a batch."""

    def __init__(
        self,
        text: str,
        closeness: Closeness,
        effects: WordEffects,
        fits: Callable[[str], bool],
        random: np.random.Generator,
    ) -> None:
        self.text, (self.cosine, self.gap) = text, closeness
        self._effects, self._fits, self._random = effects, fits, random
        self._seen, self._misses = {text}, 0

    def propose(self, gains: np.ndarray, count: int) -> list[str]:
        """Up to `count` untried edits of the best text so far.

        `gains`, of shape (words,), is the result of `WordEffects.gains` for that text's gap.
        """
        parts = pieces(self.text)
        edits: list[str] = []
        for _ in range(50 * count):
            edit = joined(self._edit(parts, gains))
            if edit not in self._seen and edit.strip() and self._fits(edit):
                self._seen.add(edit)
                edits.append(edit)
                if len(edits) == count:
                    break
        self._misses += len(edits)
        return edits

    def consider(self, edit: str, closeness: Closeness) -> None:
        if closeness.cosine > self.cosine:
            self.text, (self.cosine, self.gap), self._misses = edit, closeness, 0

    def _edit(self, parts: list[str], gains: np.ndarray) -> list[str]:
        """Edit a copy of `parts` at random. Early on the gap is wide, so several words change."""
        parts, random, step, misses = list(parts), self._random, len(self._seen), self._misses
        reach = min(2 + step, 25) + misses / 3
        best = top(gains, int(6 * reach))

        def helpful() -> str:
            return self._effects.words[best[min(int(random.exponential(reach)), len(best) - 1)]]

        def harmful() -> int:
            drawn = random.integers(len(parts), size=2 if step > 40 else 6).tolist()
            known = self._effects.rows
            return min(drawn, key=lambda i: gains[known[parts[i]]] if parts[i] in known else 0)

        def anywhere() -> int:
            return int(random.integers(len(parts) + 1))

        if step < 8 and misses < 2:
            moves = ["drop", "drop", "add", "add"]
        else:
            moves = [random.choice(list(_MOVES), p=list(_MOVES.values()))]
        for move in moves:
            if move == "add" or len(parts) < 2:
                parts.insert(anywhere(), helpful())
            elif move == "swap":
                parts[harmful()] = helpful()
            elif move == "drop":
                del parts[harmful()]
            elif move == "move":
                start = int(random.integers(len(parts)))
                run = parts[start : start + int(random.integers(1, 4))]
                del parts[start : start + len(run)]
                position = anywhere()
                parts[position:position] = run
            else:
                mark = '.,:"()?-/'[random.integers(9)]
                parts.insert(anywhere(), CENTRING if move == "centre" else mark)
        return parts
