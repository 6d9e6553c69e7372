"""`Recoverer`: the Python API's entry point, which opens banks and feeds the pipeline."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..index.bank.source import Bank
from ..index.batches import batches
from ..index.encoder.status import statuses
from ..index.errors import BankError, InputError
from ..index.files import StrPath, digest
from ..index.models.devices import Device
from ..index.tables import ORIGINAL, REWRITTEN, read_named
from ..index.text.pair import Pair
from ..rerank.foreign import DEFAULT_FALSE_ALARMS
from ..rerank.instruction.regularity import Observed
from ..rerank.llm.polish import Polisher
from .bank.models import Models
from .bank.open import OpenBank
from .bank.refresh import open_or_fit
from .groups import Group, TextPair
from .options import BATCH, Mode, Options
from .pipeline import Pipeline
from .results import Recovery, answer_columns

Banks = StrPath | Sequence[StrPath | None] | None
Pairs = Iterable[TextPair] | pl.DataFrame


class Measured(NamedTuple):
    profile: np.ndarray
    unrelated: float


class Recoverer:
    def __init__(self, banks: Sequence[OpenBank], models: Models) -> None:
        self.banks, self.models, self.scorer = banks, models, models.scorer
        self.device: Device = models.device
        self.pipeline = Pipeline(banks, models.encoder, models.scorer)

    @classmethod
    def load(cls, bank: Banks = None, device: Device = "auto") -> "Recoverer":
        """Open a bank, or several as an ensemble. None is the starter bank."""
        folders = [bank] if bank is None or isinstance(bank, str | os.PathLike) else list(bank)
        for folder in filter(None, folders):
            Bank.open(folder)  # a wrong path should not cost a download first
        models = Models(device)
        return cls([open_or_fit(folder, models) for folder in folders or [None]], models)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as the banks' paths, so that a worker process opens them for itself."""
        folders = tuple(opened.bank and opened.bank.folder.resolve() for opened in self.banks)
        return _reopen, (folders, self.device, self.identity)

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
        some = batches(groups, options.batch_size)
        return [result for batch in some for result in self.pipeline.run(batch, options)]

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

    def observe(self, pairs: Iterable[TextPair]) -> Iterator[tuple[Observed, Measured | None]]:
        """Each pair with its intents, and no more: no prompt is fetched for it.

        A reply's status is its pair's `problem`.
        """
        for batch in batches(pairs, BATCH):
            read = [Pair.read(*texts) for texts in batch]
            found = self._observe([pair for pair in read if not pair.problem])
            for pair in read:
                yield (Observed(pair, np.zeros(0)), None) if pair.problem else next(found)

    def _observe(self, pairs: list[Pair]) -> Iterator[tuple[Observed, Measured]]:
        intents, e = self.pipeline.intents(pairs)
        measured = map(Measured, self.pipeline.profiler.profiles(e), e.status("unrelated").tolist())
        pairs = [
            replace(p, problem=status) for p, status in zip(pairs, statuses(pairs, e), strict=True)
        ]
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


@lru_cache(maxsize=2)
def _reopen(folders: tuple[Path | None, ...], device: Device, identity: str) -> Recoverer:
    recoverer = Recoverer.load(folders, device)
    if recoverer.identity != identity:
        raise BankError("The bank changed while it was in use. Run the job again.")
    return recoverer
