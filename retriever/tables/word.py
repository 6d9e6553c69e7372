"""The text of a Word file, through mammoth. Lists and tables come out as Markdown."""

import io
import re
import zipfile
from typing import IO

from ...index.errors import InputError, first_line
from ...index.files import StrPath

_MOST_BYTES = 50 << 20  # of unpacked markup; a book of 400 pages has a fifth as much
# mammoth has no notion of hidden text, but it does drop a style that is mapped to "!".
_HIDDEN = re.compile(rb'<w:vanish(?: w:val="(?:1|true|on)")? ?/>')
_HIDDEN_STYLE = b'<w:rStyle w:val="UnpromptHidden"/>'
_STYLES = """
r.UnpromptHidden => !
p[style-name^='List Bullet'] => ul > li:fresh
p[style-name^='List Number'] => ol > li:fresh
"""
_KEPT = ["p", "br", "ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"]
_NOTE_LINK = re.compile(r'<a href="#(?:foot|end)note[^<>]*>[^<>]*</a>')


def word_text(file: IO[bytes], path: StrPath) -> str:
    """The text of a Word file's body, footnotes and endnotes, with tracked changes accepted."""
    import mammoth
    from markdownify import markdownify

    marked = _with_hidden_text_marked(file, path)
    try:
        html = mammoth.convert_to_html(
            marked, style_map=_STYLES, include_embedded_style_map=False, convert_image=lambda _: []
        ).value
        html = re.sub(r"<(/?)h\d>", r"<\1p>", _NOTE_LINK.sub("", html))
        text = markdownify(
            html,
            convert=_KEPT,
            bullets="-",
            table_infer_header=True,
            escape_asterisks=False,
            escape_underscores=False,
        )
    except Exception as error:  # a damaged part can fail in any of their parsers
        raise InputError(f"Cannot read {path}: {first_line(error)}. Save it again.") from error
    return "\n".join(line.rstrip() for line in text.strip().split("\n"))


def _with_hidden_text_marked(file: IO[bytes], path: StrPath) -> IO[bytes]:
    """A copy of the file without its pictures, in which hidden text has a style that is dropped."""
    copy = io.BytesIO()
    with zipfile.ZipFile(file) as parts, zipfile.ZipFile(copy, "w") as marked:
        markup = [part for part in parts.infolist() if part.filename.endswith((".xml", ".rels"))]
        if sum(part.file_size for part in markup) > _MOST_BYTES:
            raise InputError(f"{path} unpacks to over {_MOST_BYTES >> 20} MB. Split it.")
        for part in markup:
            marked.writestr(part.filename, _HIDDEN.sub(_HIDDEN_STYLE, parts.read(part)))
    return copy
