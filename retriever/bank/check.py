"""`bank check`: how well a bank tells its own prompts apart, by cross-validation."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...index import starter
from ...index.bank.source import Bank
from ...index.bank.training_set import ROW, TrainingSet
from ...index.errors import InputError
from ...index.files import StrPath
from ...index.models.devices import Device
from ...index.models.scorer import Scorer
from ...index.progress import task
from ...index.tables import ORIGINAL
from .build import row_ids
from .cross_validation import folds, try_pairs
from .fit import prepare
from .refresh import open_or_fit

_FOLDS, _MOST_TRIED = 5, 1_000  # pairs in a fold
_LISTED = 20
_SURE = 0.6  # the probability of another prompt from which a row is worth a second look


@dataclass(frozen=True)
class Confusion:
    prompt: str
    taken_for: str
    rows: int
    of: int  # the prompt's pairs that were tried


@dataclass(frozen=True)
class Suspect:
    id: str
    prompt: str
    likelier: str
    probability: float


@dataclass(frozen=True)
class Check:
    pairs: int  # tried, each by a fit that never saw its original
    accuracy: float  # the share that got their exact prompt
    confusable: list[Confusion]  # commonest first
    suspects: list[Suspect]  # surest first


def check(bank: StrPath, *, device: Device = "auto") -> Check:
    source, scorer = Bank.open(bank), Scorer(device)
    opened, rows = open_or_fit(bank, scorer, device), source.rows()
    training = TrainingSet.gather(rows, source.settings.starter, starter.FOLDER)
    ids, results = row_ids(rows), []
    with task("Cross-validating", _FOLDS + 1) as advance:
        retrieval = prepare(training, scorer, opened.text_encoder, opened.folder.parent)
        *_, intents, own = retrieval.on_all_rows()
        sample = training.rows[retrieval.sample]
        fold_of = np.where(retrieval.own[retrieval.sample], folds(sample[ORIGINAL], _FOLDS), -1)
        for fold in range(_FOLDS):
            advance(1)
            kept, held = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            tried = np.random.default_rng(fold).permutation(held)[:_MOST_TRIED].tolist()
            if not (len(kept) and tried):
                continue
            pairs = try_pairs(retrieval, intents, own, kept, tried)
            for position, pair in zip(tried, pairs, strict=True):
                found = opened.fitted.ranker(pair.shortlist, pair.signals)
                true, best = training.answers[pair.true_id], pair.shortlist.texts[found.argmax()]
                row = ids[int(sample[ROW][position])]
                results.append(Suspect(row, true, best, round(float(found.max()), 3)))
    if not results:
        raise InputError(f"{bank} has too few pairs to check. Add some with `bank add`.")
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
