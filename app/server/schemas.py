"""The HTTP API's requests and replies."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ...rerank.answer import Candidate
from ...rerank.evidence import Evidence
from ...retriever.ask import Passage
from ...retriever.findings import PromptGroup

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


class ManyPairs(Choices):
    pairs: list[Texts] = Field(min_length=1, max_length=MAX_PAIRS)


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


class TableReport(BaseModel):
    rows: int
    groups: list[PromptGroup]
    unexplained: int
    csv: str = Field(description="Each row's answer and group.")
