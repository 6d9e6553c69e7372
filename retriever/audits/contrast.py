"""Test whether two sets of a table's rows were rewritten differently, and say how."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ...index.intents.table import FAMILIES, INTENTS
from ...index.pair import Pair
from ...index.text.words import FUNCTION_WORDS, words
from ...index.vectors.permutation import two_sets
from ...rerank.degree import Change
from .findings import Difference
from .survey import Survey

SIGNIFICANT = 0.05
# The same prompt changes a speech more than an abstract. So if the sets' originals are of wholly
# different kinds, this much of each effect, in standard deviations, is put down to the topics.
# Tuned on polish_dev, whose texts are of five kinds.
_TOPIC_SLACK = 2.1
# The slack grows from none to all between these AUCs of telling the sets apart by their originals.
_ALIKE, _APART = 0.62, 0.85
# For that AUC, at most this many rows of a set and characters of an original are read.
_TOPIC_ROWS, _TOPIC_CHARACTERS = 300, 1_500
_FAINT = 0.02  # the mean probability under which an intent is not compared
# A word is compared if this share of the rewrites add it. The others cap the words and rows read.
_COMMON, _MOST_WORDS, _WORD_ROWS = 0.12, 30, 2_000
_AXES, _MOST_DIFFERENCES = 6, 8
# A measure of `Change`, and what to say of the set that has more of it.
_MEASURES = {
    "wording": "changes more of the wording",
    "length": "writes longer rewrites",
    "sentence_length": "writes longer sentences",
    "word_length": "uses longer words",
    "lines": "breaks the text into more lines",
}
_RATIO = "×{:.2f} of the originals' against ×{:.2f}"


class Column(NamedTuple):
    says: str  # what to say of the set that has more of it; empty for an unnamed PCA axis
    is_ratio: bool = False  # whether its values are log ratios, and not shares


@dataclass(frozen=True)
class Contrast:
    """Measures of some rows, for testing. The columns are chosen without knowing the rows' sets."""

    values: np.ndarray  # (rows, columns)
    columns: list[Column]
    originals: pl.Series

    @classmethod
    def measure(cls, survey: Survey, texts: pl.DataFrame, rows: np.ndarray) -> "Contrast":
        """Measure the survey's rows numbered `rows`, (rows,). `texts` has every row's two texts."""
        from sklearn.decomposition import PCA

        intents, queries = (
            part[rows].astype(np.float32) for part in (survey.intents, survey.queries)
        )
        active = np.flatnonzero(intents.mean(axis=0) > _FAINT)
        added, added_words = _added_words(texts[rows])
        blocks = [
            survey.changes[rows][:, list(map(Change._fields.index, _MEASURES))],
            intents[:, active],
            added,
            PCA(min(_AXES, len(rows) - 1), random_state=0).fit_transform(queries),
        ]
        asked = (INTENTS[family].wordings[0].replace("{}", "it") for family in FAMILIES[active])
        columns = [
            *(Column(says, name != "wording") for name, says in _MEASURES.items()),
            *(Column(f'reads more like "{prompt}"') for prompt in asked),
            *(Column(f'adds the word "{word}" more often') for word in added_words),
            *[Column("")] * blocks[-1].shape[1],
        ]
        return cls(np.hstack(blocks, dtype=np.float32), columns, texts.to_series(0)[rows])

    def topic_slack(self, first: np.ndarray, second: np.ndarray) -> float:
        """How much of an effect, in standard deviations, to put down to two sets' topics.

        It grows with how well the originals' words tell the sets apart. `first` and `second` are
        1-D arrays of positions in `values`.
        """
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.metrics import roc_auc_score

        first, second = (rows[:: len(rows) // _TOPIC_ROWS + 1] for rows in (first, second))
        texts = self.originals[np.append(first, second)].str.head(_TOPIC_CHARACTERS)
        bags = TfidfVectorizer(analyzer=lambda text: ["", *words(text)], sublinear_tf=True)
        vectors = bags.fit_transform(texts)
        likeness, is_second = (vectors @ vectors.T).toarray(), np.arange(len(texts)) >= len(first)
        np.fill_diagonal(likeness, np.nan)
        near_first, near_second = (
            np.nanmean(likeness[:, own], axis=1) for own in (~is_second, is_second)
        )
        apart = roc_auc_score(is_second, near_second - near_first)
        return _TOPIC_SLACK * float(np.clip((apart - _ALIKE) / (_APART - _ALIKE), 0, 1))

    def compare(
        self, sets: list[np.ndarray], names: list[str], twins: np.ndarray, slack: float
    ) -> tuple[float, list[Difference]]:
        """Test two sets of rows. Returns the p-value, and the differences that are significant.

        `sets` has two 1-D arrays of positions in `values`. `twins` is (count, 2): the rows that
        share an original, as positions in the two sets joined end to end. An effect counts only as
        far as it exceeds `slack`.
        """
        values = self.values[np.concatenate(sets)]
        is_second = np.arange(len(values)) >= len(sets[0])
        effects, found = two_sets(values, is_second, twins, slack), []
        means = np.array([values[~is_second].mean(axis=0), values[is_second].mean(axis=0)])
        for at in np.argsort(-np.abs(effects.sizes)).tolist():
            (says, is_ratio), size = self.columns[at], float(effects.sizes[at])
            less, more = np.sort(np.exp(means[:, at]) if is_ratio else means[:, at])
            figures = _RATIO.format(more, less) if is_ratio else f"{more:.0%} against {less:.0%}"
            text = f"{names[size > 0]} {says}: {figures}." if says else ""
            if effects.p_values[at] < SIGNIFICANT:
                found.append(Difference(text, round(abs(size), 2), float(effects.p_values[at])))
        named = [difference for difference in found if difference.text][:_MOST_DIFFERENCES]
        manner = "They differ in manner, in a way that no one measure names."
        unnamed = [Difference(manner, first.size, first.p_value) for first in found[:1]]
        return float(effects.p_values.min()), named or unnamed


def _added_words(texts: pl.DataFrame) -> tuple[np.ndarray, list[str]]:
    """Find the words that many rewrites add, such as a sign-off's.

    Returns a (rows, words) array, with 1 where a rewrite adds a word, and the words.
    """

    def added(row: tuple[str, ...]) -> set[str]:
        old, new = Pair.read(*row).words
        return set(new).difference(old, FUNCTION_WORDS)

    some = texts.gather_every(len(texts) // _WORD_ROWS + 1)
    counts = Counter(word for row in some.iter_rows() for word in sorted(added(row)))
    least = max(_COMMON * len(some), 4)
    common = [word for word, count in counts.most_common(_MOST_WORDS) if count >= least]
    rows = map(added, texts.iter_rows()) if common else [()] * len(texts)
    return np.array([[word in row for word in common] for row in rows], np.float32), common
