"""`Recoverer`: the Python API's entry point, which opens banks and feeds the pipeline."""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import chain, tee
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from ..index.bank.source import Bank
from ..index.batches import batches
from ..index.columns import TEXTS
from ..index.devices import Device, device_for
from ..index.encoder.embedded import EmbeddedPairs
from ..index.errors import BankError, InputError
from ..index.files import StrPath, digest
from ..index.pair import Pair
from ..rerank.foreign import DEFAULT_FALSE_ALARMS
from ..rerank.instruction.regularity import Observed
from ..rerank.llm.polish import Polisher
from .fitting.models import Models
from .fitting.open import OpenBank
from .fitting.refresh import open_or_fit
from .groups import Group, TextPair
from .options import BATCH, Mode, Options
from .pipeline import Pipeline
from .results import Recovery, answer_columns
from .tables import Reading, read_named
from .tables.frames import is_row, require_polars, with_answers
from .tables.sources import Frame
from .workers.pool import count_workers, in_workers

Banks = StrPath | Sequence[StrPath | None] | None
Pairs = Iterable[TextPair] | Frame


class Embedded(NamedTuple):
    """A pair's query, of shape (AXES,), and the probability that its two texts are unrelated."""

    query: np.ndarray
    unrelated: float


class Recoverer:
    """Answers from one or more banks. Make one with `load`, and keep it for all calls."""

    def __init__(self, banks: Sequence[OpenBank], models: Models) -> None:
        self.banks, self.models, self.scorer = banks, models, models.scorer
        self.device: Device = models.device
        self.pipeline = Pipeline(banks, models.encoder, models.scorer)

    @classmethod
    def load(cls, bank: Banks = None, device: Device = "auto") -> "Recoverer":
        """Open a bank, or several as an ensemble.

        Args:
            bank: A bank's folder, or a list of them. None is the starter bank.
            device: "cpu", "cuda" or "auto".
        """
        return cls.for_job(bank, device, math.inf)

    @classmethod
    def for_job(cls, bank: "Banks | Recoverer", device: Device, seconds: float) -> "Recoverer":
        """Open banks for one job, on the CPU if the job is too short to be worth starting a GPU.

        Args:
            bank: As in `load`. A `Recoverer` is returned as it is.
            device: "cpu", "cuda" or "auto". Only "auto" depends on the job's length.
            seconds: Roughly how long the job would take on one core.
        """
        if isinstance(bank, Recoverer):
            return bank
        folders = [bank] if bank is None or isinstance(bank, str | os.PathLike) else list(bank)
        for folder in filter(None, folders):
            Bank.open(folder)  # A wrong path should fail before any model is downloaded.
        models = Models(device_for(device, seconds))
        return cls([open_or_fit(folder, models, device) for folder in folders or [None]], models)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as the banks' paths, so that a worker process opens them for itself."""
        return _reopen, (self._folders, self.device, self.identity)

    def reopener(self, device: Device) -> Callable[[], "Recoverer"]:
        """A function that opens the same banks in another process."""
        return partial(_open_same, self._folders, device, self.identity)

    @property
    def _folders(self) -> tuple[Path | None, ...]:
        return tuple(opened.bank and opened.bank.folder.resolve() for opened in self.banks)

    @property
    def identity(self) -> str:
        """A digest that differs between two recoverers that could answer differently."""
        return digest(json.dumps(self.banks[0].tuned), *(bank.folder.name for bank in self.banks))

    def __call__(self, batch: Any, mode: Mode = "readable", **reading: Unpack[Reading]) -> Any:
        """Add the answers to a batch, for Ray Data's `map_batches` or a data set's `map`.

        Args:
            batch: A mapping of columns, a frame, or the mapping of a single row. Its own
                `rewrite_prompt`, `confidence` or `note` is kept, with `input_` before the name.
            mode: "readable" or "leaderboard".
            reading: The columns to read, if they are not found by their names.
        """
        require_polars(os.getpid())
        if is_row(batch):
            answered = self({name: [value] for name, value in batch.items()}, mode, **reading)
            return {name: cells[0] for name, cells in answered.items()}
        results = self.recover_many(read_named(batch, reading, TEXTS)[TEXTS].rows(), mode, top=1)
        return with_answers(batch, answer_columns(results, mode, 1))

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
        """Tell which prompt turned the original into the rewrite.

        Args:
            original, rewritten: The two texts. The second may be a chat model's whole reply.
            mode: "readable" for a prompt that a person could type, or "leaderboard".
            top: The most candidates to list. They differ in intent.
            effort: The scorer calls that the pair may use in leaderboard mode.
            polish: Whether a local language model words the answer, or the `Polisher` to use.
            false_alarms: With a closed bank, the share of pairs made by its own prompts that may
                wrongly be reported as made by none of them.
            hint: Someone else's guess at the prompt.
        """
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
        """Tell the prompt of each pair, in order.

        Args:
            pairs: (original, rewritten) tuples, or a table of pairs.
            mode, top, effort, polish, false_alarms: As in `recover`.
            hints: Someone else's guess at each pair's prompt, or None for a pair without one.
        """
        options = Options(mode, top, effort, self._polisher(polish), false_alarms)
        pairs = _listed(pairs)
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
        """Tell the one prompt that all of these pairs share.

        Args:
            pairs: (original, rewritten) tuples, or a table of pairs.
            mode, top, effort, polish, false_alarms: As in `recover`.
        """
        options = Options(mode, top, effort, self._polisher(polish), false_alarms)
        return self.pipeline.run([Group(_listed(pairs))], options)[0]

    def observe(self, pairs: Iterable[TextPair]) -> Iterator[tuple[Observed, Embedded | None]]:
        """Yield each pair with its intents' probabilities and its embedding, fetching no prompt.

        A reply's status, such as a refusal, becomes its pair's `problem`. A pair whose texts alone
        show a problem, such as an empty one, is not embedded and comes with None.
        """
        read, ahead = tee(batches((Pair.read(*texts) for texts in pairs), BATCH))
        usable = ([pair for pair in batch if not pair.problem] for batch in ahead)
        for embedded, batch in zip(self.pipeline.embed(usable), read, strict=True):
            found = self._observe(embedded)
            for pair in batch:
                yield (Observed(pair, np.zeros(0)), None) if pair.problem else next(found)

    def _observe(self, embedded: EmbeddedPairs) -> Iterator[tuple[Observed, Embedded]]:
        e, intents = embedded.embeddings, self.pipeline.intent_model.predict(embedded).probabilities
        measured = map(Embedded, e.queries, e.status("unrelated").tolist())
        judged = zip(embedded.pairs, embedded.statuses, strict=True)
        pairs = [replace(pair, problem=status) if status else pair for pair, status in judged]
        yield from zip(map(Observed, pairs, intents), measured, strict=True)

    @cached_property
    def _default_polisher(self) -> Polisher:
        return Polisher(device=self.device)

    def _polisher(self, polish: bool | Polisher) -> Polisher | None:
        return self._default_polisher if polish is True else polish or None


def _listed(pairs: Any) -> list[TextPair]:
    if isinstance(pairs, Iterator | Set):
        pairs = list(pairs)
    if isinstance(pairs, np.ndarray):
        pairs = pairs.tolist()
    if isinstance(pairs, list | tuple) and not any(map(_has_names, pairs[:1])):
        return list(pairs)
    return read_named(pairs, {}, TEXTS)[TEXTS].rows()


def _has_names(row: object) -> bool:
    return isinstance(row, Mapping) or len(getattr(row, "_fields", ())) > 2


def _run(recoverer: Recoverer, groups: list[Group], options: Options) -> list[Recovery]:
    return recoverer.pipeline.run(groups, options)


def _open_same(folders: tuple[Path | None, ...], device: Device, identity: str) -> Recoverer:
    recoverer = Recoverer.load(folders, device)
    if recoverer.identity != identity:
        raise BankError("The bank changed while it was in use. Run the job again.")
    return recoverer


@lru_cache(maxsize=2)
def _reopen(folders: tuple[Path | None, ...], device: Device, identity: str) -> Recoverer:
    return _open_same(folders, device, identity)
