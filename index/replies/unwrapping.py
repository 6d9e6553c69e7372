"""Find the rewrite inside a chat model's whole reply, by peeling off one layer at a time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from ..text.words import words
from .frames import FRAME_MARKS, INNER_FRAME, Reply, inside_a_frame
from .talk import Talk, is_label, say_the_same
from .template import last_turn

_MOST_LAYERS = 24
_LONGEST_TALK = 3_000  # characters, before or after the rewrite

# A line that is not blank, from its first visible character.
_LINE = re.compile(r"[^\s][^\r\n]*")
# A horizontal rule, such as "---" or "* * *".
_RULE = re.compile(r"([-*_=—─━•·])(?:\1{2,}|(?: \1){2,})\s*|⸻+\s*")
# The start of a frame, such as "```", ">" or "<answer>".
_FRAME_BEGINS = re.compile(r"```|~~~|\"\"\"|>|<\w+>|(?:[-*_=] ?){3}")
_FRAME_ENDS = ("```", "~~~", '"""', ">", "---", "***", "___")
# A line's first sentence or label, if more follows, such as "Sure! " in "Sure! The cat sat."
_LEAD_IN = re.compile(r"[^:\n]{1,240}?(?::[*_]*|(?<=\w)[.!])[ \t]+(?=[^a-z\s])")
# The label before a copy of the original, such as "Original text: " or "Before: ".
_SHOWS_THE_ORIGINAL = re.compile(
    r"\b(?:original|before|input|source|yours|your \w+|you (?:said|wrote|gave me)|user)\b"
    r"[\w ]{0,20}\W{0,20}[:\n]\W{0,20}\Z",
    re.I,
)
# The rewrite after the original, in a table's next cell or past an arrow: " | Hello", " -> Hello".
_BESIDE = re.compile(r"[\"”*~ ]*(?:\||→|->|=>) *+([^|\n\w]*+\w[^|\n]*)")
# A label before the whole reply, such as "**Answer:** " or "[PASS] ".
_REPLY_LABEL = re.compile(
    r"(?i:[*#\s]*(?:answer|result|recommended|assistant)\**:\**\s)"
    r"|\[(?:PASS|FAIL)\] (?:\(\d\.\d+\) )?"  # an evaluation tool's verdict
)
# A chat page's buttons, copied along with a code block, such as "text\nCopy code\n".
_COPY_BUTTON = re.compile(r"(?:\w+\n)?Copy(?: code)?\n(?:Edit\n)?")
# An opening tag, such as "<original>".
_TAG = re.compile(r"<(\w{1,30})>\s{0,4}")
# The label of a rewrite that follows its original, such as "After:", "**Revised:**" or "->".
_AFTER = re.compile(r"[^\w\"“]*?(?:\*\*)?(?:\w++ ?){1,3}(?::\**|\*\*:|\*\*(?=\r?\n))|(?:→|->|=>)")
# A word of a label for something other than the rewrite, as in "Why it works:" or "Notes:".
_LEADS_AWAY = re.compile(
    r"\b(?:why|what|chang|explan|notes?\b|alternativ|another|other|also)", re.I
)
# A letter's sign-off, such as "Best wishes," above a name.
_SIGN_OFF = re.compile(r"^[\w *]{2,30},[* ]{0,4}\r?\n", re.M)
# The label of one option, such as "Option 1:". The group `plain` is a list marker: "1." or "-".
_OPTION = re.compile(
    r"^[ \t#*]*(?:(?:option|version|alternative|variant|rewrite|draft) #?\w\b"
    r"(?: ?\([^)\n]*\))?(?:[^\n.]{0,40}(?=\r?\n)|[*:.)–— -]*)"
    r"|(?P<plain>(?:\d|[a-c])[.)]\**|[-*•](?= )))",
    re.I | re.M,
)
_OFFERS_OPTIONS = frozenset(
    "ways options alternatives versions rewrites variations variants possibilities takes".split()
)
# A line that introduces an alternative, such as "Or, more casually:".
_OR_ANOTHER = re.compile(r"\W*(?:or|alternatively)\b[\w ,'’]{0,40}:\W*$", re.I)
# A remark in parentheses after an option, such as " (more formal)" in "Good day. (more formal)".
_GLOSS = re.compile(r"(?<=[.!?\"”*]) +[*_]?\([^()\n]{1,60}\)[*_]?\s*\Z")
# A phrase that presents the rewrite. In "Here is the text as a poem:", the group is what it is
# called: " the text as a poem".
_PRESENTS = re.compile(r"\b(?:here|below)(?:['’]s| is| are| you go)\b([^\n:.!]{0,240})", re.I)
# The noun for the text, such as "email" in "the revised email". The text was an email before, so
# that noun says nothing about the request.
_NAMES_THE_TEXT = re.compile(
    r"(?<=\b(?:revised|updated|amended) )(?!version)\w+"
    r"|(?<=\b(?:rewritten|rephrased|corrected) )\w+$"
    r"|(?<=\b(?:reworded|improved|polished|modified) )\w+$|(?<=\bedited )\w+$"
    r"|(?<=\bversion of your )\w+|(?<=\bversion of the )\w+"
)


