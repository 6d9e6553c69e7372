"""Leaderboard decoding: find a text whose embedding lies near a belief's vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import default_rng

from ...index.bank.prompt_index import NO_PROMPT
from ...index.encoder.weights import prompt_space
from ...index.models.scorer import Scorer
from ...index.vectors.arithmetic import dots, unit
from ..answer import Answer
from ..beliefs import HINT_SHARE, Beliefs
from ..candidates import Candidates
from .hill_climb import HillClimb, closeness_to
from .pieces import CENTRING, joined, pieces
from .word_effects import WordEffects

MAX_TOKENS = 120
DEFAULT_EFFORT = 0  # scorer calls per pair; the first few gain nothing (see docs/benchmarks.md)
GPU_WIDTH = 16  # how many edits of one text a GPU judges at once; a CPU takes one
# The most prompts that are joined into one text. More hedge better, but lengthen each scorer call.
# Tuned on gemma_dev.
_JOINED = 4
_PROMPT_PIECES = 24  # the most words and marks that are kept of one candidate
# The readable answer's share of the target vector. A prompt that was read off the pair is worth as
# much as all the rest. Any other answer still counts a little, because it names the kind of text,
# which no candidate knows.
_READ_SHARE = 0.5
_ANSWER_SHARE = 0.1
_SURE = 0.985  # a candidate with this cosine to the target is used alone, with no search


@dataclass(frozen=True)
class Draft:
    """The text that a search starts from, and the vector that it aims at."""

    text: str
    target: np.ndarray
    calls: int  # the scorer calls that are left to improve it
    seed: int


@dataclass(frozen=True)
class Decoder:
    scorer: Scorer
    effects: WordEffects
    table: Candidates  # the bank's prompts
    vectors: np.ndarray  # their scorer vectors
    carrier: str  # a tuned ending that pulls the text before it toward the mean prompt
    mean_prompt: str  # the tuned text nearest the mean: the answer to a pair that shows nothing
    shift: np.ndarray | None  # from the bank's mean to the one that `bank tune --toward` was given

    def fits(self, text: str) -> bool:
        return len(self.scorer.tokens(text)) <= MAX_TOKENS

    def decode(self, answers: Sequence[Answer], beliefs: Beliefs, effort: int) -> list[str]:
        """A leaderboard text for each answer, at a cost of at most `effort` scorer calls each.

        The searches go in step, so that each step of all of them is one batch for the scorer.
        """
        drafts = self._drafts(answers, beliefs, effort)
        # A search needs at least two calls: one to embed the draft, and one to try an edit.
        looks = self._encode([[draft.text] if draft.calls > 1 else [] for draft in drafts])
        searched = [(draft, look[0]) for draft, look in zip(drafts, looks, strict=True) if look]
        refined = iter(self._refine(searched, effort) if searched else [])
        return [next(refined) if draft.calls > 1 else draft.text for draft in drafts]

    def targets(self, beliefs: Beliefs, compact: bool = False) -> np.ndarray:
        """The beliefs' fused vectors, (rows, width): compact, or full-size for a search."""
        space, shift = prompt_space(), self.shift
        if compact:
            fused = beliefs.fuse(beliefs.estimates, self.table.vectors.take(beliefs.ids, axis=0))
        else:
            fused = beliefs.fuse(space.expand(beliefs.estimates), self.vectors[beliefs.ids])
        if shift is None:
            return fused
        # A vector leans on the mean only as far as it is in doubt, so the shift is scaled by that.
        doubts = 1 - beliefs.probabilities.max(axis=1, keepdims=True)
        return fused + 0.7 * doubts * (space.compact(shift[None]) if compact else shift)

    def _refine(self, drafts: list[tuple[Draft, np.ndarray]], effort: int) -> list[str]:
        """Hill-climb from each draft, and return the best texts.

        Each draft comes with its vector, on which its first scorer call was spent.
        """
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

    def _drafts(self, answers: Sequence[Answer], beliefs: Beliefs, effort: int) -> list[Draft]:
        extras = list(map(_extras, answers))
        given = [[text for text, _ in own] for own in extras]
        paid = self._encode([texts if effort > len(texts) else [] for texts in given])
        targets = compact = self.targets(beliefs, compact=not effort)
        if effort:
            for target, own, vectors in zip(targets, extras, paid, strict=True):
                for (_, share), vector in zip(own, vectors, strict=False):
                    target += share * (vector - target)
            compact = prompt_space().compact(targets)
        first = np.array([answer.vector for answer in answers])
        texts = self._carried(hedged(given, first, compact, beliefs.ids, self.table))
        closeness = dots(unit(self.table.vectors.take(beliefs.ids, axis=0)), unit(compact))
        closeness[beliefs.ids == NO_PROMPT] = -1
        nearest = beliefs.ids[np.arange(len(answers)), closeness.argmax(axis=1)]
        lones, sure = self.table.prompts[nearest], (closeness.max(axis=1) >= _SURE).tolist()
        drafts = []
        for row, (answer, target) in enumerate(zip(answers, unit(targets), strict=True)):
            # A lone candidate may replace the draft only if the target takes in every hint.
            is_whole = bool(paid[row]) or len(given[row]) == 1
            text, calls = texts[row], effort - len(paid[row])
            is_sure = sure[row] and is_whole and not answer.read_prompt
            if is_sure and "</s>" not in lones[row] and self.fits(lones[row]):
                text, calls = lones[row], 0
            drafts.append(Draft(text, target, calls, answer.pair.seed))
        return drafts

    def _encode(self, groups: Sequence[Sequence[str]]) -> list[list[np.ndarray]]:
        texts = [text for group in groups for text in group]
        vectors = iter(self.scorer.encode(texts) if texts else [])
        return [[next(vectors) for _ in group] for group in groups]

    def _carried(self, texts: list[str]) -> list[str]:
        """Each text with the carrier after it, and cut short where the two would not fit."""
        carried = [joined([text, self.carrier]) for text in texts]
        for row, tokens in enumerate(self.scorer.count_tokens(carried)):
            if tokens > MAX_TOKENS:
                parts = pieces(texts[row])
                while not self.fits(whole := joined([*parts, self.carrier])):
                    del parts[-1]
                carried[row] = whole
        return carried


