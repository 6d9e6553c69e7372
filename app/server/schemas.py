"""The HTTP API's requests and replies."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ...rerank.answer import Candidate
from ...rerank.evidence import Evidence, Span
from ...retriever.ask import Passage
from ...retriever.findings import Audit, PromptGroup

MAX_PAIRS, MAX_TABLE_ROWS, MAX_EFFORT = 1_000, 20_000, 64


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Texts(Request):
    original: str
    rewritten: str


class Choices(Request):
    mode: Literal["readable", "leaderboard"] = "readable"
    top: int = Field(5, ge=1, le=20)
    effort: int | None = Field(None, ge=0, le=MAX_EFFORT)
    evidence: bool = True


class OnePair(Texts, Choices):
    pass


class Pairs(Request):
    pairs: list[Texts] = Field(min_length=1, max_length=MAX_PAIRS)


class ManyPairs(Pairs, Choices):
    pass


class TableChoices(BaseModel):
    name: str = Field("The table", max_length=300, description="For messages and the report.")
    original_column: str | None = None
    rewritten_column: str | None = None
    id_column: str | None = None
    encoding: str | None = None
    groups: int | None = Field(None, description="The number of prompts, if it is known.")
    members: bool = Field(False, description="Whether to send each row back, with its texts.")


class Question(Request):
    question: str
    texts: dict[str, str] = Field(
        description="The texts to search, by name.", max_length=2 * MAX_PAIRS
    )
    top: int = Field(3, ge=1, le=20)


class Answer(BaseModel):
    prompt: str
    confidence: float
    confidence_in_words: str
    expected_score: float
    note: str
    candidates: list[Candidate]
    evidence: Evidence | None


class Answers(BaseModel):
    results: list[Answer]


class GroupAnswer(Answer):
    pairs: list[Evidence] = Field(description="Each pair's own evidence, if it was asked for.")
    left_out: dict[int, str] = Field(description="By position: why a pair shows nothing.")


class Passages(BaseModel):
    passages: list[Passage]


class AuditReport(BaseModel):
    answer: Answer
    audit: Audit
    spans: list[list[Span]] = Field(description="Each pair's changes.")
    report: str = Field(description="A web page.")


class Member(BaseModel):
    id: str
    group: int | None = Field(description="From 1; null if the row is unexplained.")
    original: str
    rewritten: str


class TableReport(BaseModel):
    rows: int
    groups: list[PromptGroup]
    unexplained: int
    columns: list[str]
    used: dict[str, str] = Field(description="The columns that were read, by the field for each.")
    members: list[Member]
    csv: str = Field(description="Each row's own answer, and its group's number.")
    groups_csv: str = Field(description="Each row's group and that group's prompt.")
    report: str = Field(description="A web page.")
