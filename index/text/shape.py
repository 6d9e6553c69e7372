"""Kinds of lines: items of a list, a speaker's turn, a heading."""

import re

BULLET = re.compile(r"^[ \t]*[-*•–·+][ \t]+\S", re.M)
NUMBERED = re.compile(r"^[ \t]*\**\d{1,3}[.)、]\**[ \t]*[^\s\d]", re.M)
SPEAKER = re.compile(
    r"^[ \t]*\**([^\W\d][\w .'’-]{0,24}?)\**(?: \([^)\n]{1,30}\))?[:：]\**(?:\s|$)", re.M
)
HEADING = re.compile(r"^(?:#{1,6} |\*\*[^*\n]{1,100}\*\*:?[ \t]*$)", re.M)
GREETING = re.compile(r"(?:\W*Subject:.*\s+)|(?:Dear|Hi|Hello|Hey)\b[^\n]{0,40}[,!:] *\n")
