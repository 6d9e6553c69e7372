"""The work behind the routes for pairs."""

from collections.abc import Iterator, Sequence

import polars as pl

from ...index.batches import batches
from ...index.counting import counted
from ...index.progress import task
from ...index.tables import ID, ORIGINAL, REWRITTEN
from ...index.text.words import encodable
from ...rerank.evidence import Evidence
from ...retriever.audit import audit_rows
from ...retriever.groups import Group
from ...retriever.options import Options
from ...retriever.recoverer import Recoverer
from ...retriever.report import audit_section, report_page
from ...retriever.results import Recovery
from . import schemas


def options_of(job: schemas.Choices) -> Options:
    return Options(job.mode, job.top, job.effort)


def answer_each(jobs: list[schemas.OnePair], recoverer: Recoverer) -> list[schemas.Answer]:
    groups = [Group([(job.original, job.rewritten)]) for job in jobs]
    options, results = list(map(options_of, jobs)), {}
    for shared in set(options):
        positions = [position for position, own in enumerate(options) if own == shared]
        answers = recoverer.pipeline.run([groups[position] for position in positions], shared)
        results |= dict(zip(positions, answers, strict=True))
    return [_answer(results[position], job.evidence) for position, job in enumerate(jobs)]


def recoveries(
    pairs: Sequence[tuple[str, str]], options: Options, recoverer: Recoverer
) -> Iterator[Recovery]:
    """In this process: worker processes could not be stopped, nor keep a bank that has changed."""
    with task("Recovering prompts", len(pairs)) as advance:
        for some in batches(pairs, options.batch_size):
            yield from recoverer.pipeline.run([Group([pair]) for pair in some], options)
            advance(len(some))


def batch(job: schemas.ManyPairs, recoverer: Recoverer) -> schemas.Answers:
    results = recoveries(_texts(job), options_of(job), recoverer)
    return schemas.Answers(results=[_answer(result, job.evidence) for result in results])


def group(job: schemas.ManyPairs, recoverer: Recoverer) -> schemas.GroupAnswer:
    pairs = _texts(job)
    with task("Recovering the prompt"):
        [result] = recoverer.pipeline.run([Group(pairs)], options_of(job))
    each = recoveries(pairs, Options(top=1), recoverer) if job.evidence else []
    return schemas.GroupAnswer(
        **dict(_answer(result, False)), pairs=[r.evidence for r in each], left_out=result.left_out
    )


def audit(job: schemas.Pairs, recoverer: Recoverer) -> schemas.AuditReport:
    pairs = _texts(job)
    rows = [(str(number), *pair) for number, pair in enumerate(pairs, 1)]
    frame = pl.DataFrame(rows, [ID, ORIGINAL, REWRITTEN], orient="row")
    with task("Auditing", len(frame)) as advance:
        found, answer = audit_rows(frame, recoverer, advance)
    return schemas.AuditReport(
        answer=_answer(answer, False),
        audit=found,
        spans=[Evidence.of(*pair).spans for pair in pairs],
        report=report_page(f"An audit of {counted(len(rows), 'pair')}", [audit_section("", found)]),
    )


def _texts(job: schemas.Pairs) -> list[tuple[str, str]]:
    return [(encodable(pair.original), encodable(pair.rewritten)) for pair in job.pairs]


def _answer(result: Recovery, evidence: bool) -> schemas.Answer:
    return schemas.Answer(
        prompt=result.prompt,
        confidence=result.confidence,
        confidence_in_words=result.confidence_in_words,
        expected_score=result.expected_score,
        note=result.note,
        candidates=result.candidates,
        evidence=result.evidence if evidence else None,
    )
