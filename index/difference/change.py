"""What changed between the two texts of a pair: words and shape, before any learning."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import filterfalse, islice
from operator import itemgetter

import numpy as np

from ..intents.checks import NAMES, UNCHECKED, Checked, Edits
from ..intents.stated import stated_prompt
from ..progress import check_stop
from ..text.keywords import keywords
from ..text.pair import Pair
from ..text.shape import shape
from ..text.side import Side
from ..text.swaps import KINDS
from ..text.words import FUNCTION_WORDS, bigrams, words
from .relatedness import Overlap

_MOST_WORDS = 400  # of the added ones; bounds a long pair's time
_MOST_CUT = 30  # words; past the first few they tell the topic, not the change
_HEAD_WORDS = 6
_LEADS = [1 + 2 * math.exp(-position / 12) for position in range(60)]  # early words' weights
_CUE_WEIGHT = 8.0  # as much as an early word that was added five times
SMALL_TOKENS = (*sorted(FUNCTION_WORDS), *".,!?;:\"'-(*#\n—")
_SMALL = frozenset(SMALL_TOKENS)

MEASURES = len(shape(Side("")))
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
    cut: Sequence[str] = ()  # content words that the rewrite lost, each after a "-"
    small: np.ndarray  # for each of SMALL_TOKENS: 1 if it grew, -1 if it shrank
    shape: np.ndarray  # BLOCKS
    is_pair: bool = True  # a list of cue words has no shape
    checked: Checked = UNCHECKED
    stated: str = ""  # the prompt, if the reply's wrapping tells it
    overlap: Overlap | None = None
    checksum: int = 0  # the pair's

    @classmethod
    def of(cls, pair: Pair) -> "Change":
        check_stop()
        stated, edits = stated_prompt(pair), Edits(pair.original, pair.rewritten)
        checked = Checked.of(edits)
        added, shapes = dict.fromkeys(keywords(stated), _CUE_WEIGHT), []
        for window in pair.windows():
            sides = (window.original, window.rewritten)
            before, after = (edits.old, edits.new) if window is pair else map(Side, sides)
            fresh = _added(before, after)
            added = fresh | {word: weight + fresh.get(word, 0) for word, weight in added.items()}
            old, new = (np.fromiter(shape(side).values(), np.float32) for side in (before, after))
            shared = edits.shared_bigrams if window is pair else set(before.bigrams)
            shapes.append(np.concatenate([old, new, new - old, _overlap(before, after, shared)]))
        if len(added) > _MOST_WORDS:
            added = dict(nlargest(_MOST_WORDS, added.items(), key=itemgetter(1)))
        kinds = np.array([len(edits.swaps[kind]) for kind in KINDS])
        # The edits count as far as the texts align: a heavy rewrite has all kinds by chance.
        aligned = np.append(
            np.sqrt(kinds / (kinds.sum() + 1)), np.maximum(checked.strengths[:-1], 0)
        )
        blocks = [sum(shapes) / len(shapes), _extent(edits), edits.kept * aligned]
        head = edits.new.words[:_HEAD_WORDS]
        return cls(
            added=added,
            head=head + ["^" + word for word in head[:1]],
            cut=[
                "-" + word
                for word in islice(filterfalse(_SMALL.__contains__, edits.gone), _MOST_CUT)
            ],
            small=_among(edits.came) - _among(edits.gone),
            shape=np.concatenate(blocks, dtype=np.float32),
            checked=checked,
            stated=stated,
            overlap=Overlap.of(edits),
            checksum=pair.checksum,
        )

    @classmethod
    def of_cues(cls, cues: str) -> "Change":
        """A change known only by the words that it typically adds."""
        return cls(
            added=dict.fromkeys(words(cues) + bigrams(cues), 1.0),
            small=np.zeros(len(SMALL_TOKENS), np.int8),
            shape=np.zeros(SHAPE_WIDTH, np.float32),
            is_pair=False,
        )


def _among(tokens: Counter[str]) -> np.ndarray:
    return np.frombuffer(bytes(map(tokens.__contains__, SMALL_TOKENS)), np.int8)


def _added(before: Side, after: Side) -> dict[str, float]:
    found, known, counts = after.words, before.vocabulary, after.counts
    if unspaced := bigrams(after.text):
        found, known = found + unspaced, known.union(bigrams(before.text))
        counts = Counter(found)
    weights = dict.fromkeys(filterfalse(known.__contains__, found), 1.0)
    for word, lead in reversed(list(zip(found, _LEADS, strict=False))):
        if word in weights:
            weights[word] = lead
    for word in weights:
        if counts[word] > 1:
            weights[word] *= 1 + math.log(counts[word])
    return weights


def _overlap(before: Side, after: Side, runs: set[tuple[str, str]]) -> list[float]:
    """How much was kept, and whether the new words are only old ones inflected."""
    old, new = before.vocabulary, after.vocabulary
    gone, came = old - new, new - old
    kept, starts = len(old) - len(gone), {word[:4] for word in gone if len(word) > 3}

    def mean_length(found: set[str]) -> float:
        return (sum(map(len, found)) + 5) / (len(found) + 1)

    return [
        kept / (len(old) + 1),
        kept / (len(new) + 1),
        sum(map(runs.__contains__, after.bigrams)) / (len(after.words) + 1),
        math.log1p(len(came)),
        math.log1p(len(gone)),
        math.sqrt(len(came) / (len(new) + 1)),
        math.sqrt(len(gone) / (len(old) + 1)),
        math.sqrt(sum([word[:4] in starts for word in came]) / (len(came) + 2)),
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
