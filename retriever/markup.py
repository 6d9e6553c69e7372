"""HTML for reports and notebooks. It has no script or outside asset, and escapes all texts."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from ..rerank.evidence.report import Evidence, Span

# In characters: the longest text that is shown whole, and the context around an excerpt.
_SHOWN, _AROUND = 700, 110
# All rules are scoped to the class, since a notebook applies them to its whole page.
_STYLE = """<style>.unprompt {
font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: auto; padding: .1rem 1rem;
color: #1c2330; background: #fff; overflow-wrap: anywhere;
& section + section { border-top: 1px solid #ccd; margin-top: 2rem }
& h2 { font-size: 1.25rem } & h3 { font-size: 1rem; margin-bottom: .3rem }
& table { border-collapse: collapse; width: 100%; margin: .75rem 0; table-layout: auto }
& tr, & td, & th { text-align: left; vertical-align: top; color: inherit; background: none }
& td, & th { padding: .25rem .6rem .25rem 0 }
& td + td, & th { overflow-wrap: normal } & td + td { white-space: nowrap }
& .pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(14rem, 1fr)); gap: 0 1rem }
& .pair p { white-space: pre-wrap; margin: 0 0 .6rem; padding: .6rem; background: #f5f6f8 }
& del { background: #ffdcd8 } & ins { background: #d3f2d9; text-decoration: none }
& .warning { background: #fff2cc; padding: .6rem } & small { color: #556 }
& svg { max-width: 100% } & svg text { font-size: 12px; fill: #556 }
@media (max-width: 40rem) { & td svg { display: none } & th { font-size: .8rem } }
}</style>"""
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title>
</head><body style="margin: 0">{body}</body></html>
"""


def fragment(sections: Iterable[str], heading: str = "") -> str:
    """The sections as one styled <div>.

    Its two `_ignore` classes keep a notebook from reading text between dollar signs as TeX.
    """
    body = "\n".join(f"<section>{section}</section>" for section in sections)
    return f'{_STYLE}<div class="unprompt tex2jax_ignore mathjax_ignore">{heading}{body}</div>'


def report_page(title: str, sections: Iterable[str]) -> str:
    heading = (
        f"<h1>{escape(title)}</h1><p><small>Made by unprompt, which infers prompts from rewrites. "
        "An instruction's confidence is the probability that the whole of it is usable, and a "
        "part's that it was asked for.</small></p>"
    )
    return _PAGE.format(title=escape(title), body=fragment(sections, heading))


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """An HTML table, or "" if there are no rows. A row's first cell is text, and the rest HTML."""
    body = "".join(f"<tr><td>{'<td>'.join([escape(text), *rest])}" for text, *rest in rows)
    return body and f"<table><tr><th>{'<th>'.join(titles)}{body}</table>"


def marked_pair(original: str, rewritten: str, about: str = "") -> str:
    """Both texts, with their changes marked.

    Of a long text only some stretches are shown: its two ends, its largest change, and any words
    that stand between quotation marks in `about`.
    """
    spans, quotes = Evidence.from_texts(original, rewritten).spans, about.split('"')[1::2]
    old = _marked(original, [span for span in spans if span.side == "original"], "del", quotes)
    new = _marked(rewritten, [span for span in spans if span.side == "rewritten"], "ins", quotes)
    return f'<div class="pair"><p>{old}</p><p>{new}</p></div>'


def _marked(text: str, spans: list[Span], tag: str, quotes: list[str]) -> str:
    pieces = []
    for at, end in _stretches(text, spans, quotes):
        pieces.append(" […] " * bool(at))
        for span in spans:
            if (start := max(span.start, at)) < (stop := min(span.end, end)):
                pieces.append(f"{escape(text[at:start])}<{tag}>{escape(text[start:stop])}</{tag}>")
                at = stop
        pieces.append(escape(text[at:end]))
    return "".join(pieces)


def _stretches(text: str, spans: list[Span], quotes: list[str]) -> list[tuple[int, int]]:
    """The (start, end) of each part of the text to show, in order and without overlap."""
    if len(text) <= _SHOWN:
        return [(0, len(text))]
    largest = max(spans, key=lambda span: span.end - span.start, default=None)
    places = [(0, _AROUND), (len(text) - _AROUND, len(text))]
    places += [(largest.start, largest.start + _AROUND)] if largest else []
    for quote in quotes:
        words = r"\s+".join(map(re.escape, quote.split()))
        places += [found.span()] if (found := re.search(rf"(?<!\w){words}", text, re.I)) else []
    merged = [(0, 0)]
    for start, end in sorted(places):
        if start - _AROUND <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end + _AROUND)
        else:
            merged.append((start - _AROUND, end + _AROUND))
    return merged
