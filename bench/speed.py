"""`bench speed`: the product beside the plain pipeline, in one run."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack, get_args

import numpy as np
import polars as pl

from ..index import progress
from ..index.columns import ORIGINAL, PROMPT, REWRITTEN
from ..index.devices import Device
from ..index.errors import InputError, require_range
from ..index.files import StrPath
from ..index.models.hub import downloads
from ..index.text import word_cache
from ..rerank.llm.locate import Consent
from ..rerank.llm.model import LanguageModel
from ..retriever import Recoverer
from ..retriever import bank as banks
from ..retriever.options import Mode
from ..retriever.tables import Reading, Source, label, read_named
from .baseline import PlainPipeline
from .jobs import time_jobs
from .methods import Pairs, answers, ask_directly
from .split import PARTS, split
from .statistics import markdown
from .stopwatch import COMMAND, one_pair, process, seconds

EVERYDAY = Path(__file__).with_name("everyday.jsonl")
_SINGLES, _MODEL_PAIRS = 100, 4
_STARTS = 3  # a cold start is the median of this many processes
_GPU_TABLE = 100_000  # rows
_PLAIN_INDEX = 256  # pairs; a full index would only slow the baseline down

Answerer = Callable[[Pairs], object]


@dataclass(frozen=True)
class Speed:
    methods: pl.DataFrame
    stages: pl.DataFrame  # milliseconds per pair in each stage
    jobs: pl.DataFrame
    starts: pl.DataFrame  # cold starts, timed as whole processes

    def __str__(self) -> str:
        return "\n\n".join(map(markdown, (self.methods, self.stages, self.jobs, self.starts)))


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
    """Time the product beside the plain pipeline, both on the same device.

    It measures one pair's median and 99th percentile, a batch's throughput, the time in each stage,
    the other jobs, and cold starts.

    Args:
        pairs: A table of pairs to time. None is the 100 that ship with the benchmarks.
        bank: A bank's folder. None is the starter bank.
        rows: The most pairs to use.
        model: A GGUF language model to time as well.
        yes: Whether a large model may be downloaded, or a function that asks.
        device: "cpu", "cuda" or "auto".
        reading: The columns to read, and how to read a file.
    """
    require_range("--rows", rows, 1, 10**7)
    source = EVERYDAY if pairs is None else pairs
    table = read_named(source, reading, [ORIGINAL, REWRITTEN])
    texts = table.select(pl.col(ORIGINAL, REWRITTEN).fill_null("")).head(rows).rows()
    if not texts:
        raise InputError(f"{label(source)} has no rows. Give a table of pairs.")
    recoverer = Recoverer.load(bank, device)
    known = banks.export().drop_nulls([ORIGINAL, REWRITTEN, PROMPT]).head(_PLAIN_INDEX)
    on_gpu = recoverer.models.encoder.runtime.on_gpu
    with tempfile.TemporaryDirectory(prefix="unprompt-") as scratch:
        plain = PlainPipeline(known, "cuda" if on_gpu else "cpu", Path(scratch) / "plain.sqlite")
    tokenizer = recoverer.models.encoder.tokenizer
    methods: dict[str, Answerer] = {
        "plain pipeline": plain.recover,
        "readable": lambda some: answers(recoverer, some, "readable")(),
        "leaderboard": lambda some: answers(recoverer, some, "leaderboard")(),
        "only tokenizing": lambda some: [tokenizer.encode(text) for pair in some for text in pair],
    }
    if on_gpu:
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
    tokenizing = timings.row(list(methods).index("only tokenizing"), named=True)
    stages = _stages(recoverer, texts, tokenizing["median ms"], 1000 / tokenizing["batch pairs/s"])
    with tempfile.TemporaryDirectory(prefix="unprompt-") as scratch, progress.task("Timing jobs"):
        jobs = time_jobs(
            recoverer, bank, texts, _GPU_TABLE if on_gpu else len(texts), Path(scratch)
        )
    jobs = jobs.with_columns(
        (pl.col("pairs/s") / timings["batch pairs/s"][0]).alias("× plain, batch")
    )
    return Speed(timings, stages, jobs, _starts(texts[0], bank, device))


def _timings(method: Answerer, pairs: Pairs, forget: Callable[[], None]) -> dict[str, float]:
    """A method's median and 99th percentile for one pair, and its throughput in a batch.

    `forget` empties the caches, so that no pass gains from having seen these texts before.
    """
    # The first rewrite in another language loads a model, which no later pair pays for.
    method([("The shop is shut.", end) for end in ("Alas, it hath closed.", "Der Laden ist zu.")])
    forget()
    singles = [seconds(method, [pair]) * 1000 for pair in _singles(pairs)]
    forget()
    return {
        "median ms": float(np.median(singles)),
        "99th ms": float(np.quantile(singles, 0.99)),
        "batch pairs/s": len(pairs) / seconds(method, pairs),
    }


def _singles(pairs: Pairs) -> Pairs:
    return pairs[:: max(len(pairs) // _SINGLES, 1)][:_SINGLES]


def _stages(recoverer: Recoverer, pairs: Pairs, alone: float, in_batch: float) -> pl.DataFrame:
    """The milliseconds per pair in each of PARTS, for each mode, singly and in a batch.

    `alone` and `in_batch` are the milliseconds to only tokenize a pair, which the host's time is
    compared with.
    """
    lines = []
    for mode in get_args(Mode):
        ways = [
            ("one pair", [[pair] for pair in _singles(pairs)], alone),
            ("batch", [pairs], in_batch),
        ]
        for way, calls, tokenizing in ways:
            word_cache.forget()
            times = split(recoverer, [answers(recoverer, some, mode) for some in calls])
            medians = [np.median([own.get(part, 0) for own in times]) for part in PARTS]
            each = 1000 * np.array(medians) / len(calls[0])
            lines.append((f"{mode}, {way}", *each, each[-1] / tokenizing))
    return pl.DataFrame(lines, ["ms a pair", *PARTS, "host ÷ only tokenizing"], orient="row")


def _starts(pair: tuple[str, str], bank: StrPath | None, device: Device) -> pl.DataFrame:
    commands = {
        "import sentence_transformers": ["-c", "import sentence_transformers"],
        "unprompt recover, one pair": one_pair(pair, bank, device),
    }
    runs = [
        (name, *np.median([process(words) for _ in range(_STARTS)], axis=0))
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
