"""`ask`: answer a question from long texts and tables. Retrieve windows, then read the best."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest
from os import PathLike
from typing import Unpack

import polars as pl

from ..index.errors import InputError, require_range
from ..index.models.devices import Device
from ..index.models.reader import QUESTION_TOKENS, Reader
from ..index.progress import task
from ..index.tables import (
    ID,
    ORIGINAL,
    REWRITTEN,
    Reading,
    Source,
    extension,
    identified,
    label,
    named,
    read_table,
    source_list,
)
from ..index.tables.documents import read_text
from ..index.tables.sources import TABLES, Part, as_folder, files_in
from ..index.text.language import language
from ..index.text.windows import windows, word_end, word_start
from ..index.text.words import FUNCTION_WORDS, bigrams, encodable, stem, words

ENGLISH_READER = "deepset/roberta-base-squad2"
MULTILINGUAL_READER = "timpal0l/mdeberta-v3-base-squad2"
MAX_FILE_CHARACTERS = 50_000_000
_STRETCH, _SHARED = 1_500, 300  # characters; a stretch of English fits in one window
_READ = 8  # stretches, or more if more answers are wanted
_FLOOR = 0.1
_ABOUT_PAIRS = frozenset(map(stem, "rewrite rewritten original text".split()))


@dataclass(frozen=True)
class Passage:
    answer: str
    score: float
    file: str  # for a table: "FILE, id ID, COLUMN"
    start: int  # the answer's offsets in that text, in code points
    end: int
    passage: str  # the answer with some text on each side
    model: str


@dataclass(frozen=True)
class _Stretch:
    file: str
    text: str  # the whole text, not a copy
    start: int
    end: int
    terms: Counter[str]  # of the question's


def ask(
    question: str,
    files: Source | Mapping[str, str],
    *,
    model: str | Sequence[str] | None = None,
    top: int = 3,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> list[Passage]:
    """The best passages of each model, or none. `files` may also map names to texts."""
    require_range("--top", top, 1, 100)
    question = encodable(question).strip()
    if not words(question) or len(question) > 1000:
        raise InputError("Ask a question of a few words.")
    wanted = set(_terms(question)) - _ABOUT_PAIRS
    if isinstance(files, Mapping):
        texts = [(encodable(name), encodable(text)) for name, text in files.items()]
    else:
        texts = _texts(files, reading)
    side = re.search(r"\b(rewrit|original)", question, re.I)
    stretches = _retrieve(wanted, texts, side[1].lower() if side else "", max(_READ, 2 * top))
    default = ENGLISH_READER if language(question) in ("English", None) else MULTILINGUAL_READER
    names = [model] if isinstance(model, str) else list(model or [default])
    return [passage for name in names for passage in _read(question, stretches, name, device)[:top]]


def _terms(text: str) -> Iterator[str]:
    return (stem(word) for word in words(text) + bigrams(text) if word not in FUNCTION_WORDS)


def _texts(files: Source, reading: Reading) -> Iterator[tuple[str, str]]:
    sources: list[Part] = []
    for part in source_list(files):
        sources += files_in(folder) if (folder := as_folder(part)) else [part]
    with task("Searching", len(sources)) as advance:
        for source in sources:
            name = label(source)
            if not isinstance(source, str | PathLike) or source == "-" or extension(name) in TABLES:
                frame, roles = read_table(source, reading), [ORIGINAL, REWRITTEN]
                pairs = named(frame, reading, name, [], [*roles, ID])
                if set(roles) <= set(pairs.columns):
                    frame, columns = pairs, roles
                else:
                    frame = named(frame, reading, name, [], [ID])
                    columns = frame.select(pl.col(pl.String).exclude(ID)).columns
                for row, *cells in identified(frame)[[ID, *columns]].iter_rows():
                    for column, text in zip(columns, cells, strict=True):
                        yield f"{name}, id {row}, {column}", text or ""
            else:
                text = read_text(source, reading.get("encoding"), MAX_FILE_CHARACTERS)
                if len(text) > MAX_FILE_CHARACTERS:
                    raise InputError(
                        f"{name} is over {MAX_FILE_CHARACTERS:,} characters. Split it."
                    )
                yield name, text
            advance(1)


def _retrieve(
    wanted: set[str], texts: Iterable[tuple[str, str]], side: str, count: int
) -> list[tuple[float, _Stretch]]:
    """BM25 over stretches, each with its relevance: its score against the best one's."""
    stretches, holding, total = [], Counter[str](), 0
    for file, text in texts:
        for start, _ in windows(len(text), _STRETCH, _SHARED):
            start = word_start(text, start)
            end = word_end(text, start + _STRETCH)
            terms = Counter(filter(wanted.__contains__, _terms(text[start:end])))
            holding.update(terms.keys())
            total += 1
            if text[start:end].strip() and (terms or total <= count):
                stretches.append(_Stretch(file, text, start, end, terms))

    def weight(stretch: _Stretch) -> float:
        score = sum(
            math.log(1 + (total - holding[term] + 0.5) / (holding[term] + 0.5)) * n / (n + 0.6)
            for term, n in stretch.terms.items()
        )
        other_side = (
            side and stretch.file.endswith((ORIGINAL, REWRITTEN)) and side not in stretch.file[-15:]
        )
        return (score + 0.1) * (0.3 if other_side else 1)

    # A few short texts can be read whole. In more, only what shares a word with the question is.
    best = nlargest(count, (s for s in stretches if s.terms or total <= count), key=weight)
    return [(weight(stretch) / weight(best[0]), stretch) for stretch in best]


def _read(
    question: str, stretches: list[tuple[float, _Stretch]], name: str, device: Device
) -> list[Passage]:
    if not stretches:
        return []
    reader = _reader(name, device)
    if reader.count(question) > QUESTION_TOKENS:
        raise InputError(f"The question is over {QUESTION_TOKENS} tokens. Shorten it.")
    asked = set(_terms(question))
    found: dict[tuple[str, int], Passage] = {}
    for relevance, stretch in stretches:
        text = stretch.text
        for first, last in reader.windows(text[stretch.start : stretch.end], question):
            offset = stretch.start + first
            extract = reader.read(question, text[offset : stretch.start + last])
            start, end = offset + extract.start, offset + extract.end
            around = text[max(start - 150, 0) : end + 150]
            # A reader trained on answerable questions always points somewhere: ask for context too.
            topic = asked - _ABOUT_PAIRS
            backing = len(topic & set(_terms(around))) / len(topic) if topic else 1
            floor = 0.5 if asked & _ABOUT_PAIRS else 0.05
            score = round(extract.probability * relevance * max(backing, floor) ** 0.9, 3)
            known = found.get((stretch.file, start))
            if extract.margin > 0 and score >= _FLOOR and (not known or score > known.score):
                passage = Passage(text[start:end], score, stretch.file, start, end, around, name)
                found[stretch.file, start] = passage
    return sorted(found.values(), key=lambda passage: -passage.score)


@lru_cache(maxsize=2)
def _reader(name: str, device: Device) -> Reader:
    return Reader(name, device)
