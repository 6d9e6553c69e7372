"""The work behind the routes for pairs."""

from collections.abc import Iterator, Sequence

import polars as pl

from ...index.batches import batches
from ...index.columns import ID, TEXTS
from ...index.counting import counted
from ...index.progress import task
from ...rerank.evidence.report import Evidence
from ...retriever.audits.audit import audit_rows
from ...retriever.audits.compare import compare_sets
from ...retriever.audits.report import sections
from ...retriever.groups import Group
from ...retriever.markup import report_page
from ...retriever.options import Options
from ...retriever.recoverer import Recoverer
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
    return [_answer(results[position], job.evidence, job.id) for position, job in enumerate(jobs)]


def recoveries(
    pairs: Sequence[tuple[str, str]], options: Options, recoverer: Recoverer
) -> Iterator[Recovery]:
    """Yield each pair's result, computed in this process.

    Worker processes could not be stopped, nor keep using a bank that has changed on disk.
    """
    with task("Recovering prompts", len(pairs)) as advance:
        for some in batches(pairs, options.batch_size):
            yield from recoverer.pipeline.run([Group([pair]) for pair in some], options)
            advance(len(some))


def batch(job: schemas.ManyPairs, recoverer: Recoverer) -> schemas.Answers:
    results = recoveries(_texts(job.pairs), options_of(job), recoverer)
    each = zip(results, job.pairs, strict=True)
    return schemas.Answers(results=[_answer(r, job.evidence, pair.id) for r, pair in each])


def group(job: schemas.ManyPairs, recoverer: Recoverer) -> schemas.GroupAnswer:
    pairs = _texts(job.pairs)
    with task("Recovering the prompt"):
        [result] = recoverer.pipeline.run([Group(pairs)], options_of(job))
    each = recoveries(pairs, Options(top=1), recoverer) if job.evidence else []
    return schemas.GroupAnswer(
        **dict(_answer(result, False)),
        ids=[pair.id for pair in job.pairs],
        pairs=[r.evidence for r in each],
        left_out=result.left_out,
    )


def audit(job: schemas.Pairs, recoverer: Recoverer) -> schemas.AuditReport:
    frame = _frame(job.pairs)
    with task("Auditing", len(frame)) as advance:
        found, answer = audit_rows(frame, recoverer, advance)
    return schemas.AuditReport(
        answer=_answer(answer, False),
        audit=found,
        spans=[Evidence.from_texts(*pair).spans for pair in _texts(job.pairs)],
        report=report_page(f"An audit of {counted(len(frame), 'pair')}", sections(found)),
    )


def compare(job: schemas.TwoSets, recoverer: Recoverer) -> schemas.ComparisonReport:
    sets = {"first": _frame(job.first), "second": _frame(job.second)}
    return comparison_report(sets, [], recoverer)


def comparison_report(
    sets: dict[str, pl.DataFrame], values: list[str], recoverer: Recoverer
) -> schemas.ComparisonReport:
    found = compare_sets(sets, recoverer)
    report = report_page(" and ".join(sets) + ", compared", sections(found))
    return schemas.ComparisonReport(
        **vars(found), verdict=found.verdict, values=values, report=report
    )


def _texts(pairs: list[schemas.Texts]) -> list[tuple[str, str]]:
    return [(pair.original or "", pair.rewritten or "") for pair in pairs]


def _frame(pairs: list[schemas.Texts]) -> pl.DataFrame:
    """The pairs as a table, with their ids as text.

    With no ids, they are numbered from 1. Among pairs that have one, a missing id is `row-N`.
    """
    prefix = "row-" * any(pair.id is not None for pair in pairs)
    ids = [f"{prefix}{n}" if p.id is None else str(p.id) for n, p in enumerate(pairs, 1)]
    return pl.DataFrame(_texts(pairs), TEXTS, orient="row").with_columns(pl.Series(ID, ids))


def _answer(result: Recovery, evidence: bool, id: int | str | None = None) -> schemas.Answer:
    return schemas.Answer(
        id=id,
        prompt=result.prompt,
        confidence=result.confidence,
        confidence_in_words=result.confidence_in_words,
        expected_score=result.expected_score,
        note=result.note,
        candidates=result.candidates,
        evidence=result.evidence if evidence else None,
    )
