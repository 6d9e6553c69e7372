"""The searches behind `bank tune`. Each yields its best text so far, for as long as it is asked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...index.models.scorer import Scorer
from ...index.vectors.string_array import StringArray
from .decode import GPU_WIDTH
from .hill_climb import Closeness, HillClimb, closeness_to
from .pieces import joined, pieces
from .word_effects import WordEffects

MEAN_PROMPT_TOKENS = 64  # longer comes nearer the mean, and slows each step of the search
CARRIER_TOKENS = 22  # kept short, since the carrier lengthens every answer in every scorer call
# The held-out pairs that a carrier has been tried on by the end of each round. It goes on to the
# next round only while it beats the best carrier.
_ROUNDS = (3, 9, 24)


@dataclass(frozen=True)
class CarrierSet:
    """Held-out pairs to tune a carrier on: their joined candidates, and their beliefs' vectors."""

    prefixes: StringArray
    targets: np.ndarray


def mean_prompts(
    start: str,
    target: np.ndarray,
    scorer: Scorer,
    effects: WordEffects,
    random: np.random.Generator,
) -> Iterator[tuple[str, float]]:
    """Search for a text near `target`, (width,). Each step yields the best text and its cosine."""

    def judge(texts: list[str]) -> dict[str, Closeness]:
        return {
            t: closeness_to(v, target) for t, v in zip(texts, scorer.encode(texts), strict=True)
        }

    def fits(text: str) -> bool:
        return len(scorer.tokens(text)) <= MEAN_PROMPT_TOKENS

    return _steps(
        HillClimb(start, judge([start])[start], effects, fits, random), judge, effects, scorer
    )


def carriers(
    start: str,
    prefixes: Sequence[str],
    targets: np.ndarray,
    scorer: Scorer,
    effects: WordEffects,
    random: np.random.Generator,
) -> Iterator[tuple[str, float]]:
    """Search for the ending that brings the `prefixes` nearest their `targets`, (pairs, width).

    The prefixes are the joined candidates of held-out pairs. Each step yields the best ending and
    its mean cosine.
    """
    prefixes, targets = prefixes[: _ROUNDS[-1]], targets[: _ROUNDS[-1]]
    [best] = carried_vectors([start], prefixes, scorer)

    def summary(vectors: np.ndarray) -> Closeness:
        cosines, gaps = zip(*map(closeness_to, vectors, targets), strict=True)
        return Closeness(float(np.mean(cosines)), np.mean(gaps, axis=0))

    def race(texts: list[str]) -> dict[str, Closeness]:
        """Try these carriers in rounds, and return those that beat the best one so far."""
        nonlocal best
        leading, bar = {text: best.copy() for text in texts}, summary(best).cosine
        for some in np.split(random.permutation(len(prefixes)), _ROUNDS[:-1]):
            if len(some) and leading:
                tried = carried_vectors(
                    list(leading), [prefixes[i] for i in map(int, some)], scorer
                )
                for vectors, new in zip(leading.values(), tried, strict=True):
                    vectors[some] = new
                leading = {text: v for text, v in leading.items() if summary(v).cosine > bar}
        best = max([best, *leading.values()], key=lambda vectors: summary(vectors).cosine)
        return {text: summary(vectors) for text, vectors in leading.items()}

    def fits(text: str) -> bool:
        return len(scorer.tokens(text)) <= CARRIER_TOKENS

    return _steps(HillClimb(start, summary(best), effects, fits, random), race, effects, scorer)


def carried_vectors(endings: Sequence[str], prefixes: Sequence[str], scorer: Scorer) -> np.ndarray:
    """The vector of each prefix followed by each ending, of shape (endings, prefixes, width)."""
    texts = [joined(pieces(f"{prefix} {ending}")) for ending in endings for prefix in prefixes]
    return scorer.encode(texts).reshape(len(endings), len(prefixes), -1)


def _steps(
    climb: HillClimb,
    judge: Callable[[list[str]], dict[str, Closeness]],
    effects: WordEffects,
    scorer: Scorer,
) -> Iterator[tuple[str, float]]:
    width = GPU_WIDTH if scorer.runtime.on_gpu else 1
    while edits := climb.propose(effects.gains([climb.gap])[0], width):
        for edit, result in judge(edits).items():
            climb.consider(edit, result)
        yield climb.text, climb.cosine
