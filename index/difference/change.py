"""What changed between the two texts of a pair: words and shape, before any learning."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..intents.checks import NAMES, UNCHECKED, Checked, Edits
from ..intents.stated import stated_prompt
from ..text.keywords import keywords
from ..text.pair import Pair
from ..text.shape import shape
from ..text.swaps import KINDS
from ..text.words import FUNCTION_WORDS, bigrams, words
from .relatedness import Overlap

_MOST_WORDS = 400  # of the added ones; bounds a long pair's time
_MOST_CUT = 30  # words; past the first few they tell the topic, not the change
_HEAD_WORDS = 6
_CUE_WEIGHT = 8  # as much as an early word that was added five times
SMALL_TOKENS = (*sorted(FUNCTION_WORDS), *".,!?;:\"'-(*#\n—")
_SMALL = frozenset(SMALL_TOKENS)

MEASURES = len(shape("", []))
# The blocks of a change's shape, and their widths.
BLOCKS = {
    "before": MEASURES,
    "after": MEASURES,
    "difference": MEASURES,
    "overlap": 10,
    "extent": 7,
    "kinds": len(KINDS),
    "checks": len(NAMES),
}
SHAPE_WIDTH = sum(BLOCKS.values())


@dataclass(frozen=True, kw_only=True)
class Change:
    added: dict[str, float]  # words new in the rewrite; early and repeated ones weigh more
    head: Sequence[str] = ()  # how the rewrite opens
    cut: Sequence[str] = ()  # content words that the rewrite lost
    small: np.ndarray | None = None  # for each of SMALL_TOKENS: 1 if it grew, -1 if it shrank
    original_words: frozenset[str] = frozenset()
    shape: np.ndarray | None = None  # BLOCKS
    checked: Checked = UNCHECKED
    stated: str = ""  # the prompt, if the reply's wrapping tells it
    overlap: Overlap | None = None
    checksum: int = 0  # the pair's

    @classmethod
    def of(cls, pair: Pair) -> "Change":
        stated, edits = stated_prompt(pair), Edits(pair.original, pair.rewritten)
        checked = Checked.of(edits)
        added: Counter[str] = Counter(dict.fromkeys(keywords(stated), _CUE_WEIGHT))
        seen: set[str] = set()
        shapes = []
        for window in pair.windows():
            original, rewritten = window.original, window.rewritten
            before, after = (edits.old.words, edits.new.words) if window is pair else window.words
            known = {*before, *bigrams(original)}
            added.update(_added(after + bigrams(rewritten), known))
            seen |= known
            old = np.array(list(shape(original, before).values()), np.float32)
            new = np.array(list(shape(rewritten, after).values()), np.float32)
            shapes.append(np.concatenate([old, new, new - old, _overlap(before, after)]))
        kinds = np.array([len(edits.swaps[kind]) for kind in KINDS])
        # The edits count as far as the texts align: a heavy rewrite has all kinds by chance.
        aligned = [*np.sqrt(kinds / (kinds.sum() + 1)), *checked.strengths[:-1].clip(0)]
        blocks = [np.mean(shapes, axis=0), _extent(edits), edits.kept * np.array(aligned)]
        head = edits.new.words[:_HEAD_WORDS]
        return cls(
            added=dict(added.most_common(_MOST_WORDS)),
            head=head + ["^" + word for word in head[:1]],
            cut=[word for word in edits.gone if word not in _SMALL][:_MOST_CUT],
            small=np.array([(t in edits.came) - (t in edits.gone) for t in SMALL_TOKENS], np.int8),
            original_words=frozenset(seen),
            shape=np.concatenate(blocks, dtype=np.float32),
            checked=checked,
            stated=stated,
            overlap=Overlap.of(edits),
            checksum=pair.checksum,
        )

    @classmethod
    def of_cues(cls, cues: str) -> "Change":
        """A change known only by the words that it typically adds."""
        return cls(added=dict.fromkeys(words(cues) + bigrams(cues), 1.0))


def _added(after: list[str], known: set[str]) -> dict[str, float]:
    counts = Counter(after)
    weights: dict[str, float] = {}
    for position, word in enumerate(after):
        if word not in known and word not in weights:
            weights[word] = (1 + 2 * math.exp(-position / 12)) * (1 + math.log(counts[word]))
    return weights


def _overlap(before: list[str], after: list[str]) -> list[float]:
    """How much was kept, and whether the new words are only old ones inflected."""
    old, new = set(before), set(after)
    gone, came = old - new, new - old
    runs = set(pairwise(before))
    starts = {word[:4] for word in gone if len(word) > 3}

    def mean_length(found: set[str]) -> float:
        return (sum(map(len, found)) + 5) / (len(found) + 1)

    return [
        len(old & new) / (len(old) + 1),
        len(old & new) / (len(new) + 1),
        sum(map(runs.__contains__, pairwise(after))) / (len(after) + 1),
        math.log1p(len(came)),
        math.log1p(len(gone)),
        math.sqrt(len(came) / (len(new) + 1)),
        math.sqrt(len(gone) / (len(old) + 1)),
        math.sqrt(sum(word[:4] in starts for word in came) / (len(came) + 2)),
        len(came & FUNCTION_WORDS) / (len(came) + 2),
        mean_length(came) - mean_length(gone),
    ]


def _extent(edits: Edits) -> list[float]:
    """How far the edits go. Small changes of length tell much, so they get figures of their own."""
    old, new = edits.old, edits.new
    by_characters = math.log((len(new.text) + 1) / (len(old.text) + 1))
    by_words = math.log((len(new.words) + 1) / (len(old.words) + 1))
    return [
        edits.kept,
        edits.fresh,
        math.sqrt(edits.moved / (len(old.words) + 1)),
        math.log1p(len(edits.edits)),
        min(max(by_characters, -0.4), 0.4),
        min(max(by_words, -0.4), 0.4),
        math.tanh(by_characters),
    ]
