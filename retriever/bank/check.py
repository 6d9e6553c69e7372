"""`bank check`: how well a bank tells its own prompts apart, by cross-validation."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...index.bank.source import Bank
from ...index.columns import ORIGINAL
from ...index.devices import Device
from ...index.errors import InputError
from ...index.files import StrPath
from ...index.progress import task
from ...rerank.candidates import Candidates
from ..fitting.cross_validation import folds, try_pairs
from ..fitting.fit import index_prompts
from ..fitting.known_pairs import KnownPairs, sample_of
from ..fitting.models import Models
from ..fitting.pretrain import pretrained
from ..fitting.refresh import open_or_fit
from ..fitting.training_set import ROW, TrainingSet
from .ids import row_ids

_FOLDS, _MOST_TRIED = 5, 1_000  # the number of folds, and the most pairs tried in each
_LISTED = 20
_SURE = 0.6  # A row is suspect if another prompt gets at least this probability.


@dataclass(frozen=True)
class Confusion:
    """A prompt, another that it was mistaken for, and in how many rows."""

    prompt: str
    taken_for: str
    rows: int
    of: int  # how many of the prompt's pairs were tried


@dataclass(frozen=True)
class Suspect:
    """A row's prompt, beside the prompt that cross-validation found likeliest for it."""

    id: str
    prompt: str
    likelier: str
    probability: float


@dataclass(frozen=True)
class Check:
    pairs: int  # how many were tried, each by a fit that never saw its original
    accuracy: float  # the share that got their exact prompt
    confusable: list[Confusion]  # commonest first
    suspects: list[Suspect]  # surest first


def check(bank: StrPath, *, device: Device = "auto") -> Check:
    """Cross-validate a bank: its accuracy, its confusable prompts, and rows worth a second look.

    Args:
        bank: The bank's folder.
        device: "cpu", "cuda" or "auto".
    """
    source, models = Bank.open(bank), Models(device)
    opened, rows = open_or_fit(bank, models), source.rows()
    cache = opened.folder.parent
    training = TrainingSet.from_bank(rows, source.settings.starter, models.cached_embed(cache))
    by_original = folds(training.rows[ORIGINAL].gather(sample_of(training)), _FOLDS)
    if len(set(by_original)) < 2:
        raise InputError(f"{bank} has too few pairs to check. Add some with `bank add`.")
    prompts, before = index_prompts(training, pretrained(models), models.scorer, cache)
    known = KnownPairs.read(training, prompts, before, models.encoder, opened.text_encoder, cache)
    table = Candidates.from_bank(prompts)
    intents, ids, results = opened.fitted.intents, row_ids(rows, source.id_columns), []
    with task("Cross-validating", _FOLDS) as advance:
        for fold in np.unique(by_original):
            kept, held = np.flatnonzero(by_original != fold), np.flatnonzero(by_original == fold)
            tried = np.random.default_rng(fold).permutation(held)[:_MOST_TRIED]
            pairs = try_pairs(known, table, intents, kept, tried)
            found = opened.fitted.ranker.predict(pairs.shortlists)
            best = pairs.shortlists.ids[np.arange(len(found)), found.argmax(axis=1)]
            results += map(
                Suspect,
                ids.gather(training.rows[ROW].gather(known.sample[tried])),
                prompts.texts.take(pairs.true_ids),
                prompts.texts.take(best),
                found.max(axis=1).astype(float).round(3).tolist(),
            )
            advance(1)
    wrong = [result for result in results if result.likelier != result.prompt]
    totals = Counter(result.prompt for result in results)
    mistakes = Counter((result.prompt, result.likelier) for result in wrong).most_common(_LISTED)
    sure = sorted((r for r in wrong if r.probability >= _SURE), key=lambda r: -r.probability)
    return Check(
        pairs=len(results),
        accuracy=1 - len(wrong) / len(results),
        confusable=[Confusion(*both, n, totals[both[0]]) for both, n in mistakes if n > 1],
        suspects=sure[:_LISTED],
    )
