"""Show a user's text on a terminal without letting it command the terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def escaped(text: str) -> str:
    """With each control code written out, in the form that JSON uses too."""
    return _CONTROL.sub(lambda code: f"\\u{ord(code[0]):04x}", text)
