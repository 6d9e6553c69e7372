"""`bench speed`: the product beside the plain pipeline, in one run."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from ..index import progress
from ..index.devices import Device
from ..index.errors import InputError, require_range
from ..index.files import StrPath
from ..index.tables import ORIGINAL, PROMPT, REWRITTEN, Reading, Source, label, named, read_table
from ..rerank.fusion import fuse
from ..rerank.llm import Consent, LanguageModel
from ..rerank.shortlist import fetch
from ..retriever import Recoverer
from ..retriever import bank as banks
from ..retriever.findings import Finding, embed
from ..retriever.recoverer import Options
from .plain import Plain
from .stages import Pairs, answers, ask_directly
from .statistics import markdown

COMMAND = ["-c", "from unprompt.app.cli import main; main()"]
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
    table = named(read_table(source, reading), reading, label(source), [ORIGINAL, REWRITTEN])
    texts = table.select(pl.col(ORIGINAL, REWRITTEN).fill_null("")).head(rows).rows()
    if not texts:
        raise InputError(f"{label(source)} has no rows. Give a table of pairs.")
    recoverer = Recoverer.load(bank, device)
    known = banks.export().drop_nulls([ORIGINAL, REWRITTEN, PROMPT]).head(_PLAIN_INDEX)
    with tempfile.TemporaryDirectory(prefix="unprompt-") as scratch:
        plain = Plain(known, device, Path(scratch) / "plain.sqlite")
    tokenizer = recoverer.scorer.tokenizer
    methods: dict[str, Answerer] = {
        "plain pipeline": plain,
        "readable": lambda some: answers(recoverer, some, "readable")(),
        "leaderboard, effort 0": lambda some: answers(recoverer, some, "leaderboard", 0)(),
        "leaderboard": lambda some: answers(recoverer, some, "leaderboard")(),
        "only tokenizing": lambda some: [tokenizer.encode(text) for pair in some for text in pair],
    }
    if recoverer.scorer.runtime.on_gpu:
        cpu = Recoverer.load(bank, "cpu")
        methods["readable, on the CPU"] = lambda some: answers(cpu, some, "readable")()
        methods["leaderboard, on the CPU"] = lambda some: answers(cpu, some, "leaderboard")()
    lines = []
    with progress.task("Timing", len(methods)) as advance:
        for name, method in methods.items():
            lines.append({"method": name} | measure(method, texts, recoverer.scorer.forget))
            advance(1)
    if model:
        writer = LanguageModel(model, device, yes)
        asked = measure(partial(ask_directly, writer), texts[:_MODEL_PAIRS], writer.forget)
        lines.append({"method": f"{writer.path.name}, asked directly"} | asked)
    timings = pl.DataFrame(lines).with_columns(
        (pl.col("median ms").first() / pl.col("median ms")).alias("× plain, one pair"),
        (pl.col("batch pairs/s") / pl.col("batch pairs/s").first()).alias("× plain, batch"),
    )
    return Speed(timings, _stages(recoverer, texts), _starts(texts[0], bank, device))


def measure(method: Answerer, pairs: Pairs, forget: Callable[[], None]) -> dict[str, float]:
    """`forget` empties the caches, so that no pass gains from having met these texts."""
    method([("The shop is shut.", "Alas, the shop hath closed its doors.")])
    forget()
    spread = pairs[:: max(len(pairs) // _SINGLES, 1)][:_SINGLES]
    singles = [seconds(method, [pair]) * 1000 for pair in spread]
    forget()
    return {
        "median ms": float(np.median(singles)),
        "99th ms": float(np.quantile(singles, 0.99)),
        "batch pairs/s": len(pairs) / seconds(method, pairs),
    }


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def _stages(recoverer: Recoverer, texts: Pairs) -> pl.DataFrame:
    bank, laps = recoverer.banks[0], {}
    fitted, findings = bank.fitted, list(recoverer.examine(texts[:256]))
    recoverer.scorer.forget()
    last = time.perf_counter()

    def lap(name: str) -> None:
        nonlocal last
        laps[name], last = 1000 * (time.perf_counter() - last) / len(findings), time.perf_counter()

    usable = [f for finding in findings if not (f := Finding.read(finding.texts)).pair.problem]
    lap("read the pair and its specifics")
    if embeddings := embed(usable, bank, recoverer.scorer):
        lap("embed")
        shortlists = fetch(embeddings, fitted.prompts, fitted.space, fitted.votes)
        lap("fetch and measure candidates")
        for shortlist in shortlists:
            fuse(
                shortlist,
                fitted.ranker(shortlist),
                fitted.prompts.texts,
                fitted.novelty,
                fitted.open,
            )
        lap("rerank and fuse")
    recoverer.answer(findings, Options(top=1))
    lap("word the answer")
    return pl.DataFrame({"stage": list(laps), "ms a pair": list(laps.values())})


def one_pair(pair: tuple[str, str], bank: StrPath | None, device: Device) -> list[str]:
    """The command that answers it, for `process`."""
    texts = [f"--original={pair[0][:5000]}", f"--rewritten={pair[1][:5000]}"]
    return [*COMMAND, "recover", *texts, "--device", device, *([f"--bank={bank}"] if bank else [])]


def _starts(pair: tuple[str, str], bank: StrPath | None, device: Device) -> pl.DataFrame:
    commands = {
        "import sentence_transformers": ["-c", "import sentence_transformers"],
        "unprompt recover, one pair": one_pair(pair, bank, device),
    }
    runs = [
        (name, *np.median([process(words) for _ in range(3)], axis=0))
        for name, words in commands.items()
    ]
    table = pl.DataFrame(runs, ["cold start", "seconds", "peak MB"], orient="row")
    return table.with_columns(
        (pl.col("seconds") / pl.col("seconds").first()).alias("of the import")
    )


# A child counts its parent's memory as its own peak, so a small parent stands between.
_WATCH = """
import subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
took, peak = time.perf_counter() - start, float("nan")
if sys.platform != "win32":
    import resource
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(took, peak / (2**20 if sys.platform == "darwin" else 2**10))
"""


def process(arguments: list[str]) -> tuple[float, float]:
    """The seconds and the peak megabytes of one run of Python."""
    python = [sys.executable, "-P"]
    printed = subprocess.check_output([*python, "-c", _WATCH, *python, *arguments])
    took, peak = map(float, printed.split())
    return took, peak
