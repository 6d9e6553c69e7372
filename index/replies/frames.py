"""A span of a reply, and the frames that may enclose it: code fences, tags, quotes and JSON."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace

from ..text.words import encodable

# The names of a tag or JSON key that holds the rewrite, such as "rewritten_text" or "output".
_ANSWER_KEYS = r"rewrit\w*|revis\w*|output|result|answer|response|final\w*"
# Frames around a whole reply: ```text```, """text""", <answer>text</answer>, **text**, "text",
# “text” and "> text".
_FRAMES = [
    re.compile(frame, re.S | re.I)
    for frame in (
        r"(`{3,9}+|~{3,9}+)(?:[\w+-]*+[ \t]*+\r?\n)?+(?P<text>(?:(?!\1).)*+)\1",
        r'"""(?P<text>.*)"""',
        rf"<({_ANSWER_KEYS})>(?P<text>.*)</\1>",
        rf"<({_ANSWER_KEYS})>(?P<text>[^<]*)",  # a stop sequence leaves the closing tag out
        r"(\*\*|\*|`)(?P<text>[^*`\s][^*`]*)\1",
        # Quotation marks inside must open before they close, or the outer two are not a pair.
        r'"(?P<text>(?:[^"]++|(?<![\w.,!?])"[^"]*+")*+)"',
        r"“(?P<text>(?:[^“”]++|“[^“”]*+”)*+)”",
        r">[ \t]*(?P<text>[^\n]*(?:\n>[^\n]*)*)",
    )
]
# A frame within a longer reply, such as the quotation in: You could say: "Good morning." Enjoy!
INNER_FRAME = re.compile(
    r"^(`{3,9}|~{3,9})[\w+-]*+[ \t]*+\r?\n(?s:.{0,9000}?)\1|^>.*(?:\n>.*)*|^\*\*[^*\n]+[.!?]\*\*$"
    rf"|^([-*_=]{{3,80}})[ \t]*\r?\n(?s:.{{0,9000}}?)\n\2|<({_ANSWER_KEYS})>[^<]*+</\3>"
    r'|(?:^|(?<=[:,] ))(?:“(?:[^“”]++|“[^“”]*+”)*+”|"(?:[^"]++|(?<![\w.,!?])"[^"]*+")*+")',
    re.M,
)
FRAME_MARKS = (*'`~>*"“_=', "---")  # every match of INNER_FRAME contains one of these
# A JSON member that holds the rewrite, such as "output": "Good morning."
_JSON_ANSWER = re.compile(rf'"(?:{_ANSWER_KEYS})"\s*:\s*"(?P<text>(?:[^"\\]++|\\.)*+)"', re.I)
_JSON_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"')


@dataclass(frozen=True)
class Reply:
    """The span of a reply that holds the rewrite, and what its wrapping said of the prompt."""

    text: str  # the rewrite
    start: int  # the span's offsets in the whole reply
    end: int
    request: str = ""  # what an opening line calls the rewrite: "the text as a poem"
    echo: str = ""  # the prompt itself, if the reply repeats it

    def part(self, start: int, end: int | None = None) -> "Reply":
        """The narrower span `text[start:end]`, without white space at its ends."""
        text = self.text[start:end]
        start += self.start + len(text) - len(text.lstrip())
        return replace(self, text=text.strip(), start=start, end=start + len(text.strip()))

    def reading(self, text: str) -> "Reply":
        """The same span with `text` as its text, for when escapes or quote marks were undone."""
        return replace(self, text=encodable(text))


def inside_a_frame(reply: Reply) -> Reply | None:
    """The span inside a frame that encloses the whole reply, or None if there is no such frame."""
    if reply.text.startswith("{") and (match := _JSON_ANSWER.search(reply.text)):
        with suppress(ValueError):
            return reply.part(*match.span("text")).reading(json.loads(f'"{match["text"]}"'))
    if _JSON_STRING.fullmatch(reply.text) and "\\" in reply.text:
        with suppress(ValueError):
            return reply.part(1, -1).reading(json.loads(reply.text).strip())
    match = next(filter(None, (frame.fullmatch(reply.text) for frame in _FRAMES)), None)
    if not match:
        return None
    inner = reply.part(*match.span("text"))
    return inner.reading(unquoted(inner.text)) if reply.text[0] == ">" else inner


def unquoted(text: str) -> str:
    """The text without the ">" that starts each line of a Markdown quotation."""
    return "\n".join(s[1:].removeprefix(" ") if s[:1] == ">" else s for s in text.split("\n"))
