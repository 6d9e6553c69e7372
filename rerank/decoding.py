"""Leaderboard decoding: find a text whose embedding lies near a belief's vector."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ..index.encoders import Scorer
from ..index.exact import unit
from ..index.prompts import keywords
from .editing import CENTRING, Editor, Effects, joined, pieces
from .fusion import HINT_SHARE, Belief, hinted

MAX_TOKENS = 120
DEFAULT_EFFORT = 3
_JOINED = 3
_PROMPT_PIECES = 24  # of one candidate
_TOLD_SHARE = 0.5
_SURE = 0.985  # a candidate this close to the vector needs no help
GPU_WIDTH = 16  # edits judged at once; on a CPU a batch saves nothing


@dataclass(frozen=True)
class Decoder:
    scorer: Scorer
    effects: Effects
    carrier: str  # a tuned text that pulls what stands before it toward the mean prompt

    @cached_property
    def editor(self) -> Editor:
        return Editor(self.effects, self.fits)

    def fits(self, text: str) -> bool:
        return len(self.scorer.tokens(text)) <= MAX_TOKENS

    def decode(self, belief: Belief, effort: int, seed: int, told: str = "", hint: str = "") -> str:
        """`told` is a prompt read off the pair, and `hint` is another model's guess."""
        extras = [
            (_plain(text), share) for text, share in ((told, _TOLD_SHARE), (hint, HINT_SHARE))
        ]
        extras = [(text, share) for text, share in extras if text]
        if extras and effort > len(extras):
            effort -= len(extras)
            vectors = self.scorer.encode([text for text, _ in extras])
            for (_, share), vector in zip(extras, vectors, strict=True):
                belief = hinted(belief, vector, share)
        target = unit(belief.vector)

        closeness = belief.vectors @ target
        lone = belief.prompts[closeness.argmax()]
        if closeness.max() >= _SURE and not told and "</s>" not in lone and self.fits(lone):
            return lone
        chosen = choose(belief, target, _JOINED - len(extras))
        text = self.carried(
            " ".join([*(text for text, _ in extras), prune(chosen, belief, self.effects.places)])
        )
        if effort < 2:  # one call could only look, not compare
            return text

        def judge(texts: list[str]) -> list[tuple[float, np.ndarray]]:
            return [verdict(vector, target) for vector in self.scorer.encode(texts)]

        width = min(GPU_WIDTH, max(effort // 8, 1)) if self.scorer.runtime.on_gpu else 1
        steps = self.editor.climb(text, judge([text])[0], judge, np.random.default_rng(seed), width)
        return [text, *(best for best, _ in islice(steps, (effort - 1) // width))][-1]

    def carried(self, text: str) -> str:
        parts = pieces(text)
        while not self.fits(whole := joined([*parts, *pieces(self.carrier)])):
            del parts[-1]
        return whole


def verdict(vector: np.ndarray, target: np.ndarray) -> tuple[float, np.ndarray]:
    """A text's cosine to the target, and the direction in which it falls short."""
    cosine = float(vector @ target)
    return cosine, target - cosine * vector


def choose(belief: Belief, target: np.ndarray, count: int = _JOINED) -> list[str]:
    """The candidates whose average is nearest the target: each covers what the others miss."""
    places: list[int] = []
    total = np.zeros_like(target)
    for _ in range(min(count, len(belief.prompts))):
        merits = unit(total + belief.vectors) @ target
        merits[places] = -1
        places.append(int(merits.argmax()))
        total = total + belief.vectors[places[-1]]
    return [belief.prompts[place] for place in places]


def prune(prompts: Sequence[str], belief: Belief, common: Container[str]) -> str:
    """Join prompts without the adverbs and rare words that the other candidates do not back."""
    backing: Counter[str] = Counter()
    for prompt, probability in zip(belief.prompts, belief.probabilities.tolist(), strict=True):
        backing.update(dict.fromkeys(keywords(prompt), probability))

    def pays(piece: str) -> bool:
        word = piece.lower()
        suspect = word.endswith("ly") or piece not in common
        return not suspect or word not in backing or backing[word] >= 0.02

    return joined([piece for prompt in prompts for piece in pieces(_plain(prompt)) if pays(piece)])


def _plain(text: str) -> str:
    text = text[:400].replace("</s>", " ").replace(CENTRING, " ")
    return joined([piece[:30] for piece in pieces(text)[:_PROMPT_PIECES]])