def unwrap(original: str, reply: str, prompt: str = "", only_openings: bool = False) -> Reply:
    """Find the rewrite in a reply. What the original or a known `prompt` holds is not wrapping.

    With `only_openings`, nothing is cut but a template's tokens, opening lines and outer frames.
    """
    start, end, echo = last_turn(original, reply, f"{original}\n{prompt}")
    found, talk = Reply(reply, 0, len(reply), echo=echo).part(start, end), Talk(original)
    for _ in range(_MOST_LAYERS):
        wrapped = int(found.start > 0)
        if only_openings:
            inner = inside_a_frame(found) or _past_an_opening(found, talk, picks=False)
        else:
            inner = (
                inside_a_frame(found)
                or _past_the_original(found, original)
                or _past_an_opening(found, talk)
                or _past_a_preamble(found, talk)
                or _frame_amid_talk(found, talk, wrapped)
                or _first_option(found, False, wrapped)
                or _before_a_closing(found, talk, wrapped)
            )
        if not inner or not inner.text:
            break
        found = inner
    return found


def unframed(text: str) -> str:
    """An original without its outer frames, such as quotation marks, to match its rewrite."""
    found = Reply(text, 0, len(text))
    for _ in range(_MOST_LAYERS):
        if not (inner := inside_a_frame(found)) or not inner.text:
            break
        found = inner
    return found.text


def _past_the_original(reply: Reply, original: str) -> Reply | None:
    """The span after a copy of the original that is labelled, tagged or in a table, or None."""
    at = reply.text.find(original, 1, _LONGEST_TALK + len(original)) if original else -1
    if at < 0:
        return None
    if (tag := _TAG.fullmatch(reply.text, 0, at)) and reply.text.count("<") == 2:
        return reply.part(reply.text.rfind(">") + 1) if f"</{tag[1]}>" in reply.text else None
    if beside := _BESIDE.match(reply.text, at + len(original)):
        return reply.part(*beside.span(1))
    if not _SHOWS_THE_ORIGINAL.search(reply.text, max(at - 60, 0), at):
        return None
    if (line_end := reply.text.find("\n", at + len(original))) < 0:
        return None
    rest = reply.part(line_end)
    # Skip lines without letters or digits, which close the frame around the original.
    while (line := _LINE.match(rest.text)) and not any(map(str.isalnum, line[0])):
        rest = rest.part(line.end())
    return rest.part(after.end()) if (after := _AFTER.match(rest.text)) else rest


def _past_an_opening(reply: Reply, talk: Talk, picks: bool = True) -> Reply | None:
    """The span after an opening, such as "Sure, here it is:", or None if there is no opening.

    If the opening offers several options and `picks` is set, the span is the first option.
    """
    line = reply.text[:_LONGEST_TALK].partition("\n")[0].rstrip()
    rest = reply.part(len(line))
    if _RULE.fullmatch(line):
        return rest
    if label := _REPLY_LABEL.match(reply.text):
        return reply.part(label.end())
    if (copy := _COPY_BUTTON.match(reply.text)) and reply.start:
        return reply.part(copy.end())
    if (option := _OPTION.match(line)) and not option["plain"]:
        return None
    gap = reply.text[len(line) : rest.start - reply.start]
    apart = (gap.count("\n") > 1) + bool(_FRAME_BEGINS.match(rest.text))
    lead = _LEAD_IN.match(line)
    labels_a_text = lead and ":" in lead[0] and not is_label(line)
    if labels_a_text or not (rest.text and talk.is_talk(line, apart)):
        # An opening may share its line with the rewrite, if it is short or ends in a colon.
        line = lead[0].rstrip() if lead else ""
        if not (lead and talk.is_talk(line, ":" not in line and len(line) < 13)):
            return None
        rest = reply.part(lead.end())
    offers = not _OFFERS_OPTIONS.isdisjoint(words(line))
    if not offers and (presents := _PRESENTS.search(line)):
        request = _NAMES_THE_TEXT.sub("text", presents[1].strip(" ,*"))
        rest = replace(rest, request=request)
    return (picks and offers and _first_option(rest, True, 1)) or rest


