"""The methods that `bench quality` compares: baselines, then each stage added in turn."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..index.bank.prompt_index import NO_PROMPT
from ..index.pair import Pair
from ..index.progress import task
from ..index.vectors.arithmetic import dots
from ..rerank.llm.model import LanguageModel
from ..rerank.llm.proposals import TEXT_TOKENS, excerpts, propose
from ..retriever import Polisher, Recoverer
from ..retriever.groups import Group
from ..retriever.options import BATCH, Mode

Pairs = Sequence[tuple[str, str]]

CONSTANT = "Improve the text to this."
POLISHED = "readable mode, polished"
READABLE, DEFAULT = "+ rerank (readable mode)", "+ fusion (leaderboard mode)"


@dataclass(frozen=True)
class Method:
    name: str
    answers: Sequence[str]
    against: str  # the method that its paired difference is measured from
    ms: float | None = None  # milliseconds per pair
    constant: bool = False


def timed(name: str, against: str, answer: Callable[[], Sequence[str]]) -> Method:
    start = time.perf_counter()
    with task(name):
        answers = answer()
    return Method(name, answers, against, 1000 * (time.perf_counter() - start) / len(answers))


def answers(
    recoverer: Recoverer,
    pairs: Pairs,
    mode: Mode,
    effort: int | None = None,
    hints: Sequence[str | None] | None = None,
) -> Callable[[], list[str]]:
    return lambda: [
        result.prompt
        for result in recoverer.recover_many(pairs, mode, top=1, effort=effort, hints=hints)
    ]


@dataclass(frozen=True)
class Fetched:
    """What the pipeline has found for a pair before it words an answer."""

    vector: np.ndarray  # (dimensions,): the fused vector, in the scorer's space
    likeliest: list[str]  # the fetched prompts, likeliest first
    nearest: str  # the fetched prompt whose key is nearest to the query


def fetch_all(recoverer: Recoverer, pairs: Pairs) -> list[Fetched]:
    """Each pair's `Fetched`. A pair that shows nothing gets the bank's mean and central prompt."""
    pipeline, prompts, found = recoverer.pipeline, recoverer.banks[0].fitted.prompts, []
    nothing, table = Fetched(prompts.mean, [], prompts.medoid), pipeline.table
    for groups, beliefs in pipeline.believe((Group([pair]) for pair in pairs), BATCH):
        shown = iter(())
        if beliefs:
            ids = beliefs.ids
            cosines = np.where(ids == NO_PROMPT, -1, dots(table.keys[ids], beliefs.queries))
            nearest = table.prompts[ids[np.arange(len(ids)), cosines.argmax(axis=1)]]
            shown = map(
                Fetched, pipeline.decoder.targets(beliefs), beliefs.likeliest(table), nearest
            )
        found += [next(shown) if group.kept else nothing for group in groups]
    return found


def stages(recoverer: Recoverer, pairs: Pairs, fetched: Sequence[Fetched]) -> Iterator[Method]:
    prompts, decoder = recoverer.banks[0].fitted.prompts, recoverer.pipeline.decoder
    medoid = prompts.medoid
    for name, text in (
        ("constant", CONSTANT),
        ("the bank's central prompt", medoid),
        ("the bank's mean prompt", decoder.mean_prompt),
    ):
        yield Method(name, [text] * len(pairs), "constant", constant=True)

    yield Method("nearest prompt", [found.nearest for found in fetched], "constant")
    yield timed(READABLE, "nearest prompt", answers(recoverer, pairs, "readable"))
    yield timed(DEFAULT, READABLE, answers(recoverer, pairs, "leaderboard"))


def ask_directly(model: LanguageModel, pairs: Pairs) -> list[str]:
    """Ask the language model alone for each pair's prompt, with a bare request."""
    replies = []
    for pair in pairs:
        original, rewritten = excerpts(model, Pair.read(*pair), TEXT_TOKENS)
        request = f"Original:\n{original}\nRewrite:\n{rewritten}\n"
        request += "What instruction asked for this rewrite?"
        replies.append(model.reply(request, 30).text or CONSTANT)
    return replies


def model_stages(recoverer: Recoverer, pairs: Pairs, polisher: Polisher) -> Iterator[Method]:
    def structured() -> list[str]:
        proposals = (propose(polisher.model, Pair.read(*pair), [], count=1)[0] for pair in pairs)
        return [proposal.prompt or CONSTANT for proposal in proposals]

    def polished() -> list[str]:
        return [result.prompt for result in recoverer.recover_many(pairs, top=1, polish=polisher)]

    yield timed("model alone, bare request", READABLE, lambda: ask_directly(polisher.model, pairs))
    yield timed("model alone, structured request", READABLE, structured)
    yield timed(POLISHED, READABLE, polished)
