"""`--report`: an audit, a comparison or a discovery as a web page."""

import math
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from os import PathLike
from pathlib import Path

from ...index.counting import counted
from ...index.errors import InputError
from ...index.files import StrPath, replacing
from ..markup import marked_pair, report_page, table
from ..tables import Source, check_output, source_list
from .findings import Audit, Comparison, Difference, Discovery, Example, Part, Timeline

MIXED = "These pairs look like more than one instruction."

_LISTED = 50


def check_report(path: StrPath | None, source: Source) -> None:
    if path is not None and Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report writes a web page, and {path} is none. End it in .html.")
    check_output(path, source, is_table=False)


def table_name(source: Source) -> str:
    """The source's file name, or "a table". Folders are left out, since reports get shared."""
    first = source_list(source)[0]
    return Path(first).name if isinstance(first, str | PathLike) and first != "-" else "a table"


def write_report(path: StrPath, title: str, found: object) -> None:
    with replacing(Path(path)) as draft:
        draft.write_text(report_page(title, sections(found)), "utf-8", "replace")


def sections(found: object) -> Iterable[str]:
    match found:
        case Audit():
            return [_audit("", found)]
        case dict():
            return map(_audit, found, found.values())
        case Comparison():
            verdict = f"<h2>{escape(found.verdict)}</h2>{_differences(found.differences)}"
            return [verdict, *map(_audit, found.names, found.audits)]
        case Timeline():
            return _timeline(found)
        case Discovery():
            return _discovery(found)
    raise TypeError(f"a {type(found).__name__} has no report")


def _audit(name: str, audit: Audit, lead: str = "") -> str:
    """An audit as HTML. `lead` is HTML that goes after the heading."""
    left_out = [f"{row} ({why})" for row, why in audit.left_out.items()]
    about = (
        f"{name}: " * bool(name)
        + f"{counted(audit.pairs, 'pair')}, confidence {audit.confidence:.2f}"
    )
    blocks = [
        f"<h2>{escape(audit.instruction or 'No pair shows anything.')}</h2><p>{escape(about)}</p>",
        lead,
        f'<p class="warning">{MIXED}</p>' * audit.mixed,
        f"<p>{escape(audit.degree.text)}</p>" if audit.degree else "",
        _parts(audit.parts),
        _parts(audit.also_observed, "Also observed, but probably not asked for"),
        _lengths(audit.length_ratios),
        _ids("Pairs that do not fit", audit.misfits),
        _ids("Left out", left_out),
        *(_example(part.text, part.example) for part in audit.parts if part.example),
    ]
    return "\n".join(filter(None, blocks))


def _discovery(found: Discovery) -> Iterator[str]:
    total = max(len(found.assignments), 1)
    shares = [(f"{n}. {group.prompt}", group.rows) for n, group in enumerate(found.groups, 1)]
    counts = [*shares, ("Unexplained", found.unexplained)]
    rows = ((name, f"{_bar(n / total)} {n / total:.0%}", f"{n:,}") for name, n in counts)
    note = f'<p class="warning">{found.note}</p>' * bool(found.note)
    yield table(["Prompt", "Share", "Rows"], rows) + note
    for (name, _), group in zip(shares, found.groups, strict=True):
        facts = [
            f"{counted(group.rows, 'row')} ({group.share:.0%}), confidence {group.confidence:.2f}.",
            f"A rewrite keeps about {group.words_kept:.0%} of the words.",
            f"What sets it apart: {group.apart}." * bool(group.apart),
            f"It may hold two prompts: {' '.join(group.halves)}" * bool(group.halves),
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


def _timeline(found: Timeline) -> Iterator[str]:
    changes = len(found.periods) - 1
    summary = (
        f"The instruction changed {counted(changes, 'time')}."
        if changes
        else "No change was found."
    )
    yield f"<h2>{summary}</h2>{_plot(found)}"
    for number, period in enumerate(found.periods, 1):
        name = f"Period {number}, from {period.start} (row {period.first_id}) to {period.end}"
        yield _audit(name, period, _differences(period.differences))


def _differences(differences: Sequence[Difference]) -> str:
    rows = ((d.text, f"{d.size:.1f}", f"{d.p_value:.3f}") for d in differences)
    return table(["Difference", "Standard deviations", "p"], rows)


def _plot(found: Timeline) -> str:
    """Plot the wording changed and the length along the log, with numbered, shaded periods."""
    total, start, marks = sum(period.rows for period in found.periods), 0, []
    for number, period in enumerate(found.periods, 1):
        x, width = 50 + 540 * start / total, 540 * period.rows / total
        shade = "#3b6fd4" if number % 2 else "#d4883b"
        marks.append(
            f'<rect x="{x:.1f}" y="18" width="{width:.1f}" height="242" fill="{shade}22"/>'
        )
        marks.append(f'<text x="{x + 3:.1f}" y="13">{number}</text>')
        start += period.rows
    # Each panel has a name, the y of its top, two axis labels, and its points' heights from 0 to 1.
    panels = (
        ("wording changed", 36, "100%", "0%", [wording for wording, _ in found.curve]),
        ("length", 160, "×4", "×¼", [0.5 + math.log2(ratio) / 4 for _, ratio in found.curve]),
    )
    for name, top, high, low, heights in panels:
        marks += [
            f'<path d="M50 {top}V{top + 96}H590" fill="none" stroke="#99a"/>',
            f'<text x="56" y="{top - 3}">{name}</text>',
            f'<text x="45" y="{top + 8}" text-anchor="end">{high}</text>',
            f'<text x="45" y="{top + 96}" text-anchor="end">{low}</text>',
        ]
        for at, height in enumerate(heights):
            x, y = 50 + 540 * (at + 0.5) / len(heights), top + 96 * (1 - min(max(height, 0), 1))
            marks.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.2" fill="#3b6fd4"/>')
    first, last = escape(found.periods[0].start[:30]), escape(found.periods[-1].end[:30])
    marks.append(
        f'<text x="50" y="276">{first}</text><text x="590" y="276" text-anchor="end">{last}</text>'
    )
    label = "The wording changed and the length, row by row"
    return f'<svg viewBox="0 0 600 282" role="img" aria-label="{label}">{"".join(marks)}</svg>'


def _parts(parts: Sequence[Part], title: str = "Part") -> str:
    def row(part: Part) -> tuple[str, str, str]:
        count = f"{_bar(part.shown / max(part.of, 1))} {part.shown:,} of {part.of:,}"
        return part.text, count, f"{part.confidence:.2f}"

    return table([title, "Pairs that show it", "Confidence"], map(row, parts))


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
        f'{low:.2f} and {high:.2f}.</p><svg viewBox="0 0 400 44" width="400" aria-hidden="true">'
        '<path d="M20 14H380M200 0V28" stroke="#99a"/>'
        f'<rect x="{x(low)}" y="6" width="{max(x(high) - x(low), 2)}" height="16" fill="#a9c2f0"/>'
        f'<path d="M{x(middle)} 4V24" stroke="#1d469b" stroke-width="3"/>{ticks}</svg>'
    )


def _ids(title: str, ids: Sequence[str]) -> str:
    more = f", and {len(ids) - _LISTED:,} more" * (len(ids) > _LISTED)
    return f"<p><b>{title}:</b> {escape(', '.join(ids[:_LISTED]))}{more}</p>" if ids else ""


def _example(title: str, example: Example) -> str:
    row, original, rewritten = example
    heading = f"<h3>{escape(title)} <small>(row {escape(row)})</small></h3>"
    return heading + marked_pair(original, rewritten, title)