def _past_a_preamble(reply: Reply, talk: Talk) -> Reply | None:
    """The span from a later line that presents the rewrite, if the text above is only preamble."""
    lines = list(_LINE.finditer(reply.text, 0, _LONGEST_TALK))
    for count, line in enumerate(lines[1:], 1):
        if not (is_label(line[0]) or _PRESENTS.search(line[0])) or _LEADS_AWAY.search(line[0]):
            continue
        rest = reply.part(line.start())
        if (past := _past_an_opening(rest, talk)) and past.text:
            before = len(talk.brought(said := reply.text[: line.start()].strip()))
            after = len(talk.carried(past.text.partition("\n\n")[0]))
            talked = any(talk.is_talk(above[0], 2) for above in lines[:count])
            if (2 * before < after and (talked or not before)) or talk.is_talk(said, 1):
                return rest
    return None


def _frame_amid_talk(reply: Reply, talk: Talk, wrapped: int) -> Reply | None:
    """The fence or quotation that holds the original's content, if only talk surrounds it.

    `wrapped`, here and below, is 1 if something was already cut from the reply's start, else 0.
    """
    if not any(map(reply.text.__contains__, FRAME_MARKS)):
        return None
    frame = INNER_FRAME.search(reply.text, 0, 4 * _LONGEST_TALK)
    if not frame or len(frame[0]) == len(reply.text) or _OPTION.match(reply.text):
        return None
    around = reply.text[: frame.start()], reply.text[frame.end() :]
    if 2 * len(talk.brought(" ".join(around))) > len(talk.carried(frame[0])):
        return None
    nearest = around[0].strip().rpartition("\n")[2], around[1].strip().partition("\n")[0]
    handed_over = wrapped and not frame.start() and not frame[0].startswith("**")
    is_talk = handed_over or any(talk.is_talk(line, 2, bool(wrapped)) for line in nearest)
    return reply.part(*frame.span()) if is_talk else None


def _before_a_closing(reply: Reply, talk: Talk, wrapped: int) -> Reply | None:
    """Cut at the first line of talk, unless much of the original's content comes only after it."""
    for start, line, apart in _late_lines(reply.text):
        if not apart and _OPTION.match(line):  # a list is not cut in its middle
            continue
        if apart and _OR_ANOTHER.match(line):
            return reply.part(0, start)
        lead = _LEAD_IN.match(line)
        said = lead[0].rstrip() if lead and ":" in lead[0] else line
        kept, rest = reply.text[:start], reply.text[start:]
        if is_label(said) and talk.is_talk(said, apart + 1):
            another = rest[len(said) :].strip().partition("\n")[0]
            if len(kept) < 2 * len(another) and say_the_same(kept, another):
                return reply.part(0, start)
        if any(talk.is_talk(text, apart + wrapped, bool(wrapped)) for text in {line, said}):
            carried = talk.carried(kept)
            fresh = len(talk.brought(rest) - carried)
            if fresh <= len(carried) / 2 + max(apart, 1) and not _SIGN_OFF.search(rest):
                return reply.part(0, start)
    above, _, last = reply.text.rpartition("\n")
    return reply.part(0, len(above)) if _RULE.fullmatch(last) else None


def _late_lines(text: str) -> Iterator[tuple[int, str, int]]:
    """Yield each line near the end as (offset, line, points for being set apart).

    A line gets one point for a blank line above it, and one for following the end of a frame.
    """
    lines = _LINE.finditer(text, max(len(text) - _LONGEST_TALK, 0))
    for above, line in pairwise(lines):
        blank = text.count("\n", above.end(), line.start()) > 1
        yield line.start(), line[0].rstrip(), blank + above[0].rstrip().endswith(_FRAME_ENDS)


def _first_option(reply: Reply, offered: bool, wrapped: int) -> Reply | None:
    """The first of several alternative rewrites, or None if the reply does not list any.

    A plain list is itself the rewrite, unless an opening `offered` options or its items are alike.
    """
    if not (first := _OPTION.match(reply.text)):
        return None
    later = _OPTION.finditer(reply.text, first.end())
    second = next((m for m in later if bool(m["plain"]) == bool(first["plain"])), None)
    if not second:
        return None
    option, other = reply.part(first.end(), second.start()), reply.part(second.end())
    alike = wrapped and say_the_same(option.text, other.text.partition("\n")[0])
    if first["plain"] and not (offered or alike):
        return None
    return option.part(0, gloss.start()) if (gloss := _GLOSS.search(option.text)) else option
