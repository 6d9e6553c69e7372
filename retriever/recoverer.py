"""`Recoverer`: the Python API's entry point, which opens banks and feeds the pipeline."""

import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain, tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..index.bank.source import Bank
from ..index.batches import batches
from ..index.encoder.changes import Changes
from ..index.errors import BankError, InputError
from ..index.files import StrPath, digest
from ..index.models.devices import Device, device_for
from ..index.tables import ORIGINAL, REWRITTEN, read_named
from ..index.text.pair import Pair
from ..rerank.foreign import DEFAULT_FALSE_ALARMS
from ..rerank.instruction.regularity import Observed
from ..rerank.llm.polish import Polisher
from .bank.models import Models
from .bank.open import OpenBank
from .bank.refresh import open_or_fit
from .batch.workers import count_workers, in_workers
from .groups import Group, TextPair
from .options import BATCH, Mode, Options
from .pipeline import Pipeline
from .results import Recovery, answer_columns

Banks = StrPath | Sequence[StrPath | None] | None
Pairs = Iterable[TextPair] | pl.DataFrame


class Embedded(NamedTuple):
    query: np.ndarray
    unrelated: float


class _Source(NamedTuple):
    """All that another process needs to open the same recoverer, which calling this does."""

    folders: tuple[Path | None, ...]
    device: Device
    identity: str

    def __call__(self) -> "Recoverer":
        recoverer = Recoverer.load(self.folders, self.device)
        if recoverer.identity != self.identity:
            raise BankError("The bank changed while it was in use. Run the job again.")
        return recoverer


class Recoverer:
    def __init__(self, banks: Sequence[OpenBank], models: Models) -> None:
        self.banks, self.models, self.scorer = banks, models, models.scorer
        self.device: Device = models.device
        self.pipeline = Pipeline(banks, models.encoder, models.scorer)

    @classmethod
    def load(cls, bank: Banks = None, device: Device = "auto") -> "Recoverer":
        """Open a bank, or several as an ensemble. None is the starter bank."""
        return cls.for_job(bank, device, math.inf)

    @classmethod
    def for_job(cls, bank: "Banks | Recoverer", device: Device, seconds: float) -> "Recoverer":
        """For one job, of about so many `seconds` on one core. A short one leaves the GPU alone."""
        if isinstance(bank, Recoverer):
            return bank
        folders = [bank] if bank is None or isinstance(bank, str | os.PathLike) else list(bank)
        for folder in filter(None, folders):
            Bank.open(folder)  # a wrong path should not cost a download first
        models = Models(device_for(device, seconds))
        return cls([open_or_fit(folder, models, device) for folder in folders or [None]], models)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as the banks' paths, so that a worker process opens them for itself."""
        return _reopen, (self.source,)

    @property
    def source(self) -> _Source:
        folders = tuple(opened.bank and opened.bank.folder.resolve() for opened in self.banks)
        return _Source(folders, self.device, self.identity)

    @property
    def identity(self) -> str:
        """Differs between two recoverers that could answer differently."""
        return digest(json.dumps(self.banks[0].tuned), *(bank.folder.name for bank in self.banks))

    def __call__(self, batch: Mapping[str, Any], mode: Mode = "readable") -> dict[str, Any]:
        """A batch of columns with the answers added, as Ray Data's `map_batches` wants."""
        results = self.recover_many(
            zip(batch[ORIGINAL], batch[REWRITTEN], strict=True), mode, top=1
        )
        return {**batch, **{c.name: c.to_numpy() for c in answer_columns(results, mode, 1)}}

    def recover(
        self,
        original: str | None,
        rewritten: str | None,
        mode: Mode = "readable",
        *,
        top: int = 5,
        effort: int | None = None,
        polish: bool | Polisher = False,
        false_alarms: float = DEFAULT_FALSE_ALARMS,
        hint: str | None = None,
    ) -> Recovery:
        options = Options(mode, top, effort, self._polisher(polish), false_alarms)
        return self.pipeline.run([Group([(original, rewritten)], hint)], options)[0]

    def recover_many(
        self,
        pairs: Pairs,
        mode: Mode = "readable",
        *,
        top: int = 5,
        effort: int | None = None,
        polish: bool | Polisher = False,
        false_alarms: float = DEFAULT_FALSE_ALARMS,
        hints: Iterable[str | None] | None = None,
    ) -> list[Recovery]:
        options, pairs = (
            Options(mode, top, effort, self._polisher(polish), false_alarms),
            _listed(pairs),
        )
        hints = [None] * len(pairs) if hints is None else list(hints)
        if len(hints) != len(pairs):
            raise InputError(f"There are {len(hints)} hints for {len(pairs)} pairs. Give one each.")
        groups = map(Group, ([pair] for pair in pairs), hints)
        if (count := count_workers(self, options, len(pairs))) < 2:
            return self.pipeline.run(groups, options)
        jobs = ((batch, options) for batch in batches(groups, options.batch_size))
        return list(chain.from_iterable(in_workers(_run, self, jobs, count)))

    def recover_group(
        self,
        pairs: Pairs,
        mode: Mode = "readable",
        *,
        top: int = 5,
        effort: int | None = None,
        polish: bool | Polisher = False,
        false_alarms: float = DEFAULT_FALSE_ALARMS,
    ) -> Recovery:
        """One answer for pairs that share a prompt."""
        options = Options(mode, top, effort, self._polisher(polish), false_alarms)
        return self.pipeline.run([Group(_listed(pairs))], options)[0]

    def observe(self, pairs: Iterable[TextPair]) -> Iterator[tuple[Observed, Embedded | None]]:
        """Each pair with its intents, and no more: no prompt is fetched for it.

        A reply's status is its pair's `problem`.
        """
        read, ahead = tee(batches((Pair.read(*texts) for texts in pairs), BATCH))
        usable = ([pair for pair in batch if not pair.problem] for batch in ahead)
        for changes, batch in zip(self.pipeline.embed(usable), read, strict=True):
            found = self._observe(changes)
            for pair in batch:
                yield (Observed(pair, np.zeros(0)), None) if pair.problem else next(found)

    def _observe(self, changes: Changes) -> Iterator[tuple[Observed, Embedded]]:
        e, intents = changes.embeddings, self.pipeline.intent_model.predict(changes).probabilities
        measured = map(Embedded, e.queries, e.status("unrelated").tolist())
        judged = zip(changes.pairs, changes.statuses, strict=True)
        pairs = [replace(pair, problem=status) if status else pair for pair, status in judged]
        yield from zip(map(Observed, pairs, intents), measured, strict=True)

    @cached_property
    def _default_polisher(self) -> Polisher:
        return Polisher(device=self.device)

    def _polisher(self, polish: bool | Polisher) -> Polisher | None:
        return self._default_polisher if polish is True else polish or None


def _listed(pairs: Pairs) -> list[TextPair]:
    if isinstance(pairs, pl.DataFrame):  # which would iterate over its columns
        return read_named(pairs, {}, [ORIGINAL, REWRITTEN]).select(ORIGINAL, REWRITTEN).rows()
    return list(pairs)


def _run(recoverer: Recoverer, groups: list[Group], options: Options) -> list[Recovery]:
    return recoverer.pipeline.run(groups, options)


@lru_cache(maxsize=2)
def _reopen(source: _Source) -> Recoverer:
    return source()
