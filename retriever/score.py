"""`score`: the leaderboard's metric, exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from ..index.columns import ID, PROMPT
from ..index.devices import Device
from ..index.errors import InputError
from ..index.files import StrPath
from ..index.models.encoders import encode_distinct
from ..index.models.scorer import Scorer, scorer_reads
from ..index.pair import MAX_CHARACTERS
from ..index.progress import log
from .tables import Reading, Source, check_output, identified, label, named, read_table, write_table


@dataclass(frozen=True)
class Score:
    mean: float
    rows: pl.DataFrame  # id, prediction, truth and score, in the truth's order

    @property
    def exact(self) -> float:
        """The share of answers that equal the true prompt, ignoring surrounding whitespace."""
        same = pl.col("prediction").str.strip_chars() == pl.col("truth").str.strip_chars()
        return self.rows.select(same.mean()).item()


def score(
    predictions: Source,
    truth: Source,
    out: StrPath | None = None,
    *,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Score:
    """Score answers by the mean cos³ between each one's embedding and its true prompt's.

    Args:
        predictions: A table of ids and answers.
        truth: One or more tables of ids and true prompts.
        out: Where to write each row's score. Its extension sets the format.
        device: "cpu", "cuda" or "auto".
        reading: The columns to read, and a file's encoding. A column named here is the truth's,
            and also the predictions' if they have it.
    """
    check_output(out, predictions, truth)
    true = prompts_by_id(truth, reading, "truth")
    rows = matched(prompts_by_id(predictions, reading, "prediction"), true, label(predictions))
    unread = sum(not (scorer_reads(a) and scorer_reads(b)) for _, a, b in rows.iter_rows())
    if unread:
        log.warning(
            "%d rows have a prompt outside the Latin script. The scorer cannot read those, and "
            "gives different prompts a score near 1: compare their text instead.",
            unread,
        )
    scores = Metric(device).scores(rows["prediction"].to_list(), rows["truth"].to_list())
    rows = rows.with_columns(score=scores)
    if out is not None:
        write_table(rows, out, reading)
    return Score(float(scores.mean()), rows)


class Metric:
    """The leaderboard's metric, with the scorer in float32. It embeds each distinct text once."""

    def __init__(self, device: Device = "auto") -> None:
        self._scorer = Scorer(device, exact=True)
        self._known: dict[str, np.ndarray] = {}

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """The texts' scorer vectors, of shape (texts, 768)."""
        for chunk in encode_distinct(
            set(texts) - self._known.keys(), self._scorer.encode, "Scoring"
        ):
            self._known |= chunk
        return np.array([self._known[text] for text in texts])

    def scores(self, answers: Sequence[str], truths: Sequence[str]) -> np.ndarray:
        """Each answer's cos³ to its true prompt, of shape (answers,)."""
        self.vectors(list({*answers, *truths}))
        pairs = zip(answers, truths, strict=True)
        return np.array([min(float(self._known[a] @ self._known[b]), 1) ** 3 for a, b in pairs])


def prompts_by_id(source: Source, reading: Reading, name: str) -> pl.DataFrame:
    frame, where = read_table(source, reading), label(source)
    if name == "prediction":
        # The column options describe the truth, unless the predictions have such a column too.
        prompt, own_id = reading.get("prompt_column"), reading.get("id_column")
        reading = {
            "prompt_column": next((c for c in (PROMPT, prompt) if c in frame.columns), None),
            "id_column": own_id if own_id in frame.columns else None,
        }
    frame = identified(named(frame, reading, where, [PROMPT], [ID]))
    frame = frame.select(pl.col(ID).cast(pl.String), pl.col(PROMPT).alias(name))
    if frame.is_empty():
        raise InputError(f"{where} has no rows. Give a table of ids and prompts.")
    _refuse(frame.filter(pl.col(ID).is_duplicated()), f"{where} repeats", "Keep one row an id.")
    blank = frame.filter(pl.col(name).fill_null("").str.strip_chars() == "")
    _refuse(blank, f"{where} has a blank prompt for", "Fill it in: a blank cannot be scored.")
    long = frame.filter(pl.col(name).str.len_chars() > MAX_CHARACTERS)
    _refuse(long, f"{where} has a prompt over {MAX_CHARACTERS:,} characters for", "Shorten it.")
    return frame


def matched(predictions: pl.DataFrame, truth: pl.DataFrame, where: str) -> pl.DataFrame:
    _refuse(truth.join(predictions, ID, "anti"), f"{where} lacks", "Answer every row.")
    _refuse(predictions.join(truth, ID, "anti"), "The truth lacks", "Give the same ids in both.")
    return truth.join(predictions, ID, maintain_order="left").select(ID, "prediction", "truth")


def _refuse(rows: pl.DataFrame, problem: str, remedy: str) -> None:
    ids = rows[ID].unique(maintain_order=True)
    if len(ids):
        more = f" and {len(ids) - 1:,} more" if len(ids) > 1 else ""
        raise InputError(f"{problem} the id {ids[0]!r}{more}. {remedy}")
