"""The HTTP API's requests and replies."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr, field_validator

from ...index.text.words import encodable
from ...rerank.answer import Candidate
from ...rerank.evidence.report import Evidence, Span
from ...retriever.audits.ask import Passage
from ...retriever.audits.findings import Audit, Difference, PromptGroup

MAX_PAIRS, MAX_TABLE_ROWS, MAX_EFFORT = 1_000, 20_000, 64


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Texts(Request):
    original: str | None
    rewritten: str | None
    id: StrictInt | StrictStr | None = Field(None, description="It comes back with the answer.")

    @field_validator("original", "rewritten", "id")
    @classmethod
    def _encodable(cls, value: object) -> object:
        return encodable(value) if isinstance(value, str) else value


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


class TwoSets(Request):
    first: list[Texts] = Field(min_length=1, max_length=MAX_PAIRS)
    second: list[Texts] = Field(min_length=1, max_length=MAX_PAIRS)


class TableReading(BaseModel):
    name: str = Field("The table", max_length=300, description="For messages and the report.")
    original_column: str | None = None
    rewritten_column: str | None = None
    id_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = Field(None, description="Whether the first row names the columns.")


class TableSets(TableReading):
    by: str = Field(description="The column that tells the two sets apart.")
    first: str | None = Field(None, description="One of its values, or else the commonest.")
    second: str | None = Field(None, description="Another, or else the next commonest.")


class TableChoices(TableReading):
    groups: int | None = Field(None, description="The number of prompts, if it is known.")
    members: bool = Field(False, description="Whether to send each row back, with its texts.")


class Question(Request):
    question: str
    texts: dict[str, str] = Field(
        description="The texts to search, by name.", max_length=2 * MAX_PAIRS
    )
    top: int = Field(3, ge=1, le=20)


class Answer(BaseModel):
    id: int | str | None = Field(None, exclude_if=lambda id: id is None)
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
    ids: list[int | str | None]
    pairs: list[Evidence] = Field(description="Each pair's own evidence, if it was asked for.")
    left_out: dict[int, str] = Field(description="By position: why a pair shows nothing.")


class Passages(BaseModel):
    passages: list[Passage]


class AuditReport(BaseModel):
    answer: Answer
    audit: Audit
    spans: list[list[Span]] = Field(description="Each pair's changes.")
    report: str = Field(description="A web page.")


class ComparisonReport(BaseModel):
    differ: bool
    p_value: float
    verdict: str
    names: list[str]
    instructions: list[str]
    differences: list[Difference]
    audits: list[Audit]
    values: list[str] = Field(description="Of a table: the column's commonest values.")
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
    note: str
    columns: list[str]
    sheets: list[str]
    header: bool = Field(description="Whether the first row was read as the columns' names.")
    used: dict[str, str] = Field(description="The columns that were read, by the field for each.")
    members: list[Member]
    csv: str = Field(description="Each row's own answer, and its group's number.")
    groups_csv: str = Field(description="Each row's group and that group's prompt.")
    report: str = Field(description="A web page.")
