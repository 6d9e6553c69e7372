"""The searches behind `bank tune`. Each yields its best text so far, for as long as it is asked."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..index.encoders import Scorer
from .decoding import GPU_WIDTH, verdict
from .editing import Editor, Effects, joined, pieces

MEAN_PROMPT_TOKENS = 64
CARRIER_TOKENS = 22  # every answer pays for these in every scorer call
_HEATS = (3, 9, 24)  # a carrier is tried on more rehearsals only while it leads


def mean_prompts(
    start: str, target: np.ndarray, scorer: Scorer, effects: Effects, random: np.random.Generator
) -> Iterator[tuple[str, float]]:
    """Texts ever nearer to `target`, with their cosine."""

    def judge(texts: list[str]) -> list[tuple[float, np.ndarray]]:
        return [verdict(vector, target) for vector in scorer.encode(texts)]

    editor = Editor(effects, lambda text: len(scorer.tokens(text)) <= MEAN_PROMPT_TOKENS)
    return editor.climb(start, judge([start])[0], judge, random, _width(scorer))


def carriers(
    start: str,
    fronts: Sequence[str],
    targets: np.ndarray,
    scorer: Scorer,
    effects: Effects,
    random: np.random.Generator,
) -> Iterator[tuple[str, float]]:
    """Endings that bring the joined candidates of held-out pairs ever nearer to their vectors."""
    fronts, targets = fronts[: _HEATS[-1]], targets[: _HEATS[-1]]
    best = carried_vectors(start, fronts, scorer)

    def summary(vectors: np.ndarray) -> tuple[float, np.ndarray]:
        cosines, gaps = zip(*map(verdict, vectors, targets), strict=True)
        return float(np.mean(cosines)), np.mean(gaps, axis=0)

    def race(carrier: str) -> tuple[float, np.ndarray]:
        nonlocal best
        order, vectors = random.permutation(len(fronts)), best.copy()
        for heat in np.split(order, _HEATS[:-1]):
            if len(heat):
                vectors[heat] = carried_vectors(
                    carrier, [fronts[i] for i in map(int, heat)], scorer
                )
                if summary(vectors)[0] <= summary(best)[0]:
                    return -1, best[0]
        best = vectors
        return summary(best)

    editor = Editor(effects, lambda text: len(scorer.tokens(text)) <= CARRIER_TOKENS)
    return editor.climb(start, summary(best), lambda texts: list(map(race, texts)), random)


def carried_vectors(carrier: str, fronts: Sequence[str], scorer: Scorer) -> np.ndarray:
    return scorer.encode([joined(pieces(f"{front} {carrier}")) for front in fronts])


def _width(scorer: Scorer) -> int:
    return GPU_WIDTH if scorer.runtime.on_gpu else 1
