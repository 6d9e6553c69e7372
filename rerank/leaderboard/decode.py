"""Leaderboard decoding: find a text whose embedding lies near a belief's vector."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import default_rng

from ...index.models.scorer import Scorer
from ...index.text.keywords import keywords
from ...index.vectors.arithmetic import unit
from ..answer import Answer
from ..fusion import HINT_SHARE, Belief, hinted
from .hill_climb import HillClimb, closeness_to
from .pieces import CENTRING, joined, pieces
from .word_effects import WordEffects

MAX_TOKENS = 120
DEFAULT_EFFORT = 3  # scorer calls a pair; docs/benchmarks.md plots score against time
GPU_WIDTH = 16  # edits of one text that are judged at once; a CPU takes one
_JOINED = 3  # candidates. More hedge better, and lengthen each scorer call; tuned on gemma_dev.
_PROMPT_PIECES = 24  # of one candidate
_READ_SHARE = 0.5  # of the vector: a prompt read off the pair is as good as all the rest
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
        sure = closeness.max() >= _SURE and not answer.read_prompt and len(vectors) == len(extras)
        if sure and "</s>" not in lone and self.fits(lone):
            return Draft(lone, target, 0, seed)
        chosen = prune(choose(belief, target, _JOINED - len(extras)), belief, self.effects.rows)
        text = self.carried(" ".join([*(text for text, _ in extras), chosen]))
        return Draft(text, target, calls, seed)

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
        while not self.fits(whole := joined([*parts, *pieces(self.carrier)])):
            del parts[-1]
        return whole


def _extras(answer: Answer) -> list[tuple[str, float]]:
    """The texts that go in beside the candidates, with their shares of the vector."""
    texts = (answer.read_prompt, answer.hint, answer.model_prompt)
    shares = zip(map(_plain, texts), (_READ_SHARE, HINT_SHARE, HINT_SHARE), strict=True)
    return [(text, share) for text, share in shares if text]


def choose(belief: Belief, target: np.ndarray, count: int = _JOINED) -> list[str]:
    """The candidates whose average is nearest the target: each covers what the others miss."""
    chosen: list[int] = []
    total = np.zeros_like(target)
    for _ in range(min(count, len(belief.candidates.prompts))):
        merits = unit(total + belief.candidates.vectors) @ target
        merits[chosen] = -1
        chosen.append(int(merits.argmax()))
        total = total + belief.candidates.vectors[chosen[-1]]
    return [belief.candidates.prompts[position] for position in chosen]


def prune(prompts: Sequence[str], belief: Belief, common: Container[str]) -> str:
    """Join prompts without the adverbs and rare words that the other candidates do not back."""
    candidates = list(
        zip(belief.candidates.prompts, belief.candidates.probabilities.tolist(), strict=True)
    )

    def pays(piece: str) -> bool:
        word = piece.lower()
        if piece in common and not word.endswith("ly"):
            return True
        backing = [p for text, p in candidates if word in text.lower() and word in keywords(text)]
        return not backing or sum(backing) >= 0.02

    return joined([piece for prompt in prompts for piece in pieces(_plain(prompt)) if pays(piece)])


def _plain(text: str) -> str:
    text = text[:400].replace("</s>", " ").replace(CENTRING, " ")
    return joined([piece[:30] for piece in pieces(text)[:_PROMPT_PIECES]])
