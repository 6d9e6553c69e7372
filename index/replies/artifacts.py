"""Undo what a terminal, a web page, an API or a looping model did to a rewrite.

This affects only how a reply is read. It never changes a user's table.
"""

import html
import json
import re
from contextlib import suppress

from ..text.words import encodable

# An ANSI escape code, such as "\x1b[0m". In "\x1b[3D\x1b[K\n", a terminal erases 3 characters and
# starts a new line; the group is that count.
_ESCAPE_CODE = re.compile(r"\x1b\[(\d{1,3})D\x1b\[K\n|\x1b\[[\d;?]{0,30}[A-Za-z]")
# An HTML entity, such as "&amp;" or "&#39;".
_ENTITY = re.compile(r"&(?:#\d{2,5}|#x[\da-f]{2,4}|amp|quot|apos|nbsp|[lr][sd]quo);", re.I)
_LOOP = 4  # this many equal lines at the end of a reply count as a loop
_TEXT_KEYS = frozenset({"text", "content", "message"})


def without_artifacts(rewrite: str, original: str) -> str:
    """The rewrite without escape codes, HTML entities, a JSON wrapper or a looping last line.

    An artifact that the original has too is part of the text, and is kept.
    """
    if "\x1b" in rewrite and "\x1b" not in original:
        rewrite = _as_displayed(rewrite)
    if _ENTITY.search(rewrite) and "</" not in rewrite and not _ENTITY.search(original):
        rewrite = _unless_unchanged(html.unescape(rewrite), rewrite, original)
    if rewrite.startswith("{") and not original.startswith("{"):
        rewrite = _unless_unchanged(_lone_text(rewrite), rewrite, original)
    return _unless_unchanged(_without_loop(rewrite, original), rewrite, original).strip()


def _unless_unchanged(undone: str, rewrite: str, original: str) -> str:
    """Return `undone`, unless it equals the original: then the artifact was what was asked for."""
    return rewrite if undone == original else undone


def _as_displayed(text: str) -> str:
    """The text without its escape codes, and without the characters that they erase.

    To wrap a line, a terminal erases the broken word and types it again on the next line.
    """
    pieces, start = [], 0
    for code in _ESCAPE_CODE.finditer(text):
        pieces.append(text[start : max(code.start() - int(code[1] or 0), start)])
        start = code.end()
    return "".join(pieces) + text[start:]


def _lone_text(rewrite: str) -> str:
    """The text of a JSON object that holds nothing else, as an API's structured output does."""
    with suppress(ValueError, RecursionError):
        [(key, text)] = json.loads(rewrite).items()
        if key.lower() in _TEXT_KEYS and isinstance(text, str):
            return encodable(text)
    return rewrite


def _without_loop(rewrite: str, original: str) -> str:
    """Cut a rewrite that ends in a loop after the first copy of the repeated line.

    A looping model repeats a line until its token limit, which may cut the last copy short.
    """
    *lines, last = [line for line in rewrite.split("\n") if line.strip()] or [""]
    if len(lines) < _LOOP or len(set(lines[-_LOOP:])) > 1 or not lines[-1].startswith(last):
        return rewrite
    repeated = lines[-1]
    return rewrite if original.count(repeated) > 1 else rewrite.partition(repeated)[0] + repeated
