"""`bank evolve`: grow a bank by rounds with a local model, and keep the best round."""

from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from ...index import starter
from ...index.bank.source import DERIVED, Bank
from ...index.columns import ORIGINAL, PROMPT, REWRITTEN
from ...index.devices import Device
from ...index.encoder.status import screen
from ...index.errors import InputError, require_range
from ...index.files import StrPath, digest
from ...index.pair import Pair
from ...index.progress import log, task
from ...rerank.llm.harder_prompts import METHODS, evolve_prompt, write_rewrite
from ...rerank.llm.locate import DEFAULT_MODEL, Consent
from ...rerank.llm.model import LanguageModel
from ..batch.pieces import checkpoint
from ..fitting.fit import fit
from ..fitting.open import OpenBank
from ..fitting.pretrain import pretrained
from ..fitting.training_set import TrainingSet
from ..recoverer import Recoverer
from ..score import Metric
from ..tables import Reading, Source, label, read_named
from .build import add

_COLUMNS = (ORIGINAL, REWRITTEN, PROMPT, "origin", "evolved_from")
_SHORT = 60, 400  # the fewest and most characters of an original that the model is given


@dataclass(frozen=True)
class Round:
    number: int  # 0 is the bank as it was
    pairs: int  # how many pairs were written up to and in this round
    score: float


@dataclass(frozen=True)
class Evolved:
    rounds: list[Round]
    kept: int  # the number of the best round, up to which the pairs were added


def evolve(
    bank: StrPath,
    validation: Source,
    *,
    rounds: int = 2,
    prompts: int = 100,
    model: str = DEFAULT_MODEL,
    yes: Consent = False,
    seed: int = 0,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Evolved:
    """Grow a bank in rounds with a local language model, and keep the round that scores best.

    Args:
        bank: The bank's folder.
        validation: Pairs with their prompts, to score each round on.
        rounds: The number of rounds. Each builds on the one before.
        prompts: How many prompts to evolve in a round. The previous round's results go first,
            and the rest are drawn from the bank.
        model: A GGUF: a file, OWNER/REPO/FILE on Hugging Face, or "phi-2".
        yes: Whether gigabytes may be downloaded, or a function that is asked the question.
        seed: Seeds every random choice.
        device: "cpu", "cuda" or "auto".
        reading: The validation table's columns, and a file's encoding.
    """
    require_range("--rounds", rounds, 1, 100)
    require_range("--prompts", prompts, 1, 1_000_000)
    require_range("--seed", seed, 0, 2**32)
    source = Bank.open(bank)
    roles = [ORIGINAL, REWRITTEN, PROMPT]
    test = read_named(validation, reading, roles).select(roles)
    test = test.filter(pl.col(PROMPT).str.strip_chars() != "")
    if test.is_empty():
        raise InputError(f"{label(validation)} has no pair with a prompt. Give some to score on.")
    writer = LanguageModel(model, device, yes)
    recoverer = Recoverer.load(bank, device)
    metric = Metric(device)
    rows = source.rows().select(roles)
    models, cache = recoverer.models, source.folder / DERIVED
    embed = models.cached_embed(cache)
    parents = TrainingSet.from_bank(rows, "learn", embed).prompts
    originals = _short(rows) or _short(starter.pairs(starter.FOLDER))

    def score(extra: pl.DataFrame) -> float:
        current, encoder = recoverer, recoverer.banks[0].text_encoder
        if len(extra):
            both = pl.concat([rows, extra[roles]])
            training = TrainingSet.from_bank(both, source.settings.starter, embed)
            fitted = fit(training, pretrained(models), models, encoder, cache)
            current = Recoverer([OpenBank(source, Path(), fitted, models.scorer, encoder)], models)
        results = current.recover_many(test.select(ORIGINAL, REWRITTEN).rows(), top=1)
        answers = [result.prompt for result in results]
        return float(metric.scores(answers, test[PROMPT].to_list()).mean())

    job = digest(source.rows_digest, str(writer.path), repr((prompts, seed)))
    with checkpoint(Path(bank) / "evolve", job) as done:
        if done.has(0):
            log.info("Resuming an interrupted run.")
        grown = [_frame([])]
        results = [Round(0, 0, score(grown[0]))]
        latest: list[str] = []
        for number in range(1, rounds + 1):
            pieces = range((number - 1) * prompts, number * prompts)
            with task(f"Round {number}", prompts) as advance:
                for position, piece in enumerate(pieces):
                    if not done.has(piece):
                        random = np.random.default_rng([seed, piece])
                        parent = (
                            latest[position]
                            if position < len(latest)
                            else parents[random.integers(len(parents))]
                        )
                        done.write(piece, _attempt(writer, parent, originals, number, random))
                    advance(1)
            written = pl.concat(map(done.read, pieces))
            pairs = [Pair.read(*texts) for texts in written.select(ORIGINAL, REWRITTEN).rows()]
            new = written.filter(
                pl.Series(screen(pairs, models.encoder.embed), dtype=pl.String) == ""
            )
            latest = new[PROMPT].to_list()
            grown.append(pl.concat([grown[-1], new]))
            results.append(
                Round(number, len(grown[-1]), score(grown[-1]) if len(new) else results[-1].score)
            )
        best = max(results, key=lambda result: result.score).number
        if best:
            add(bank, grown[best], device=device)
    return Evolved(results, best)


def _attempt(
    writer: LanguageModel,
    parent: str,
    originals: list[str],
    number: int,
    random: np.random.Generator,
) -> pl.DataFrame:
    """Evolve `parent` and rewrite a random original with it. Return one row, or none on failure."""
    method = METHODS[random.choice(len(METHODS), p=[method.share for method in METHODS])]
    original, seed = originals[random.integers(len(originals))], int(random.integers(2**31))
    prompt = evolve_prompt(writer, parent, method, seed)
    rewritten = prompt and write_rewrite(writer, prompt, original, seed)
    origin = f"model-written by {writer.path.name}, round {number}, method {method.name}"
    return _frame([(original, rewritten, prompt, origin, parent)] if rewritten else [])


def _frame(rows: list[tuple[str | None, ...]]) -> pl.DataFrame:
    return pl.DataFrame(rows, dict.fromkeys(_COLUMNS, pl.String), orient="row")


def _short(rows: pl.DataFrame) -> list[str]:
    texts = rows[ORIGINAL].drop_nulls()
    return sorted(set(texts.filter(texts.str.len_chars().is_between(*_SHORT))))
