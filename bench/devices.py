"""`bench devices`: run each CUDA path, compare its results with the CPU's, and time both."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from ..index.batches import batches
from ..index.columns import ORIGINAL, PROMPT, REWRITTEN
from ..index.devices import Device, gpu_for
from ..index.encoder.pair_encoder import Embeddings, PairEncoder
from ..index.encoder.weights import AXES
from ..index.errors import UnpromptError
from ..index.models.published import READER
from ..index.models.reader import Reader
from ..index.models.scorer import Scorer
from ..index.pair import Pair
from ..index.progress import task
from ..index.vectors.arithmetic import sigmoid, unit
from ..index.vectors.faiss_index import FaissIndex
from ..rerank.llm.locate import Consent
from ..rerank.llm.model import LanguageModel
from ..retriever import Recoverer
from ..retriever.workers.pool import in_workers
from .methods import Pairs, answers, ask_directly
from .speed import EVERYDAY
from .statistics import markdown
from .stopwatch import seconds

Job = Callable[[], object]
Agreement = Callable[[np.ndarray, np.ndarray], float]

_SEARCHED, _EFFORT, _VECTORS = 16, 8, 16_000
# How far half floats may stray from float32 on any pair: the least cosine between the two queries,
# and the most by which an intent's probability may differ.
HALF_COSINE, HALF_PROBABILITY = 0.999, 0.02
_COLUMNS = ["path", "CPU ms", "GPU ms", "× CPU", "agreement", "needed", "problem"]


@dataclass(frozen=True)
class Devices:
    table: pl.DataFrame

    @property
    def passed(self) -> bool:
        return not any(self.table["problem"])

    def __str__(self) -> str:
        return markdown(self.table)


def devices(
    *, rows: int = 100, model: str | None = None, yes: Consent = False, device: Device = "cuda"
) -> Devices:
    """Run each CUDA path, compare its results with the CPU's, and time both.

    Agreement is the share of results that match, within a tolerance for the pair encoder. For other
    vectors and for texts it is the mean cosine, and for the reader 1 minus the mean gap in
    probability.

    Args:
        rows: How many of the pairs that ship with the benchmarks to run.
        model: A GGUF language model to compare as well.
        yes: Whether a large model may be downloaded, or a function that asks.
        device: The device that is compared with the CPU.
    """
    gpu_for(device)
    table = pl.read_ndjson(EVERYDAY).head(rows)
    pairs, scorer = table.select(ORIGINAL, REWRITTEN).rows(), Scorer("cpu", exact=True)

    def embed(on: Device) -> Job:
        return partial(Scorer(on).encode, table[PROMPT].to_list())

    def encode(size: int, on: Device) -> Job:
        encoder, read_pairs = PairEncoder(on, exact=on == "cpu"), [Pair.read(*p) for p in pairs]
        return lambda: np.vstack([encoder.embed(some).values for some in batches(read_pairs, size)])

    def read(on: Device) -> Job:
        reader = Reader(READER, on)
        return lambda: [reader.read("What is this about?", text).probability for text, _ in pairs]

    def search(exact: bool, on: Device) -> Job:
        points = unit(np.random.default_rng(0).normal(size=(_VECTORS, AXES)).astype(np.float32))
        index = FaissIndex.build(points, exact or on == "cpu")
        index.move(on)
        return lambda: index.search(points[: 10 * rows], 10)[0]

    def answer(on: Device) -> Job:
        return answers(Recoverer.load(None, on), pairs, "readable")

    def share(on: Device) -> Job:
        recoverer, jobs = Recoverer.load(None, on), [(some,) for some in batches(pairs, 16)]
        return lambda: [text for some in in_workers(_answers, recoverer, jobs, 2) for text in some]

    def decode(on: Device) -> Job:
        return answers(Recoverer.load(None, on), pairs[:_SEARCHED], "leaderboard", _EFFORT)

    def write(name: str, on: Device) -> Job:
        return partial(ask_directly, LanguageModel(name, on, yes), pairs[:4])

    def alike(first: np.ndarray, second: np.ndarray) -> float:
        """The mean cosine between the scorer vectors of two (texts,) arrays of strings."""
        return _cosine(scorer.encode(first.tolist()), scorer.encode(second.tolist()))

    # The encoder's half floats are compared with float32; other paths, with a usual CPU run.
    paths: list[tuple[str, Callable[[Device], Job], Agreement, float]] = [
        ("pair encoder, in batches", partial(encode, rows), within_half_floats, 1),
        ("pair encoder, as CUDA graphs", partial(encode, 1), within_half_floats, 1),
        ("scorer (ONNX Runtime)", embed, _cosine, 0.99),
        ("reader (ONNX Runtime)", read, lambda a, b: 1 - float(np.abs(a - b).mean()), 0.9),
        ("exact index (faiss)", partial(search, True), _equal, 0.999),
        ("clustered index, searched whole (faiss)", partial(search, False), _equal, 0.99),
        ("readable answers", answer, alike, 0.97),
        ("the same, from two workers", share, alike, 0.97),
        ("leaderboard search", decode, alike, 0.95),
    ]
    if model:
        paths.append(("language model (llama.cpp)", partial(write, model), alike, 0.8))
    lines = []
    with task("Comparing the devices", len(paths)) as advance:
        for path in paths:
            lines.append(_compare(*path, device))
            advance(1)
    return Devices(pl.DataFrame(lines, _COLUMNS, orient="row"))


def _compare(
    name: str, start: Callable[[Device], Job], agree: Agreement, needed: float, device: Device
) -> tuple[object, ...]:
    try:
        jobs = [start(device), start("cpu")]
        results = [np.array(job()) for job in jobs]  # this also warms each job up for timing
    except UnpromptError as error:
        return name, None, None, None, None, needed, str(error)
    gpu, cpu = (1000 * seconds(job) for job in jobs)
    agreement = agree(*results)
    problem = "" if agreement >= needed else "the results differ"
    return name, cpu, gpu, cpu / gpu, agreement, needed, problem


def _answers(recoverer: Recoverer, pairs: Pairs) -> list[str]:
    return answers(recoverer, pairs, "readable")()


def within_half_floats(first: np.ndarray, second: np.ndarray) -> float:
    """The share of rows in which two (pairs, WIDTH) embeddings agree within the HALF_ limits."""
    ours, theirs = Embeddings(first), Embeddings(second)
    gaps = np.abs(sigmoid(ours.intent_logits) - sigmoid(theirs.intent_logits)).max(axis=1)
    cosines = np.vecdot(ours.queries, theirs.queries)
    return float(((cosines >= HALF_COSINE) & (gaps <= HALF_PROBABILITY)).mean())


def _cosine(first: np.ndarray, second: np.ndarray) -> float:
    """The mean cosine between the rows of two (rows, dimensions) arrays of unit vectors."""
    return float(np.vecdot(first, second).mean())


def _equal(first: np.ndarray, second: np.ndarray) -> float:
    """The share of equal elements in two arrays of the same shape."""
    return float((first == second).mean())
