"""`bench speed`: the product beside the plain pipeline, in one run."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from ..index import progress
from ..index.bank.candidates import fetch
from ..index.bank.text_vectors import differences
from ..index.encoder.changes import Changes
from ..index.errors import InputError, require_range
from ..index.files import StrPath
from ..index.models.devices import Device
from ..index.models.hub import downloads
from ..index.tables import ORIGINAL, PROMPT, REWRITTEN, Reading, Source, label, read_named
from ..index.text import word_cache
from ..rerank.llm.locate import Consent
from ..rerank.llm.model import LanguageModel
from ..rerank.signals import measure
from ..retriever import Recoverer
from ..retriever import bank as banks
from ..retriever.groups import Group, read
from ..retriever.options import Options
from .baseline import PlainPipeline
from .methods import Pairs, answers, ask_directly
from .statistics import markdown
from .stopwatch import COMMAND, one_pair, process, seconds

EVERYDAY = Path(__file__).with_name("everyday.jsonl")
_SINGLES, _MODEL_PAIRS = 100, 4
_PLAIN_INDEX = 256  # pairs; a full index would only slow the baseline down

Answerer = Callable[[Pairs], object]


@dataclass(frozen=True)
class Speed:
    methods: pl.DataFrame
    stages: pl.DataFrame  # of readable mode, in a batch
    starts: pl.DataFrame  # whole processes

    def __str__(self) -> str:
        return "\n\n".join(map(markdown, (self.methods, self.stages, self.starts)))


def speed(
    pairs: Source | None = None,
    *,
    bank: StrPath | None = None,
    rows: int = 500,
    model: str | None = None,
    yes: Consent = False,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Speed:
    """One pair's median and 99th percentile, a batch's throughput, the stages, and a cold start."""
    require_range("--rows", rows, 1, 10**7)
    source = EVERYDAY if pairs is None else pairs
    table = read_named(source, reading, [ORIGINAL, REWRITTEN])
    texts = table.select(pl.col(ORIGINAL, REWRITTEN).fill_null("")).head(rows).rows()
    if not texts:
        raise InputError(f"{label(source)} has no rows. Give a table of pairs.")
    recoverer = Recoverer.load(bank, device)
    known = banks.export().drop_nulls([ORIGINAL, REWRITTEN, PROMPT]).head(_PLAIN_INDEX)
    with tempfile.TemporaryDirectory(prefix="unprompt-") as scratch:
        plain = PlainPipeline(known, device, Path(scratch) / "plain.sqlite")
    tokenizer = recoverer.models.encoder.tokenizer
    methods: dict[str, Answerer] = {
        "plain pipeline": plain,
        "readable": lambda some: answers(recoverer, some, "readable")(),
        "leaderboard": lambda some: answers(recoverer, some, "leaderboard")(),
        "only tokenizing": lambda some: [tokenizer.encode(text) for pair in some for text in pair],
    }
    if recoverer.models.encoder.runtime.on_gpu:
        cpu = Recoverer.load(bank, "cpu")
        methods["readable, on the CPU"] = lambda some: answers(cpu, some, "readable")()
        methods["leaderboard, on the CPU"] = lambda some: answers(cpu, some, "leaderboard")()

    lines = []
    with progress.task("Timing", len(methods)) as advance:
        for name, method in methods.items():
            lines.append({"method": name} | _timings(method, texts, word_cache.forget))
            advance(1)
    if model:
        writer = LanguageModel(model, device, yes)
        asked = _timings(partial(ask_directly, writer), texts[:_MODEL_PAIRS], writer.forget)
        lines.append({"method": f"{writer.path.name}, asked directly"} | asked)
    timings = pl.DataFrame(lines).with_columns(
        (pl.col("median ms").first() / pl.col("median ms")).alias("× plain, one pair"),
        (pl.col("batch pairs/s") / pl.col("batch pairs/s").first()).alias("× plain, batch"),
    )
    return Speed(timings, _stages(recoverer, texts), _starts(texts[0], bank, device))


def _timings(method: Answerer, pairs: Pairs, forget: Callable[[], None]) -> dict[str, float]:
    """`forget` empties the caches, so that no pass gains from having met these texts."""
    # The first rewrite in another language loads a model, which no later pair pays for.
    method([("The shop is shut.", end) for end in ("Alas, it hath closed.", "Der Laden ist zu.")])
    forget()
    spread = pairs[:: max(len(pairs) // _SINGLES, 1)][:_SINGLES]
    singles = [seconds(method, [pair]) * 1000 for pair in spread]
    forget()
    return {
        "median ms": float(np.median(singles)),
        "99th ms": float(np.quantile(singles, 0.99)),
        "batch pairs/s": len(pairs) / seconds(method, pairs),
    }


def _stages(recoverer: Recoverer, texts: Pairs) -> pl.DataFrame:
    """The steps of `Pipeline.run`, each timed alone."""
    bank, fitted = recoverer.banks[0], recoverer.banks[0].fitted
    groups, laps = [Group([pair]) for pair in texts[:256]], defaultdict(float)
    word_cache.forget()
    last = time.perf_counter()

    def lap(name: str) -> None:
        nonlocal last
        laps[name] += 1000 * (time.perf_counter() - last) / len(groups)
        last = time.perf_counter()

    for batch in read(groups):
        lap("read")
        changes = Changes(batch.pairs, recoverer.models.encoder.embed(batch.pairs))
        estimates = fitted.head.predict(changes, differences(batch.pairs, bank.text_encoder))
        lap("embed")
        intents = fitted.intents.predict(changes)
        lap("check")
        lists = fetch(changes, estimates, fitted.prompts, fitted.pairs)
        lap("fetch")
        ranked = fitted.ranker.predict(lists, measure(changes, estimates, intents, lists))
        beliefs = fitted.fusion.beliefs(changes, estimates, intents, lists, ranked)
        for group, pair, belief in zip(*batch, beliefs, strict=True):
            group.add(pair, "", [belief])
        lap("fuse")
    for group in groups:
        recoverer.pipeline.word(group, Options(top=1))
    lap("rerank")
    return pl.DataFrame({"stage": list(laps), "ms a pair": list(laps.values())})


def _starts(pair: tuple[str, str], bank: StrPath | None, device: Device) -> pl.DataFrame:
    commands = {
        "import sentence_transformers": ["-c", "import sentence_transformers"],
        "unprompt recover, one pair": one_pair(pair, bank, device),
    }
    runs = [
        (name, *np.median([process(words) for _ in range(3)], axis=0))
        for name, words in commands.items()
    ]
    with tempfile.TemporaryDirectory(prefix="unprompt-") as scratch:
        weights = (
            {"HF_HUB_CACHE": str(folder)} if (folder := downloads()) and folder.exists() else {}
        )
        firsts = {
            "unprompt demo, empty cache": ["demo"],
            "a bank of 100 pairs, empty cache": [
                "bank",
                "build",
                str(EVERYDAY),
                "-o",
                f"{scratch}/bank",
            ],
        }
        for number, (name, words) in enumerate(firsts.items()):
            cache, words = f"{scratch}/{number}", [*COMMAND, *words, "--device", device]
            runs.append((name, *process(words, UNPROMPT_CACHE=cache, **weights)))
    table = pl.DataFrame(runs, ["cold start", "seconds", "peak MB"], orient="row")
    return table.with_columns(
        (pl.col("seconds") / pl.col("seconds").first()).alias("of the import")
    )
