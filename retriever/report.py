"""`--report`: one HTML page with no script and no outside asset. Users' text in it stays text."""

import math
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from os import PathLike
from pathlib import Path

from ..index.counting import counted
from ..index.errors import InputError
from ..index.files import StrPath, replacing
from ..index.tables import Source, check_output, source_list
from ..rerank.evidence import Evidence, Span
from .findings import Audit, Discovery, Example, Part

MIXED = "These pairs look like more than one instruction."

_SHOWN = 700  # characters of a text, from just before its first change
_LISTED = 50
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem;
  color: #1c2330; background: #fff; overflow-wrap: anywhere }}
section {{ border-top: 1px solid #ccd; margin-top: 2rem }}
table {{ border-collapse: collapse; width: 100% }}
td, th {{ text-align: left; padding: .25rem .6rem .25rem 0; vertical-align: top }}
td.figure {{ white-space: nowrap }}
.pair {{ display: grid; grid-template-columns: repeat(auto-fit, minmax(16rem, 1fr)); gap: 1rem }}
.pair p {{ white-space: pre-wrap; margin: 0 0 1rem; padding: .6rem; background: #f5f6f8 }}
del {{ background: #ffdcd8 }} ins {{ background: #d3f2d9; text-decoration: none }}
.warning {{ background: #fff2cc; padding: .6rem }} small {{ color: #556 }}
svg {{ max-width: 100% }} svg text {{ font-size: 12px; fill: #556 }}
</style></head><body><h1>{title}</h1>
<p><small>Made by unprompt, which infers prompts from rewrites. A confidence is the probability
that something was asked for.</small></p>
{sections}
</body></html>
"""


def check_report(path: StrPath | None, source: Source) -> None:
    if path is not None and Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report writes a web page, and {path} is none. End it in .html.")
    check_output(path, source, is_table=False)


def table_name(source: Source) -> str:
    """Without its folders, since a report is passed on."""
    first = source_list(source)[0]
    return Path(first).name if isinstance(first, str | PathLike) and first != "-" else "a table"


def write_report(path: StrPath, title: str, sections: Iterable[str]) -> None:
    with replacing(Path(path)) as draft:
        draft.write_text(report_page(title, sections), "utf-8", "replace")


def report_page(title: str, sections: Iterable[str]) -> str:
    body = "\n".join(f"<section>{section}</section>" for section in sections)
    return _PAGE.format(title=escape(title), sections=body)


def audit_section(name: str, audit: Audit) -> str:
    left_out = [f"{row} ({why})" for row, why in audit.left_out.items()]
    about = (
        f"{name}: " * bool(name)
        + f"{counted(audit.pairs, 'pair')}, confidence {audit.confidence:.2f}"
    )
    blocks = [
        f"<h2>{escape(audit.instruction or 'No pair shows anything.')}</h2><p>{escape(about)}</p>",
        f'<p class="warning">{MIXED}</p>' * audit.mixed,
        _parts(audit.parts),
        _lengths(audit.length_ratios),
        _ids("Pairs that do not fit", audit.misfits),
        _ids("Left out", left_out),
        *(_example(part.text, part.example) for part in audit.parts if part.example),
    ]
    return "\n".join(filter(None, blocks))


def discovery_sections(found: Discovery) -> Iterator[str]:
    total = max(len(found.assignments), 1)
    shares = [(f"{n}. {group.prompt}", group.rows) for n, group in enumerate(found.groups, 1)]
    rows = "".join(
        f"<tr><td>{escape(name)}<td class=figure>{_bar(count / total)}<td class=figure>{count:,}"
        for name, count in [*shares, ("Unexplained", found.unexplained)]
    )
    yield f"<table><tr><th>Prompt<th>Share<th>Rows{rows}</table>"
    for (name, _), group in zip(shares, found.groups, strict=True):
        facts = [
            f"{counted(group.rows, 'row')} ({group.share:.0%}), confidence {group.confidence:.2f}.",
            f"A rewrite keeps about {group.words_kept:.0%} of the words.",
            f"What sets it apart: {group.apart}." * bool(group.apart),
            f"Other possible names: {' '.join(group.alternatives)}" * bool(group.alternatives),
        ]
        blocks = [
            f"<h2>{escape(name)}</h2><p>{escape(' '.join(filter(None, facts)))}</p>",
            f'<p class="warning">{MIXED}</p>' * group.mixed,
            _parts(group.parts),
            _lengths(group.length_ratios),
            *(_example("A typical row", example) for example in group.examples),
        ]
        yield "\n".join(filter(None, blocks))


def _parts(parts: Sequence[Part]) -> str:
    rows = "".join(
        f"<tr><td>{escape(part.text)}<td class=figure>{_bar(part.shown / max(part.of, 1))} "
        f"{part.shown:,} of {part.of:,}<td>{part.confidence:.2f}"
        for part in parts
    )
    return rows and f"<table><tr><th>Part<th>Pairs that show it<th>Confidence{rows}</table>"


def _bar(share: float) -> str:
    return (
        '<svg width="120" height="12" aria-hidden="true"><rect width="120" height="12" '
        f'fill="#e4e7ee"/><rect width="{120 * share:.0f}" height="12" fill="#3b6fd4"/></svg>'
    )


def _lengths(deciles: Sequence[float]) -> str:
    """A box plot on an axis from a quarter of the length to four times."""
    if not deciles:
        return ""

    def x(ratio: float) -> int:
        return round(200 + 90 * math.log2(min(max(ratio, 0.25), 4)))

    low, middle, high = deciles[1], deciles[5], deciles[9]
    ticks = "".join(
        f'<text x="{x(tick)}" y="40" text-anchor="middle">×{tick:g}</text>'
        for tick in (0.25, 0.5, 1, 2, 4)
    )
    return (
        f"<p>A rewrite is {middle:.2f} times as long as its original; four in five lie between "
        f'{low:.2f} and {high:.2f}.</p><svg width="400" height="44" aria-hidden="true">'
        '<path d="M20 14H380M200 0V28" stroke="#99a"/>'
        f'<rect x="{x(low)}" y="6" width="{max(x(high) - x(low), 2)}" height="16" fill="#a9c2f0"/>'
        f'<path d="M{x(middle)} 4V24" stroke="#1d469b" stroke-width="3"/>{ticks}</svg>'
    )


def _ids(title: str, ids: Sequence[str]) -> str:
    more = f", and {len(ids) - _LISTED:,} more" * (len(ids) > _LISTED)
    return f"<p><b>{title}:</b> {escape(', '.join(ids[:_LISTED]))}{more}</p>" if ids else ""


def _example(title: str, example: Example) -> str:
    row, original, rewritten = example
    spans = Evidence.of(original, rewritten).spans
    old = _marked(original, [span for span in spans if span.side == "original"], "del")
    new = _marked(rewritten, [span for span in spans if span.side == "rewritten"], "ins")
    heading = f"<h3>{escape(title)} <small>{escape(row)}</small></h3>"
    return f'{heading}<div class="pair"><p>{old}</p><p>{new}</p></div>'


def _marked(text: str, spans: list[Span], tag: str) -> str:
    at = max(spans[0].start - 80, 0) if spans and len(text) > _SHOWN else 0
    pieces, end = ["…" * bool(at)], at + _SHOWN
    for span in (span for span in spans if span.start < end):
        inside = escape(text[span.start : min(span.end, end)])
        pieces += [escape(text[at : span.start]), f"<{tag}>{inside}</{tag}>"]
        at = span.end
    return "".join([*pieces, escape(text[at:end]), "…" * (end < len(text))])
