"""The searches behind `bank tune`. Each yields its best text so far, for as long as it is asked."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..index.encoders import Scorer
from .decoding import GPU_WIDTH
from .editing import Climb, Effects, Verdict, joined, pieces, verdict

MEAN_PROMPT_TOKENS = 64
CARRIER_TOKENS = 22  # every answer pays for these in every scorer call
_HEATS = (3, 9, 24)  # a carrier is tried on more rehearsals only while it leads


def mean_prompts(
    start: str, target: np.ndarray, scorer: Scorer, effects: Effects, random: np.random.Generator
) -> Iterator[tuple[str, float]]:
    """Texts ever nearer to `target`, with their cosine."""

    def judge(texts: list[str]) -> dict[str, Verdict]:
        return {t: verdict(v, target) for t, v in zip(texts, scorer.encode(texts), strict=True)}

    def fits(text: str) -> bool:
        return len(scorer.tokens(text)) <= MEAN_PROMPT_TOKENS

    return _steps(
        Climb(start, judge([start])[start], effects, fits, random), judge, effects, scorer
    )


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
    [best] = carried_vectors([start], fronts, scorer)

    def summary(vectors: np.ndarray) -> Verdict:
        cosines, gaps = zip(*map(verdict, vectors, targets), strict=True)
        return float(np.mean(cosines)), np.mean(gaps, axis=0)

    def race(texts: list[str]) -> dict[str, Verdict]:
        """The carriers that beat the best one."""
        nonlocal best
        leading, bar = {text: best.copy() for text in texts}, summary(best)[0]
        for heat in np.split(random.permutation(len(fronts)), _HEATS[:-1]):
            if len(heat) and leading:
                tried = carried_vectors(list(leading), [fronts[i] for i in map(int, heat)], scorer)
                for vectors, new in zip(leading.values(), tried, strict=True):
                    vectors[heat] = new
                leading = {text: v for text, v in leading.items() if summary(v)[0] > bar}
        best = max([best, *leading.values()], key=lambda vectors: summary(vectors)[0])
        return {text: summary(vectors) for text, vectors in leading.items()}

    def fits(text: str) -> bool:
        return len(scorer.tokens(text)) <= CARRIER_TOKENS

    return _steps(Climb(start, summary(best), effects, fits, random), race, effects, scorer)


def carried_vectors(endings: Sequence[str], fronts: Sequence[str], scorer: Scorer) -> np.ndarray:
    """By ending, then by front."""
    texts = [joined(pieces(f"{front} {ending}")) for ending in endings for front in fronts]
    return scorer.encode(texts).reshape(len(endings), len(fronts), -1)


def _steps(
    climb: Climb, judge: Callable[[list[str]], dict[str, Verdict]], effects: Effects, scorer: Scorer
) -> Iterator[tuple[str, float]]:
    width = GPU_WIDTH if scorer.runtime.on_gpu else 1
    while edits := climb.propose(effects.gains([climb.gap])[0], width):
        for edit, result in judge(edits).items():
            climb.consider(edit, result)
        yield climb.text, climb.merit
