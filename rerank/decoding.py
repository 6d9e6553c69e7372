"""Leaderboard decoding: find a text whose embedding lies near a belief's vector."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import default_rng

from ..index.encoders import Scorer
from ..index.exact import unit
from ..index.prompts import keywords
from .editing import CENTRING, Climb, Effects, joined, pieces, verdict
from .fusion import HINT_SHARE, Belief, hinted

MAX_TOKENS = 120
DEFAULT_EFFORT = 3
_JOINED = 3
_PROMPT_PIECES = 24  # of one candidate
_TOLD_SHARE = 0.5
_SURE = 0.985  # a candidate this close to the vector needs no help
GPU_WIDTH = 16  # edits of one text that are judged at once; a CPU takes one


@dataclass(frozen=True)
class Job:
    belief: Belief
    seed: int
    told: str = ""  # a prompt read off the pair
    hints: tuple[str, ...] = ()  # other models' guesses

    @cached_property
    def extras(self) -> list[tuple[str, float]]:
        """The texts that go in beside the candidates, with their shares of the vector."""
        shares = ((self.told, _TOLD_SHARE), *((hint, HINT_SHARE) for hint in self.hints))
        return [(plain, share) for text, share in shares if (plain := _plain(text))]


@dataclass(frozen=True)
class Draft:
    text: str
    target: np.ndarray
    calls: int  # of the scorer, left to improve it
    seed: int


@dataclass(frozen=True)
class Decoder:
    scorer: Scorer
    effects: Effects
    carrier: str  # a tuned text that pulls what stands before it toward the mean prompt

    def fits(self, text: str) -> bool:
        return len(self.scorer.tokens(text)) <= MAX_TOKENS

    def decode(self, jobs: Sequence[Job], effort: int) -> list[str]:
        """The searches go in step, so that each step of all of them is one batch for the scorer."""
        paid = [[t for t, _ in job.extras] if effort > len(job.extras) else [] for job in jobs]
        drafts = [
            self._draft(job, vectors, effort - len(vectors))
            for job, vectors in zip(jobs, self._encode(paid), strict=True)
        ]
        # One call could only look, not compare.
        looks = self._encode([[draft.text] if draft.calls > 1 else [] for draft in drafts])
        searched = [(draft, look[0]) for draft, look in zip(drafts, looks, strict=True) if look]
        refined = iter(self._refine(searched, effort) if searched else [])
        return [next(refined) if draft.calls > 1 else draft.text for draft in drafts]

    def _refine(self, drafts: list[tuple[Draft, np.ndarray]], effort: int) -> list[str]:
        """Each draft comes with its vector, which cost its first call."""
        width = min(GPU_WIDTH, max(effort // 8, 1)) if self.scorer.runtime.on_gpu else 1
        climbs = [
            Climb(d.text, verdict(vector, d.target), self.effects, self.fits, default_rng(d.seed))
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
            for place, vectors in enumerate(self._encode(edits)):
                for text, vector in zip(edits[place], vectors, strict=True):
                    climbs[place].consider(text, verdict(vector, drafts[place][0].target))
        return [climb.text for climb in climbs]

    def _draft(self, job: Job, vectors: list[np.ndarray], calls: int) -> Draft:
        """`vectors` are those of the job's extras, or none if the effort cannot pay for them."""
        belief, extras = job.belief, job.extras
        for (_, share), vector in zip(extras, vectors, strict=False):
            belief = hinted(belief, vector, share)
        target = unit(belief.vector)
        closeness = belief.vectors @ target
        lone = belief.prompts[closeness.argmax()]
        sure = closeness.max() >= _SURE and not job.told and len(vectors) == len(extras)
        if sure and "</s>" not in lone and self.fits(lone):
            return Draft(lone, target, 0, job.seed)
        chosen = prune(choose(belief, target, _JOINED - len(extras)), belief, self.effects.places)
        text = self.carried(" ".join([*(text for text, _ in extras), chosen]))
        return Draft(text, target, calls, job.seed)

    def _encode(self, groups: Sequence[Sequence[str]]) -> list[list[np.ndarray]]:
        texts = [text for group in groups for text in group]
        vectors = iter(self.scorer.encode(texts) if texts else [])
        return [[next(vectors) for _ in group] for group in groups]

    def carried(self, text: str) -> str:
        parts = pieces(text)
        while not self.fits(whole := joined([*parts, *pieces(self.carrier)])):
            del parts[-1]
        return whole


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
    candidates = list(zip(belief.prompts, belief.probabilities.tolist(), strict=True))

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
