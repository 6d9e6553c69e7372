"""The rules that remove bad rows, for `data clean` and for a bank's training set."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import polars as pl

from ...index.batches import batches
from ...index.columns import ORIGINAL, PROMPT, REWRITTEN
from ...index.counting import counted
from ...index.errors import require_choice, require_range
from ...index.pair import CUT_OFF, EMPTY, Pair, is_null, normalize
from ...index.progress import task
from ...index.replies.unwrapping import unframed, unwrap
from ...index.text.words import bigrams

Openings = Literal["strip", "drop", "keep"]
Screen = Callable[[Sequence[Pair]], list[str]]  # gives each reply's status; "" for a rewrite

REASON = "reason"
MAX_PROMPT_CHARACTERS = 2_000
NULL, DUPLICATE, OPENING = "null", "duplicate", "opening line"
UNWRAPPED = "kept, with the reply's wrapping cut off"
UNFINISHED = "kept, though the reply seems to stop early"
JUNK, SHORT, LONG_PROMPT = "junk in prompt", "short prompt", "prompt over 2,000 characters"

_BATCH = 1_024  # rows
_LEAST_KEPT = 0.6  # the least share of a reply, after its opening, that unwrapping must keep
_JUNK = re.compile(
    r"[\ufffd\x00-\x08\x0e-\x1f]|â€|</?s>|<(?:pad|unk|eos|bos)>|<\||([^\w\s.\"'*#])\1{4}"
)
_QUOTES = " \t\n:\"'`“”«»"


@dataclass(frozen=True)
class Cleaned:
    kept: pl.DataFrame
    removed: pl.DataFrame  # the removed rows, unchanged, with a `reason` column
    counts: dict[str, int]  # the number of rows that each rule removed
    cut: pl.DataFrame  # the kept rows whose reply lost its wrapping, in the form of `removed`
    unfinished: pl.DataFrame  # the kept rows whose reply stops early, in the form of `removed`

    @property
    def stripped(self) -> int:
        return len(self.cut)

    def __str__(self) -> str:
        lines = [f"{counted(len(self.kept) + len(self.removed), 'row')} in"]
        lines += [f"{count:,} {rule}" for rule, count in self.counts.items()]
        stripped = f" ({self.stripped:,} with a reply's wrapping cut off)" if self.stripped else ""
        lines.append(f"{len(self.kept):,} kept{stripped}")
        if len(self.unfinished):
            lines.append(f"{len(self.unfinished):,} {UNFINISHED}")
        return "\n".join(lines)


def clean(
    frame: pl.DataFrame,
    screen: Screen,
    openings: Openings = "strip",
    min_words: int = 0,
    junk: bool = True,
    is_log: bool = False,
) -> Cleaned:
    """Split a table into kept and removed rows, each removed row with the first rule it broke.

    A row that has only a prompt is judged by its prompt. With `is_log`, the table is a chat log,
    whose rows need not have a prompt.
    """
    require_choice("--openings", openings, get_args(Openings))
    require_range("--min-words", min_words, 0, 1000)
    roles = [role for role in (ORIGINAL, REWRITTEN, PROMPT) if role in frame.columns]
    reasons: list[str | None] = []
    rewrites: list[str | None] = []  # each row's unwrapped reply, or None to keep the reply
    seen: set[int] = set()
    is_unfinished: list[bool] = []
    with task("Checking rows", len(frame)) as advance:
        for rows in batches(frame.select(roles).iter_rows(named=True), _BATCH):
            for row, texts, reason, status in _judged(rows, screen, min_words, junk, is_log):
                rewrite = None
                if not reason and texts.get(REWRITTEN):
                    bare = _rewrite_in(row[REWRITTEN], texts[ORIGINAL], texts.get(PROMPT, ""))
                    # A reply that is only in quotation marks or a code fence is left unchanged.
                    if normalize(bare) != unframed(texts[REWRITTEN]):
                        rewrite, texts[REWRITTEN] = bare, normalize(bare)
                        reason = OPENING if openings == "drop" else None
                if not reason:
                    key = hash(tuple(texts.values()))
                    reason = DUPLICATE if key in seen else None
                    seen.add(key)
                reasons.append(reason)
                is_unfinished.append(status == CUT_OFF and not reason)
                rewrites.append(rewrite if openings == "strip" and not reason else None)
            advance(len(rows))

    name = REASON if REASON not in frame.columns else f"clean_{REASON}"
    why, bare = pl.Series(name, reasons, pl.String), pl.Series(rewrites, dtype=pl.String)
    removed = frame.with_columns(why).filter(why.is_not_null())
    cut = frame.filter(bare.is_not_null()).with_columns(pl.lit(UNWRAPPED).alias(name))
    unfinished = frame.filter(pl.Series(is_unfinished, dtype=pl.Boolean))
    unfinished = unfinished.with_columns(pl.lit(UNFINISHED).alias(name))
    if len(cut):
        frame = frame.with_columns(pl.coalesce(bare, REWRITTEN).alias(REWRITTEN))
    counts = dict(sorted(why.drop_nulls().value_counts().rows()))
    return Cleaned(frame.filter(why.is_null()), removed, counts, cut, unfinished)


def _judged(
    rows: list[dict[str, Any]], screen: Screen, min_words: int, junk: bool, is_log: bool
) -> Iterator[tuple[dict[str, Any], dict[str, str], str | None, str]]:
    """Yield each row, its normalized texts, any reason to remove it, and its reply's status."""
    read = []
    for row in rows:
        texts = {role: normalize(text) for role, text in row.items()}
        if is_log and not texts.get(PROMPT):
            texts.pop(PROMPT, None)
        sides = texts.get(ORIGINAL), texts.get(REWRITTEN)
        has_pair = any(sides) or PROMPT not in texts
        read.append((texts, Pair.read(*sides, texts.get(PROMPT, "")) if has_pair else None))
    found = iter(screen([pair for _, pair in read if pair and not pair.problem]))
    for row, (texts, pair) in zip(rows, read, strict=True):
        status = (pair.problem or next(found)) if pair else ""
        problem = "" if status == CUT_OFF else status  # such a reply is still most of a rewrite
        if problem == EMPTY or (PROMPT in texts and is_null(texts[PROMPT])):
            yield row, texts, NULL, status
        else:
            yield row, texts, problem or _fault_of_prompt(texts, min_words, junk), status


