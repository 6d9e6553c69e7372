"""Edit a text, word by word, toward a vector in the scorer's space.

Edits are not blind. A linear model of what each word does to a prompt's vector says which words
would close the remaining gap and which widen it; the real scorer then accepts or rejects.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..index.exact import lengths, snap, top, unit
from ..index.texts import Texts

# A vocabulary token that lies near the end token, and pulls a text toward the mean of all texts.
CENTRING = "lucrarea"

_PIECE = re.compile(rf"{CENTRING}|[\w'-]+?(?={CENTRING})|[\w'-]+|[^\w\s]")
_GLUED = re.compile(rf" (?={CENTRING}|[.,:;!?])")
_MOST_WORDS = 2_500
_MOVES = {"add": 0.36, "swap": 0.22, "drop": 0.18, "move": 0.1, "centre": 0.06, "mark": 0.08}

Verdict = tuple[float, np.ndarray]  # a text's merit, and the direction in which it falls short


def verdict(vector: np.ndarray, target: np.ndarray) -> Verdict:
    cosine = float(vector @ target)
    return cosine, target - cosine * vector


def pieces(text: str) -> list[str]:
    return _PIECE.findall(text)


def joined(parts: Sequence[str]) -> str:
    return _GLUED.sub("", " ".join(parts))


@dataclass(frozen=True)
class Effects:
    """Which way each common word moves a prompt's vector."""

    words: Texts
    directions: np.ndarray  # on the grid

    @cached_property
    def places(self) -> dict[str, int]:
        return {self.words[place]: place for place in range(len(self.words))}

    def gains(self, gaps: Sequence[np.ndarray]) -> np.ndarray:
        """For each gap, how much of it each word would close."""
        return snap(unit(np.array(gaps))) @ self.directions.T

    @classmethod
    def fit(cls, prompts: Sequence[str], vectors: np.ndarray) -> "Effects":
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.preprocessing import normalize

        step = len(prompts) // 50_000 + 1
        rows = [[p for p in pieces(text) if p.isascii()] + ["."] for text in prompts[::step]]
        counts = Counter(piece for row in rows for piece in sorted(set(row)))
        common = counts.most_common(_MOST_WORDS)
        vocabulary = [piece for piece, count in common if count > 1 or len(common) < 200]
        present = CountVectorizer(analyzer=list, vocabulary=vocabulary, binary=True)
        bags = normalize(present.transform(rows))
        gram = (bags.T @ bags).toarray() + 0.3 * np.eye(len(vocabulary))
        effects = np.linalg.solve(gram, bags.T @ (vectors[::step] - vectors.mean(axis=0)))
        return cls(Texts.of(vocabulary), snap(effects / (lengths(effects) + 0.05)))


class Climb:
    """One text's search. The caller judges its proposals, so many searches can share a batch."""

    def __init__(
        self,
        text: str,
        verdict: Verdict,
        effects: Effects,
        fits: Callable[[str], bool],
        random: np.random.Generator,
    ) -> None:
        self.text, (self.merit, self.gap) = text, verdict
        self._effects, self._fits, self._random = effects, fits, random
        self._seen, self._misses = {text}, 0

    def propose(self, gains: np.ndarray, count: int) -> list[str]:
        """New edits of the best text, given the gains for its gap. Fewer, if it runs out."""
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

    def consider(self, edit: str, verdict: Verdict) -> None:
        if verdict[0] > self.merit:
            self.text, (self.merit, self.gap), self._misses = edit, verdict, 0

    def _edit(self, parts: list[str], gains: np.ndarray) -> list[str]:
        """Early on the gap is wide, so the best words go in several at a time."""
        parts, random, step, misses = list(parts), self._random, len(self._seen), self._misses
        reach = min(2 + step, 25) + misses / 3
        best = top(gains, int(6 * reach))

        def helpful() -> str:
            return self._effects.words[best[min(int(random.exponential(reach)), len(best) - 1)]]

        def harmful() -> int:
            drawn = random.integers(len(parts), size=2 if step > 40 else 6).tolist()
            known = self._effects.places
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
                place = anywhere()
                parts[place:place] = run
            else:
                mark = '.,:"()?-/'[random.integers(9)]
                parts.insert(anywhere(), CENTRING if move == "centre" else mark)
        return parts
