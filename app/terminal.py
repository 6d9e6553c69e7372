"""Results go to standard output; notices and progress to standard error."""

import json
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import typer

from ..index import progress
from ..index.text.controls import escaped

if TYPE_CHECKING:
    from ..retriever import Recovery


def say(text: object = "") -> None:
    """Print with control characters escaped, so that a user's text cannot drive the terminal."""
    print(escaped(str(text)))


def notify(text: object) -> None:
    print(escaped(str(text)), file=sys.stderr)


def print_json(result: object) -> None:
    print(json.dumps(result, default=asdict, indent=2))


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notify(record.getMessage())


class _Bars:
    """Progress bars, one under another while their work is nested."""

    def __init__(self) -> None:
        self._bars: Any = None

    @contextmanager
    def task(self, label: str, total: float | None) -> Iterator[progress.Advance]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        outermost = self._bars is None
        if outermost:
            self._bars = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bars.start()
        bar = self._bars.add_task(escape(escaped(label)), total=total)
        try:
            yield lambda amount: self._bars.advance(bar, amount)
        finally:
            self._bars.remove_task(bar)
            if outermost:
                self._bars.stop()
                self._bars = None


def listen() -> None:
    progress.log.setLevel(logging.INFO)
    progress.log.handlers = [_Notices()]
    if sys.stderr.isatty():
        progress.display.set(_Bars().task)


def show_recovery(result: "Recovery") -> None:
    say(result.prompt)
    say(f"  confidence  {result.confidence:.2f}, {result.confidence_in_words}")
    if result.note and result.note != result.confidence_in_words:
        say(f"  note        {result.note}")
    evidence = result.evidence
    if evidence.changes:
        say(f"  changes     {'; '.join(evidence.changes)}")
    added = [short(s.text, 40) for s in evidence.spans if s.side == "rewritten" and len(s.text) > 2]
    if added:
        say(f"  new text    {' | '.join(added[:4])}")
    for known in evidence.neighbours[:1]:
        say(f"  like        {short(known.rewritten, 60)} ({short(known.prompt, 80)})")
    for candidate in result.candidates[1:]:
        say(f"  or          {candidate.prompt} ({candidate.confidence:.2f})")


def change(example: tuple[str, str, str], part: str = "", width: int = 44) -> str:
    """One line that shows a change in an (id, original, rewrite) example.

    If `part`, a part of an instruction, quotes words, the change with those words is preferred.
    """
    from ..index.text.words import words
    from ..rerank.evidence.report import excerpt

    quoted = set(words(" ".join(part.split('"')[1::2])))
    old, new = (short(text[: 4 * width], width) for text in excerpt(example[1], example[2], quoted))
    return f"{short(example[0], 20)}: {old} → {new}"


def some(items: Sequence[str], most: int = 10) -> str:
    more = f", and {len(items) - most:,} more" * (len(items) > most)
    return ", ".join(short(item, 40) for item in items[:most]) + more


def short(text: str, width: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"


def consent(yes: bool) -> Callable[[str], bool]:
    """A function that allows a large download if `yes`, or if the user at a terminal agrees."""
    return lambda question: yes or (sys.stdin.isatty() and typer.confirm(question, err=True))
