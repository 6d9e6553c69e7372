"""Leaderboard decoding: find a text whose embedding lies near a belief's vector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import default_rng

from ...index.models.scorer import Scorer
from ...index.vectors.arithmetic import unit
from ..answer import Answer
from ..fusion import HINT_SHARE, Belief, hinted
from .hill_climb import HillClimb, closeness_to
from .pieces import CENTRING, joined, pieces
from .word_effects import WordEffects

MAX_TOKENS = 120
DEFAULT_EFFORT = 0  # scorer calls a pair; the first few gain nothing, see docs/benchmarks.md
GPU_WIDTH = 16  # edits of one text that are judged at once; a CPU takes one
_JOINED = 3  # prompts. More hedge better, and lengthen each scorer call; tuned on gemma_dev.
_PROMPT_PIECES = 24  # of one candidate
_READ_SHARE = 0.5  # of the vector: a prompt read off the pair is as good as all the rest
_ANSWER_SHARE = 0.1  # for any other readable answer, whose kind of text no candidate knows
_SURE = 0.985  # a candidate this close to the vector needs no help


@dataclass(frozen=True)
class Draft:
    text: str
    target: np.ndarray
    calls: int  # of the scorer, left to improve it
    seed: int


@dataclass(frozen=True)
class Decoder:
    scorer: Scorer
    effects: WordEffects
    carrier: str  # a tuned text that pulls what stands before it toward the mean prompt
    mean_prompt: str  # the tuned text nearest the mean: the answer to a pair that shows nothing
    shift: np.ndarray | None  # from the bank's mean to the one that `bank tune --toward` was given

    def fits(self, text: str) -> bool:
        return len(self.scorer.tokens(text)) <= MAX_TOKENS

    def decode(self, answers: Sequence[Answer], effort: int) -> list[Answer]:
        """The searches go in step, so that each step of all of them is one batch for the scorer."""
        extras = list(map(_extras, answers))
        paid = [[text for text, _ in own] if effort > len(own) else [] for own in extras]
        drafts = [
            self._draft(answer, own, vectors, effort - len(vectors))
            for answer, own, vectors in zip(answers, extras, self._encode(paid), strict=True)
        ]
        # One call could only look, not compare.
        looks = self._encode([[draft.text] if draft.calls > 1 else [] for draft in drafts])
        searched = [(draft, look[0]) for draft, look in zip(drafts, looks, strict=True) if look]
        refined = iter(self._refine(searched, effort) if searched else [])
        texts = (next(refined) if draft.calls > 1 else draft.text for draft in drafts)
        return [replace(answer, decoded=text) for answer, text in zip(answers, texts, strict=True)]

    def _refine(self, drafts: list[tuple[Draft, np.ndarray]], effort: int) -> list[str]:
        """Each draft comes with its vector, which cost its first call."""
        width = min(GPU_WIDTH, max(effort // 8, 1)) if self.scorer.runtime.on_gpu else 1
        climbs = [
            HillClimb(
                d.text, closeness_to(vector, d.target), self.effects, self.fits, default_rng(d.seed)
            )
            for d, vector in drafts
        ]
        for spent in range(1, effort, width):
            gains = self.effects.gains([climb.gap for climb in climbs])
            edits = [
                climb.propose(row, min(width, draft.calls - spent))
                for climb, row, (draft, _) in zip(climbs, gains, drafts, strict=True)
            ]
            if not any(edits):
                break
            for position, vectors in enumerate(self._encode(edits)):
                for text, vector in zip(edits[position], vectors, strict=True):
                    climbs[position].consider(
                        text, closeness_to(vector, drafts[position][0].target)
                    )
        return [climb.text for climb in climbs]

    def _draft(
        self, answer: Answer, extras: list[tuple[str, float]], vectors: list[np.ndarray], calls: int
    ) -> Draft:
        """`vectors` are those of the extras, or none if the effort cannot pay for them."""
        if answer.belief is None:
            return Draft(self.mean_prompt, np.zeros(0), 0, 0)
        belief, seed = self._shifted(answer.belief), answer.pair.seed
        for (_, share), vector in zip(extras, vectors, strict=False):
            belief = hinted(belief, vector, share)
        target = unit(belief.vector)
        closeness = belief.candidates.vectors @ target
        lone = belief.candidates.prompts[closeness.argmax()]
        is_whole = len(vectors) == len(extras) or len(extras) == 1  # no hint is left unheard
        sure = closeness.max() >= _SURE and not answer.read_prompt and is_whole
        if sure and "</s>" not in lone and self.fits(lone):
            return Draft(lone, target, 0, seed)
        given = [text for text, _ in extras]
        return Draft(self.carried(hedged(given, answer.vector, belief)), target, calls, seed)

    def _shifted(self, belief: Belief) -> Belief:
        """Only the doubtful part of the vector leans on the mean, so only that moves with it."""
        if self.shift is None:
            return belief
        doubt = 1 - float(belief.candidates.probabilities.max())
        return replace(belief, vector=belief.vector + 0.7 * doubt * self.shift)

    def _encode(self, groups: Sequence[Sequence[str]]) -> list[list[np.ndarray]]:
        texts = [text for group in groups for text in group]
        vectors = iter(self.scorer.encode(texts) if texts else [])
        return [[next(vectors) for _ in group] for group in groups]

    def carried(self, text: str) -> str:
        parts = pieces(text)
        while not self.fits(whole := joined([*parts, self.carrier])):
            del parts[-1]
        return whole


def _extras(answer: Answer) -> list[tuple[str, float]]:
    """The texts that go in before the candidates, with their shares of the vector."""
    if answer.belief is None:
        return []
    own = _READ_SHARE if answer.read_prompt else _ANSWER_SHARE
    texts = (answer.candidates[0].prompt, answer.hint, answer.model_prompt)
    shares = zip(texts, (own, HINT_SHARE, HINT_SHARE), strict=True)
    return [(_plain(text), share) for text, share in shares if text]


def hedged(given: list[str], vector: np.ndarray, belief: Belief) -> str:
    """The readable answer, of this `vector`, and the candidates that cover what it misses."""
    candidates, texts = belief.candidates, list(given)
    merits = np.zeros(len(candidates.prompts))
    merits[candidates.prompts == given[0]] = -np.inf
    for _ in range(min(_JOINED - len(given), int(np.isfinite(merits).sum()))):
        best = int((merits + unit(vector + candidates.vectors) @ belief.vector).argmax())
        merits[best], vector = -np.inf, vector + candidates.vectors[best]
        texts.append(candidates.prompts[best])
    return " ".join(map(_plain, texts))


def _plain(text: str) -> str:
    text = text[:400].replace("</s>", " ").replace(CENTRING, " ")
    return joined([piece[:30] for piece in pieces(text)[:_PROMPT_PIECES]])
