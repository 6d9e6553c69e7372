"""Patterns for layout: a list item, a speaker's turn, a heading, a greeting and so on."""

import re

BULLET = re.compile(r"^[ \t]*[-*•–·+][ \t]+\S", re.M)
NUMBERED = re.compile(r"^[ \t]*\**\d{1,3}[.)、]\**[ \t]*[^\s\d]", re.M)
SPEAKER = re.compile(
    r"^[ \t]*\**([^\W\d][\w .'’-]{0,24}?)\**(?: \([^)\n]{1,30}\))?[:：]\**(?:\s|$)", re.M
)
HEADING = re.compile(r"^(?:#{1,6} |\*\*[^*\n]{1,100}\*\*:?[ \t]*$)", re.M)
GREETING = re.compile(r"(?:\W*Subject:.*\s+)|(?:Dear|Hi|Hello|Hey)\b[^\n]{0,40}[,!:] *\n")
HASHTAG = re.compile(r"(?<!\w)#[^\W\d]\w*")
PLACEHOLDER = re.compile(
    r"\[[^\W\d][^\]\n]{0,28}\]|\{\{?\w{2,30}\}\}?|<[A-Z_]{2,30}>|\bX{3,}\b|█+|\*{4,}"
)