def _extras(answer: Answer) -> list[tuple[str, float]]:
    """The texts that precede the candidates, each with its share of the target vector."""
    own = _READ_SHARE if answer.read_prompt else _ANSWER_SHARE
    texts = (answer.candidates[0].prompt, answer.hint, answer.model_prompt)
    shares = zip(texts, (own, HINT_SHARE, HINT_SHARE), strict=True)
    return [(_plain(text), share) for text, share in shares if text]


def hedged(
    given: list[list[str]],
    first: np.ndarray,
    targets: np.ndarray,
    ids: np.ndarray,
    table: Candidates,
) -> list[str]:
    """Join each row's `given` texts with those of its prompts `ids` that best cover what they miss.

    `ids` is (rows, candidates). `first` has the vector of each row's first text. It and the
    `targets` are compact, of shape (rows, width).
    """
    rows, texts = np.arange(len(ids)), [list(own) for own in given]
    prompts, vectors, total = table.prompts[ids], table.vectors.take(ids, axis=0), first
    free = (ids != NO_PROMPT) & (prompts != np.array([own[:1] for own in given], object))
    toward, squares = dots(vectors, targets), np.vecdot(vectors, vectors)
    for _ in range(_JOINED - 1):
        # The cosine to the target of the sum so far, with each prompt added.
        sizes = np.sqrt(np.vecdot(total, total)[:, None] + 2 * dots(vectors, total) + squares)
        cosines = (np.vecdot(total, targets)[:, None] + toward) / sizes
        best = rows, np.where(free, cosines, -np.inf).argmax(axis=1)
        for own, prompt, is_free in zip(texts, prompts[best], free[best].tolist(), strict=True):
            own += [prompt] * (is_free and len(own) < _JOINED)
        free[best], total = False, total + vectors[best]
    return [" ".join(map(_plain, own)) for own in texts]


@lru_cache(maxsize=1 << 12)
def _plain(text: str) -> str:
    text = text[:400].replace("</s>", " ").replace(CENTRING, " ")
    return joined([piece[:30] for piece in pieces(text)[:_PROMPT_PIECES]])
