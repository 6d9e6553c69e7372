"""The HTTP API's routes."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from ... import retriever
from ...index.errors import InputError, UnpromptError
from ...index.text.pair import LONG
from ...retriever.demo import EXAMPLES, Example
from ...retriever.groups import Group
from ...retriever.options import BATCH, Options
from ...retriever.recoverer import Recoverer
from ...retriever.results import Recovery
from . import schemas
from .guard import BUSY, Guard, refusal
from .uploads import table_report
from .work_queue import Full, WorkQueue


def create_app(
    recoverer: Recoverer, token: str | None = None, hosts: Sequence[str] = (), queue: int = 256
) -> FastAPI:
    app = FastAPI(
        title="unprompt",
        version=version("unprompt"),
        docs_url=None,  # those pages load scripts from other sites
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Guard, token=token, hosts=frozenset(host.lower() for host in hosts))
    app.add_exception_handler(Full, lambda *_: refusal(503, BUSY))
    app.add_exception_handler(UnpromptError, _mendable)
    app.add_exception_handler(RequestValidationError, _invalid)

    def answer_each(jobs: list[schemas.OnePair]) -> list[schemas.Answer]:
        groups = [Group([(job.original, job.rewritten)]) for job in jobs]
        options, results = [Options(job.mode, job.top, job.effort) for job in jobs], {}
        for shared in set(options):
            positions = [position for position, own in enumerate(options) if own == shared]
            answers = recoverer.pipeline.run([groups[position] for position in positions], shared)
            results |= dict(zip(positions, answers, strict=True))
        return [_answer(results[position], job.evidence) for position, job in enumerate(jobs)]

    # Long jobs have a queue of their own, so that a table never holds up a single pair.
    quick = WorkQueue(answer_each, queue, batch=BATCH)
    slow = WorkQueue[Callable[[], Any]](lambda jobs: [job() for job in jobs], max(queue // 4, 1))

    @app.get("/api/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": app.version}

    @app.get("/api/examples")
    async def examples() -> list[Example]:
        return list(EXAMPLES)

    @app.post("/api/recover")
    async def recover(job: schemas.OnePair) -> schemas.Answer:
        """One pair's prompt."""
        Options(job.mode, job.top, job.effort)  # a mistake here must not fail the others in a batch
        if job.mode == "readable" and len(job.original) + len(job.rewritten) < 10 * LONG:
            return await quick.submit(job)
        return await slow.submit(lambda: answer_each([job])[0])

    @app.post("/api/batch")
    async def batch(job: schemas.ManyPairs) -> schemas.Answers:
        """A prompt for each pair."""

        def work() -> schemas.Answers:
            results = recoverer.recover_many(_texts(job), job.mode, top=job.top, effort=job.effort)
            return schemas.Answers(results=[_answer(result, job.evidence) for result in results])

        return await slow.submit(work)

    @app.post("/api/group")
    async def group(job: schemas.ManyPairs) -> schemas.GroupAnswer:
        """One prompt for pairs that share it."""

        def work() -> schemas.GroupAnswer:
            result = recoverer.recover_group(_texts(job), job.mode, top=job.top, effort=job.effort)
            each = recoverer.recover_many(_texts(job), top=1) if job.evidence else []
            return schemas.GroupAnswer(
                **dict(_answer(result, False)),
                pairs=[r.evidence for r in each],
                left_out=result.left_out,
            )

        return await slow.submit(work)

    @app.post("/api/ask")
    async def ask(job: schemas.Question) -> schemas.Passages:
        """The passages that answer a question; none if there is no answer."""
        found = await slow.submit(
            lambda: retriever.ask(job.question, job.texts, top=job.top, device=recoverer.device)
        )
        return schemas.Passages(passages=found)

    upload = {"content": {"application/octet-stream": {"schema": {"format": "binary"}}}}

    @app.post("/api/table", openapi_extra={"requestBody": upload})
    async def table(request: Request) -> schemas.TableReport:
        """The body is a table of pairs in any format. Tells which prompts made it."""
        body = await request.body()
        return await slow.submit(lambda: table_report(body, recoverer))

    app.mount("/", StaticFiles(directory=Path(__file__).parents[1] / "page", html=True))
    return app


def _texts(job: schemas.ManyPairs) -> list[tuple[str, str]]:
    return [(pair.original, pair.rewritten) for pair in job.pairs]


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


def _mendable(request: Request, error: Exception) -> JSONResponse:
    return refusal(400 if isinstance(error, InputError) else 500, str(error))


def _invalid(request: Request, error: Any) -> JSONResponse:
    """FastAPI's own reply would repeat the whole body."""
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"]))[:100].encode(errors="replace").decode()
    return refusal(422, f"{field}: {first['msg']}")
