"""Show a user's text on a terminal without letting it command the terminal."""

_CODES = [*range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0)]  # all but the tab and the line end
_WRITTEN_OUT = {code: f"\\u{code:04x}" for code in _CODES}


def escaped(text: str) -> str:
    """The text with each control code, other than tab and newline, as a JSON-style escape."""
    return text.translate(_WRITTEN_OUT)
