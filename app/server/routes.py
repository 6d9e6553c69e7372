"""The HTTP API's routes, and the queue that each kind of work waits in."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from mimetypes import add_type
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from ... import retriever
from ...index.errors import UnpromptError
from ...index.pair import LONG
from ...index.progress import task
from ...retriever.demo import EXAMPLES, Example
from ...retriever.options import BATCH
from ...retriever.recoverer import Recoverer
from . import answers, failures, schemas
from .exchange import Exchange
from .following import Following
from .guard import Guard
from .streaming import with_progress
from .uploads import table_comparison, table_report
from .work_queue import Full, WorkQueue

Work = Callable[[Recoverer], BaseModel]

_SHORT_JOB = 300_000  # bytes of body; about a second's work, if no effort is asked for
_STOP_SECONDS = 1  # how long shutdown waits for each queue's thread


def create_app(
    recoverer: Recoverer, token: str | None = None, hosts: Sequence[str] = (), queue: int = 256
) -> FastAPI:
    current = Following(recoverer).current

    def run(jobs: list[Work]) -> list[BaseModel]:
        with task("Working"):
            return [job(current()) for job in jobs]

    # Each kind of work has a queue, so none waits behind a slower kind or the reader's download.
    pairs = WorkQueue[schemas.OnePair](
        lambda jobs: answers.answer_each(jobs, current()), queue, batch=BATCH
    )
    short, long, questions = (WorkQueue(run, max(queue // 4, 1)) for _ in range(3))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        for each in (pairs, short, long, questions):
            each.close(_STOP_SECONDS)

    app = FastAPI(
        title="unprompt",
        version=version("unprompt"),
        docs_url=None,  # those pages load scripts from other sites
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lifespan,
    )
    app.state.closing = asyncio.Event()
    app.add_middleware(Exchange, closing=app.state.closing)
    app.add_middleware(Guard, token=token, hosts=frozenset(host.lower() for host in hosts))
    app.add_exception_handler(Full, failures.mendable)
    app.add_exception_handler(UnpromptError, failures.mendable)
    app.add_exception_handler(RequestValidationError, failures.invalid)

    async def queued(request: Request, work: Work, effort: int | None = None) -> Any:
        is_short = not effort and len(await request.body()) < _SHORT_JOB
        return await with_progress(request, lambda: (short if is_short else long).submit(work))

    @app.get("/api/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": app.version}

    @app.get("/api/examples")
    async def examples() -> list[Example]:
        return list(EXAMPLES)

    @app.post("/api/recover")
    async def recover(job: schemas.OnePair) -> schemas.Answer:
        """One pair's prompt."""
        # Check the options here, so that bad ones fail this request and not a whole batch.
        searches = answers.options_of(job).calls
        if not searches and len(job.original or "") + len(job.rewritten or "") < 10 * LONG:
            return await pairs.submit(job)
        return await short.submit(lambda bank: answers.answer_each([job], bank)[0])

    @app.post("/api/batch")
    async def batch(job: schemas.ManyPairs, request: Request) -> schemas.Answers:
        """A prompt for each pair."""
        return await queued(request, lambda bank: answers.batch(job, bank), job.effort)

    @app.post("/api/group")
    async def group(job: schemas.ManyPairs, request: Request) -> schemas.GroupAnswer:
        """One prompt for pairs that share it."""
        return await queued(request, lambda bank: answers.group(job, bank))

    @app.post("/api/audit")
    async def audit(job: schemas.Pairs, request: Request) -> schemas.AuditReport:
        """The instruction that pairs share, part by part. A pair with no id is numbered from 1."""
        return await queued(request, lambda bank: answers.audit(job, bank))

    @app.post("/api/compare")
    async def compare(job: schemas.TwoSets, request: Request) -> schemas.ComparisonReport:
        """Whether two sets of pairs were made by different instructions."""
        return await queued(request, lambda bank: answers.compare(job, bank))

    @app.post("/api/ask")
    async def ask(job: schemas.Question, request: Request) -> schemas.Passages:
        """The passages that answer a question; none if there is no answer."""

        def work(bank: Recoverer) -> schemas.Passages:
            found = retriever.ask(job.question, job.texts, top=job.top, device=bank.device)
            return schemas.Passages(passages=found)

        return await with_progress(request, lambda: questions.submit(work))

    upload = {"content": {"application/octet-stream": {"schema": {"format": "binary"}}}}

    @app.post("/api/table", openapi_extra={"requestBody": upload})
    async def table(
        choices: Annotated[schemas.TableChoices, Query()], request: Request
    ) -> schemas.TableReport:
        """The body is a table of pairs in any format. Tells which prompts made it."""
        body = await request.body()
        return await with_progress(
            request, lambda: long.submit(lambda bank: table_report(body, choices, bank))
        )

    @app.post("/api/table/compare", openapi_extra={"requestBody": upload})
    async def compare_table(
        choices: Annotated[schemas.TableSets, Query()], request: Request
    ) -> schemas.ComparisonReport:
        """The body is a table of pairs. Compares the rows of two values of one of its columns."""
        body = await request.body()
        return await with_progress(
            request, lambda: long.submit(lambda bank: table_comparison(body, choices, bank))
        )

    # Windows' registry may map these extensions to text/plain, which browsers refuse.
    add_type("text/javascript", ".js")
    add_type("text/css", ".css")
    app.mount("/", StaticFiles(directory=Path(__file__).parents[1] / "page", html=True))
    return app
