"""`ask`: answer a question from long texts and tables. Retrieve windows, then read the best."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from typing import Unpack

import numpy as np
import polars as pl

from ...index.columns import ID, ORIGINAL, REWRITTEN
from ...index.devices import Device
from ...index.errors import InputError, require_range
from ...index.models.published import READER
from ...index.models.reader import QUESTION_TOKENS, Reader
from ...index.progress import check_stop, task
from ...index.text.language import language
from ...index.text.windows import windows, word_end, word_start
from ...index.text.words import FUNCTION_WORDS, bigrams, encodable, stem, words
from ..tables import Reading, Source, extension, identified, label, named, read_table, source_list
from ..tables.documents import read_text
from ..tables.frames import is_frame
from ..tables.sources import TABLES, Part, as_folder, files_in
from .answer_kinds import can_answer

MULTILINGUAL_READER = "timpal0l/mdeberta-v3-base-squad2"
MAX_FILE_CHARACTERS = 50_000_000
# A stretch's length and its overlap with the next, in characters. A stretch of English fits in one
# of the reader's windows.
_STRETCH, _SHARED = 1_500, 300
_READ = 8  # the number of stretches that are read, or more if `top` is large
_FLOOR = 0.5  # the probability below which the reader has no answer
_AROUND = 120  # characters that are shown on each side of an answer
_ABOUT_PAIRS = frozenset(map(stem, "rewrite rewritten original text".split()))


@dataclass(frozen=True)
class Passage:
    answer: str
    score: float  # ranks the passages, but is not a calibrated probability of being right
    file: str  # for a table: "FILE, id ID, COLUMN"
    start: int  # the answer's offsets in that text, in code points
    end: int
    passage: str  # the answer with some text on each side
    model: str
    passage_start: int


@dataclass(frozen=True)
class _Stretch:
    file: str
    text: str  # the whole text, which `start` and `end` index, so that nothing is copied
    start: int
    end: int


def ask(
    question: str,
    files: Source | Mapping[str, str],
    *,
    model: str | Sequence[str] | None = None,
    top: int = 3,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> list[Passage]:
    """Find the passages that answer a question: each model's best, or none if there is no answer.

    Args:
        question: A question that a passage of the files answers.
        files: Text or Word files, tables, or folders of them. It may also map names to texts.
        model: The reader, an extractive question-answering model, or several to compare. None picks
            an English or a multilingual one, by the question's language.
        top: The most passages to return for each model.
        device: "cpu", "cuda" or "auto".
        reading: The columns to read, and a file's encoding.
    """
    require_range("--top", top, 1, 100)
    question = encodable(question).strip()
    if not words(question) or len(question) > 1000:
        raise InputError("Ask a question of a few words.")
    wanted = set(_terms(question)) - _ABOUT_PAIRS
    if isinstance(files, Mapping) and not is_frame(files):
        texts = [(encodable(name), encodable(text)) for name, text in files.items()]
    else:
        texts = _texts(files, reading)
    said = f" {' '.join(words(question))} ".replace("'s ", " ")
    sides = [side for side in ("rewrite", "rewritten text", "original") if f" the {side} " in said]
    side = sides[0] if len(sides) == 1 else ""
    other = {"": "", "original": REWRITTEN}.get(side, ORIGINAL)
    texts = ((name, text) for name, text in texts if not (other and name.endswith(other)))
    stretches = _retrieve(wanted, texts, max(_READ, 2 * top))
    # The reader cannot know that a text is "the rewrite", unless the text says so.
    lead = side and f"The {side} says: "
    default = READER if language(question) in ("English", None) else MULTILINGUAL_READER
    names = [model] if isinstance(model, str) else list(model or [default])
    return [
        passage
        for name in names
        for passage in _read(question, lead, stretches, name, device)[:top]
    ]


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


def _retrieve(wanted: set[str], texts: Iterable[tuple[str, str]], count: int) -> list[_Stretch]:
    """Cut the texts into stretches, and return at most `count` of them to read.

    If there are more, BM25 picks those that best match the question's terms, `wanted`.
    """
    stretches, terms = [], []
    for file, text in texts:
        for start, _ in windows(len(text), _STRETCH, _SHARED):
            start = word_start(text, start)
            end = word_end(text, start + _STRETCH)
            if text[start:end].strip():
                check_stop()
                stretches.append(_Stretch(file, text, start, end))
                terms.append(list(filter(wanted.__contains__, _terms(text[start:end]))))
    if len(stretches) <= count:
        return stretches
    if not any(terms):
        return []
    from bm25s import BM25

    index = BM25(b=0)  # only the question's words are kept, so lengths would mislead
    index.index(terms, show_progress=False)
    scores = index.get_scores(sorted(wanted))
    return [stretches[at] for at in np.argsort(-scores, kind="stable")[:count] if scores[at] > 0]


def _read(
    question: str, lead: str, stretches: list[_Stretch], name: str, device: Device
) -> list[Passage]:
    if not stretches:
        return []
    reader = _reader(name, device)
    if reader.count(question) > QUESTION_TOKENS:
        raise InputError(f"The question is over {QUESTION_TOKENS} tokens. Shorten it.")
    found = []
    for stretch in stretches:
        text = stretch.text
        for first, last in reader.windows(text[stretch.start : stretch.end], lead + question):
            offset = stretch.start + first
            extract = reader.read(question, text[offset : stretch.start + last], lead)
            start, end = offset + extract.start, offset + extract.end
            if extract.probability >= _FLOOR and can_answer(question, text[start:end]):
                before = word_start(text, max(start - _AROUND, 0))
                around = text[before : word_end(text, end + _AROUND)]
                score = round(extract.probability, 3)
                found.append(
                    Passage(text[start:end], score, stretch.file, start, end, around, name, before)
                )
    best: dict[tuple[str, int], Passage] = {}
    for passage in sorted(found, key=lambda passage: -passage.score):
        # Windows overlap, so the same answer can be found twice.
        best.setdefault((passage.file, passage.start), passage)
    return list(best.values())


@lru_cache(maxsize=2)
def _reader(name: str, device: Device) -> Reader:
    return Reader(name, device)
