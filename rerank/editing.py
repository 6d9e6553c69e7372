"""Edit a text, word by word, toward a vector in the scorer's space.

Edits are not blind. A linear model of what each word does to a prompt's vector says which words
would close the remaining gap and which widen it; the real scorer then accepts or rejects.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..index.exact import lengths, top
from ..index.texts import Texts

# A vocabulary token that lies near the end token, and pulls a text toward the mean of all texts.
CENTRING = "lucrarea"

_PIECE = re.compile(rf"{CENTRING}|[\w'-]+?(?={CENTRING})|[\w'-]+|[^\w\s]")
_GLUED = re.compile(rf" (?={CENTRING}|[.,:;!?])")
_MOST_WORDS = 2_500
_MOVES = {"add": 0.36, "swap": 0.22, "drop": 0.18, "move": 0.1, "centre": 0.06, "mark": 0.08}

Judge = Callable[[list[str]], list[tuple[float, np.ndarray]]]  # a text's merit and its gap


def pieces(text: str) -> list[str]:
    return _PIECE.findall(text)


def joined(parts: Sequence[str]) -> str:
    return _GLUED.sub("", " ".join(parts))


@dataclass(frozen=True)
class Effects:
    """Which way each common word moves a prompt's vector."""

    words: Texts
    directions: np.ndarray

    @cached_property
    def places(self) -> dict[str, int]:
        return {self.words[place]: place for place in range(len(self.words))}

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
        return cls(Texts.of(vocabulary), (effects / (lengths(effects) + 0.05)).astype(np.float32))


class Editor:
    def __init__(self, effects: Effects, fits: Callable[[str], bool]) -> None:
        self._directions, self._fits = effects.directions, fits
        self._words, self._places = list(effects.places), effects.places

    def climb(
        self,
        text: str,
        verdict: tuple[float, np.ndarray],
        judge: Judge,
        random: np.random.Generator,
        width: int = 1,
    ) -> Iterator[tuple[str, float]]:
        """Yield the best text so far, and its merit, after each `width` edits are judged."""
        merit, gap = verdict
        parts, seen, misses = pieces(text), {text}, 0
        gains = self._directions @ gap
        while True:
            edits = []
            for _ in range(50 * width):
                edit = joined(self._edit(parts, gains, random, len(seen), misses))
                if edit not in seen and edit.strip() and self._fits(edit):
                    seen.add(edit)
                    edits.append(edit)
                    if len(edits) == width:
                        break
            if not edits:
                return
            misses += len(edits)
            for edit, (new_merit, new_gap) in zip(edits, judge(edits), strict=True):
                if new_merit > merit:
                    text, merit, gap, misses = edit, new_merit, new_gap, 0
            if not misses:
                parts, gains = pieces(text), self._directions @ gap
            yield text, merit

    def _edit(
        self,
        parts: list[str],
        gains: np.ndarray,
        random: np.random.Generator,
        step: int,
        misses: int,
    ) -> list[str]:
        """Early on the gap is wide, so the best words go in several at a time."""
        parts = list(parts)
        reach = min(2 + step, 25) + misses / 3
        best = top(gains, int(6 * reach))

        def helpful() -> str:
            return self._words[best[min(int(random.exponential(reach)), len(best) - 1)]]

        def harmful() -> int:
            drawn = random.integers(len(parts), size=2 if step > 40 else 6).tolist()
            known = self._places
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
