"""The rules that set rows aside, for `data clean` and for what a bank learns from."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

import polars as pl

from ..errors import require_choice, require_range
from ..text.pair import MAX_CHARACTERS, REFUSAL, TOO_LONG, UNCHANGED, normalize
from ..text.wrapping import is_refusal, split_opening
from .columns import ORIGINAL, PROMPT, REWRITTEN

Openings = Literal["strip", "drop", "keep"]

REASON = "reason"
MAX_PROMPT_CHARACTERS = 2_000
NULL, DUPLICATE, OPENING = "null", "duplicate", "opening line"
JUNK, SHORT, LONG_PROMPT = "junk in prompt", "short prompt", "prompt over 2,000 characters"

_NULLS = frozenset({"", "null", "nan", "none", "n/a", "#n/a", "<na>"})
_JUNK = re.compile(
    r"[\ufffd\x00-\x08\x0e-\x1f]|â€|</?s>|<(?:pad|unk|eos|bos)>|<\||([^\w\s.\"'*#])\1{4}"
)
_NO_LETTERS = re.compile(r"[\W\d_]*")
_QUOTES = " \t\n:\"'`“”«»"
_UNSPACED = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{1,2}|[^\s\u3040-\u30ff\u4e00-\u9fff]+")


@dataclass(frozen=True)
class Cleaned:
    kept: pl.DataFrame
    removed: pl.DataFrame  # as they came, with a `reason`
    counts: dict[str, int]  # rows that each rule took
    stripped: int  # kept rows that lost an opening line

    def __str__(self) -> str:
        lines = [f"{len(self.kept) + len(self.removed):,} rows in"]
        lines += [f"{count:,} {rule}" for rule, count in self.counts.items()]
        stripped = f" ({self.stripped:,} with an opening line stripped)" if self.stripped else ""
        return "\n".join([*lines, f"{len(self.kept):,} kept{stripped}"])


def clean(
    frame: pl.DataFrame, openings: Openings = "strip", min_words: int = 0, junk: bool = True
) -> Cleaned:
    """A row goes to the first rule that takes it. One with only a prompt is judged by that."""
    require_choice("--openings", openings, get_args(Openings))
    require_range("--min-words", min_words, 0, 1000)
    roles = [role for role in (ORIGINAL, REWRITTEN, PROMPT) if role in frame.columns]
    reasons: list[str | None] = []
    starts: list[int] = []
    seen: set[int] = set()
    for row in frame.select(roles).iter_rows(named=True):
        texts = {role: normalize(text) for role, text in row.items()}
        start = 0
        if ORIGINAL in row and row.get(REWRITTEN):
            _, start = split_opening(texts[ORIGINAL], row[REWRITTEN])
            if start:
                texts[REWRITTEN] = normalize(row[REWRITTEN][start:])
        reason = _reason(texts, min_words, junk)
        if not reason and start and openings == "drop":
            reason = OPENING
        if not reason:
            key = hash(tuple(texts.values()))
            reason = DUPLICATE if key in seen else None
            seen.add(key)
        reasons.append(reason)
        starts.append(start if openings == "strip" and not reason else 0)

    why = pl.Series(
        REASON if REASON not in frame.columns else f"clean_{REASON}", reasons, pl.String
    )
    removed = frame.with_columns(why).filter(why.is_not_null())
    if any(starts):
        frame = frame.with_columns(pl.col(REWRITTEN).str.slice(pl.Series(starts)))
    counts = dict(sorted(why.drop_nulls().value_counts().rows()))
    return Cleaned(frame.filter(why.is_null()), removed, counts, sum(map(bool, starts)))


def _reason(texts: dict[str, str], min_words: int, junk: bool) -> str | None:
    original, rewritten = texts.get(ORIGINAL, ""), texts.get(REWRITTEN, "")
    prompt_only = PROMPT in texts and not original and not rewritten
    if any(map(_is_null, [texts[PROMPT]] if prompt_only else texts.values())):
        return NULL
    if max(len(original), len(rewritten)) > MAX_CHARACTERS:
        return TOO_LONG
    if original and original == rewritten:
        return UNCHANGED
    if is_refusal(original, rewritten):
        return REFUSAL
    if PROMPT not in texts:
        return None
    prompt = bare_prompt(texts[PROMPT], original)
    if len(prompt) > MAX_PROMPT_CHARACTERS:
        return LONG_PROMPT
    if junk and (_JUNK.search(prompt) or _NO_LETTERS.fullmatch(prompt)):
        return JUNK
    return SHORT if min_words and len(_UNSPACED.findall(prompt)) < min_words else None


def _is_null(text: str) -> bool:
    return len(text) < 5 and text.lower() in _NULLS


def bare_prompt(prompt: str, original: str) -> str:
    """The prompt without the original, which some data sets quote in it whole."""
    if len(original) < 20 or original not in prompt:
        return prompt
    before, _, after = prompt.partition(original)
    return f"{before.rstrip(_QUOTES)} {after.lstrip(_QUOTES)}".strip() or prompt