def _rewrite_in(reply: str, original: str, prompt: str) -> str:
    """The rewrite inside a reply, without its wrapping.

    The cut is permanent, so where it would take most of the text, only the opening is removed.
    """
    original = unframed(original)
    inmost = unwrap(original, reply, prompt).text
    if len(inmost) >= _LEAST_KEPT * len(reply):
        return inmost
    opened = unwrap(original, reply, prompt, only_openings=True).text
    return inmost if len(inmost) >= _LEAST_KEPT * len(opened) else opened


def _fault_of_prompt(texts: dict[str, str], min_words: int, junk: bool) -> str | None:
    if PROMPT not in texts:
        return None
    original, rewritten = texts.get(ORIGINAL, ""), texts.get(REWRITTEN, "")
    prompt = bare_prompt(texts[PROMPT], original)
    if len(prompt) > MAX_PROMPT_CHARACTERS:
        return LONG_PROMPT
    # Odd characters are not junk if the texts have them too: the prompt asks for or about them.
    odd = (match[0] not in original + rewritten for match in _JUNK.finditer(prompt))
    if junk and (any(odd) or not any(map(str.isalpha, prompt))):
        return JUNK
    # In a script with no spaces, a word has about two characters.
    count = len(prompt.split()) + len(bigrams(prompt)) // 2
    return SHORT if count < min_words else None


def bare_prompt(prompt: str, original: str) -> str:
    """The prompt without the original, which some data sets quote in it whole."""
    if len(original) < 20 or original not in prompt:
        return prompt
    before, _, after = prompt.partition(original)
    return f"{before.rstrip(_QUOTES)} {after.lstrip(_QUOTES)}".strip() or prompt
