"""The entry point: open banks, examine pairs, and word the answers."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from ..index.bank import Bank
from ..index.devices import Device
from ..index.encoders import Scorer
from ..index.errors import BankError, InputError, require_choice, require_range
from ..index.files import StrPath, digest
from ..index.lessons import MANY_PROMPTS
from ..index.pairs import normalize
from ..index.tables import ORIGINAL, REWRITTEN
from ..rerank.confidence import GUESS
from ..rerank.decoding import DEFAULT_EFFORT, Decoder, Job
from ..rerank.fusion import Belief, hinted
from ..rerank.readable import Wording
from .findings import Finding, TextPair, examine, examine_group
from .opening import OpenBank, open_bank
from .polishing import Polisher
from .results import Candidate, Recovery, answer_columns

Mode = Literal["readable", "leaderboard"]
Banks = StrPath | Sequence[StrPath | None] | None

MAX_TOP, MAX_EFFORT = 20, 100_000
_TOGETHER = 128  # pairs whose leaderboard searches share the scorer's batches


@dataclass(frozen=True)
class Options:
    mode: Mode = "readable"
    top: int = 5
    effort: int | None = None
    polisher: Polisher | None = None

    def __post_init__(self) -> None:
        require_choice("mode", self.mode, get_args(Mode))
        require_range("--top", self.top, 1, MAX_TOP)
        require_range("--effort", self.effort or 0, 0, MAX_EFFORT)

    @property
    def calls(self) -> int:
        """The scorer calls that a pair may use."""
        default = DEFAULT_EFFORT if self.effort is None else self.effort
        return default if self.mode == "leaderboard" else 0


class Recoverer:
    def __init__(self, banks: Sequence[OpenBank], scorer: Scorer, device: Device) -> None:
        self.banks, self.scorer = banks, scorer
        self.device: Device = device
        self.tuned = banks[0].tuned
        first, is_open = banks[0].fitted, any(bank.fitted.open for bank in banks)
        # A few one-off prompts seldom come near a new one, and need the stronger pull.
        sparse = first.novelty > 0.5 and len(first.prompts) < MANY_PROMPTS and not is_open
        self.decoder = Decoder(
            scorer, first.effects, self.tuned["mean_prompt" if sparse else "carrier"]
        )
        self._wording = Wording(first.confidence, first.space.mean, is_open)

    @classmethod
    def load(cls, bank: Banks = None, device: Device = "auto") -> "Recoverer":
        """Open a bank, or several as an ensemble. None is the starter bank."""
        folders = [bank] if bank is None or isinstance(bank, str | os.PathLike) else list(bank)
        for folder in filter(None, folders):
            Bank.open(folder)  # a wrong path should not cost a download first
        scorer = Scorer(device)
        return cls([open_bank(f, scorer, device) for f in folders or [None]], scorer, device)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as the banks' paths, so that a worker process opens them for itself."""
        folders = tuple(opened.bank and opened.bank.folder.resolve() for opened in self.banks)
        return _reopen, (folders, self.device, self.identity)

    @property
    def identity(self) -> str:
        """Differs between two recoverers that could answer differently."""
        return digest(json.dumps(self.tuned), *(bank.folder.name for bank in self.banks))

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
        hint: str | None = None,
    ) -> Recovery:
        options = Options(mode, top, effort, self._polisher(polish))
        return self.answer(list(self.examine([(original, rewritten)])), options, [hint])[0]

    def recover_many(
        self,
        pairs: Iterable[TextPair],
        mode: Mode = "readable",
        *,
        top: int = 5,
        effort: int | None = None,
        polish: bool | Polisher = False,
        hints: Sequence[str | None] | None = None,
    ) -> list[Recovery]:
        options, pairs = Options(mode, top, effort, self._polisher(polish)), list(pairs)
        if hints is not None and len(hints) != len(pairs):
            raise InputError(f"There are {len(hints)} hints for {len(pairs)} pairs. Give one each.")
        findings, results = self.examine(pairs), []
        while some := list(islice(findings, _TOGETHER)):
            done = len(results)
            results += self.answer(some, options, hints[done : done + len(some)] if hints else None)
        return results

    def recover_group(
        self,
        pairs: Iterable[TextPair],
        mode: Mode = "readable",
        *,
        top: int = 5,
        effort: int | None = None,
        polish: bool | Polisher = False,
    ) -> Recovery:
        """One answer for pairs that share a prompt."""
        options = Options(mode, top, effort, self._polisher(polish))
        return self.answer([self.examine_group(pairs)], options)[0]

    @cached_property
    def _default_polisher(self) -> Polisher:
        return Polisher(device=self.device)

    def _polisher(self, polish: bool | Polisher) -> Polisher | None:
        return self._default_polisher if polish is True else polish or None

    def examine(self, pairs: Iterable[TextPair]) -> Iterator[Finding]:
        return examine(pairs, self.banks, self.scorer)

    def examine_group(self, pairs: Iterable[TextPair]) -> Finding:
        return examine_group(pairs, self.banks, self.scorer)

    def answer(
        self,
        findings: Sequence[Finding],
        options: Options,
        hints: Sequence[str | None] | None = None,
    ) -> list[Recovery]:
        worded = [
            self._word(finding, options, normalize(hint)[:400])
            for finding, hint in zip(findings, hints or [None] * len(findings), strict=True)
        ]
        texts = iter(self.decoder.decode([job for _, job in worded if job], options.calls))
        return [replace(result, prompt=next(texts)) if job else result for result, job in worded]

    def _word(self, finding: Finding, options: Options, hint: str) -> tuple[Recovery, Job | None]:
        """The readable answer and, in leaderboard mode, the job of finding a text to replace it."""
        fitted, belief, pair = self.banks[0].fitted, finding.belief, finding.pair
        if belief is None:
            mean = fitted.mean_prompt if options.mode == "readable" else self.tuned["mean_prompt"]
            note = f"{pair.problem}: this is the mean prompt"
            return Recovery(mean, 0.0, "the pair shows nothing", note, [], pair.problem), None
        if hint and options.mode == "readable":
            belief = hinted(belief, self.scorer.encode([hint])[0])
        worded = self._wording(belief, pair, finding.slot, options.top)
        if options.polisher:
            worded = options.polisher(worded, pair, belief, self.scorer)
        prompt, confidence = worded.answers[0]
        verdict = fitted.confidence.in_words(confidence)
        note = worded.note or (verdict if verdict == GUESS else "")
        candidates = [Candidate(*answer) for answer in worded.answers[: options.top]]
        result = Recovery(
            prompt, confidence, verdict, note, candidates, "", finding.texts, finding.neighbours
        )
        if options.mode == "readable":
            return result, None
        return result, Job(self._toward(belief), pair.seed, worded.told, (hint, worded.polished))

    def _toward(self, belief: Belief) -> Belief:
        """Move the mean prompt's part of the vector to the mean that the user expects."""
        if "toward" not in self.tuned:
            return belief
        shift = np.float32(self.tuned["toward"]) - self.banks[0].fitted.space.mean
        doubt = 1 - float(belief.probabilities.max())
        return replace(belief, vector=belief.vector + 0.7 * doubt * shift)


@lru_cache(maxsize=2)
def _reopen(folders: tuple[Path | None, ...], device: Device, identity: str) -> Recoverer:
    recoverer = Recoverer.load(folders, device)
    if recoverer.identity != identity:
        raise BankError("The bank changed while it was in use. Run the job again.")
    return recoverer
