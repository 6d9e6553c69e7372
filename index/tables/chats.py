"""The pair in a chat log: OpenAI's `messages`, or ShareGPT's `conversations`."""

import re
from typing import Any

import polars as pl

from .fields import Field, parsed
from .names import ORIGINAL, PROMPT, REWRITTEN, key
from .stacking import series_of

_COLUMNS = frozenset("messages conversations conversation chat turns".split())
_SPEAKERS = {
    **dict.fromkeys(("system", "developer"), PROMPT),
    **dict.fromkeys(("user", "human"), ORIGINAL),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "bot", "ai"), REWRITTEN),
}
_THE_TEXT = (
    r"(?:it|this|them|everything|whatever|(?:the|each|every|all|any|my|their|this) (?:[\w']+ ){0,2}"
    r"(?:text|message|input|sentence|paragraph|passage|e-?mail|draft|grammar|spelling|typo|word)s?)"
)
_ASKS_FOR_A_REWRITE = re.compile(
    r"\b(?:re-?writ|rephras|reword|paraphras|restat|translat|summari[sz]|simplif|shorten|condens"
    r"|proofread|copy-?edit|revis[ei]|(?:fix|correct)\w* (?:grammar|spelling|typos)"
    r"|(?:make|turn|put|convert|transform|change|edit|fix|correct|improve|polish|expand|repeat"
    rf"|retell|render|format|say)s? {_THE_TEXT}\b|umschreib|umformul|übersetz|réécri|reformul"
    r"|tradu[icz]|reescrib|перепиш|перевед)|改写|重写|翻译|润色",
    re.I,
)


def is_chat(value: Any) -> bool:
    turns = value if isinstance(value, list) else []
    return any(_speaker(turn) in (ORIGINAL, REWRITTEN) for turn in turns)


def find_chat(frame: pl.DataFrame) -> Field | None:
    for name in frame.columns:
        if key(name) in _COLUMNS and any(map(is_chat, map(parsed, frame[name].head(20).to_list()))):
            return Field(name)
    return None


def chat_pairs(chat: Field, frame: pl.DataFrame) -> pl.DataFrame:
    """A column for each role. Some logs keep the system turn in a column of its own."""
    cells = zip(chat.of(frame).to_list(), Field("system").of(frame).to_list(), strict=True)
    rows = [_pair(parsed(turns), system) for turns, system in cells]
    roles = (ORIGINAL, REWRITTEN, PROMPT)
    return pl.DataFrame([series_of(role, [row.get(role) for row in rows]) for role in roles])


def _pair(turns: Any, system: Any) -> dict[str, str | None]:
    """The last reply, and the last turns before it of the user and the system."""
    said: dict[str, str | None] = {PROMPT: _text(system)}
    answered = None
    for turn in turns if isinstance(turns, list) else []:
        speaker = _speaker(turn)
        if speaker and (text := _text(turn.get("content") or turn.get("value"))):
            said[speaker] = text
            answered = dict(said) if speaker == REWRITTEN else answered
    pair = answered or said
    return (
        pair if _ASKS_FOR_A_REWRITE.search((pair[PROMPT] or "")[:2000]) else pair | {PROMPT: None}
    )


def _speaker(turn: Any) -> str | None:
    name = isinstance(turn, dict) and (turn.get("role") or turn.get("from"))
    return _SPEAKERS.get(str(name).lower())


def _text(content: Any) -> str | None:
    """Content is a text, or a list of parts of which some are."""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else None
