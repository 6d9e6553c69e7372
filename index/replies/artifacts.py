"""Undo what a terminal, a web page, an API or a looping model did to a rewrite.

These are ways to read a reply, and none of them changes a user's table.
"""

import html
import json
import re
from contextlib import suppress

from ..text.words import encodable

_ESCAPE_CODE = re.compile(r"\x1b\[(\d{1,3})D\x1b\[K\n|\x1b\[[\d;?]{0,30}[A-Za-z]")
_ENTITY = re.compile(r"&(?:#\d{2,5}|#x[\da-f]{2,4}|amp|quot|apos|nbsp|[lr][sd]quo);", re.I)
_LOOP = 4  # equal lines at the end of a reply
_TEXT_KEYS = frozenset({"text", "content", "message"})


def without_artifacts(rewrite: str, original: str) -> str:
    """What the original has too is text."""
    if "\x1b" in rewrite and "\x1b" not in original:
        rewrite = _as_displayed(rewrite)
    if _ENTITY.search(rewrite) and "</" not in rewrite and not _ENTITY.search(original):
        rewrite = _unless_unchanged(html.unescape(rewrite), rewrite, original)
    if rewrite.startswith("{") and not original.startswith("{"):
        rewrite = _unless_unchanged(_lone_text(rewrite), rewrite, original)
    return _unless_unchanged(_without_loop(rewrite, original), rewrite, original).strip()


def _unless_unchanged(undone: str, rewrite: str, original: str) -> str:
    """If the artifact is the only change, it is what was asked for."""
    return rewrite if undone == original else undone


def _as_displayed(text: str) -> str:
    """A terminal that wraps a line moves back over a broken word, and types it again below."""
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
    """A model that loops repeats a line until its token limit, which may cut the last copy."""
    *lines, last = [line for line in rewrite.split("\n") if line.strip()] or [""]
    if len(lines) < _LOOP or len(set(lines[-_LOOP:])) > 1 or not lines[-1].startswith(last):
        return rewrite
    repeated = lines[-1]
    return rewrite if original.count(repeated) > 1 else rewrite.partition(repeated)[0] + repeated
