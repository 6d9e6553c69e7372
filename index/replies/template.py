"""What a chat template leaves in a reply: the turns before it, its reasoning, its end tokens."""

import re
from functools import cache

# The names of the tags around a model's reasoning, as in "<think>".
_THOUGHT = "think|thinking|thought|thoughts|reasoning|reflection|scratchpad"
# The token that starts the model's turn, such as "[/INST]" or "<|im_start|>assistant".
_REPLY_BEGINS = re.compile(
    r"\[/INST\]|<start_of_turn>model|<\|im_start\|>assistant(?:<\|im_sep\|>)?"
    r"|<[|｜]assistant[|｜]>|<\|channel\|>final<\|message\|>"
    r"|(?<=>)(?:assistant|model)(?:<\|(?!channel)\w+\|>|\r?\n)|<\|CHATBOT_TOKEN\|>"
    r"|<\|turn>model\r?\n|\A(?:assistant|model)\r?\n",
    re.I,
)
# A plain label for the model's turn, such as "### Response:" or "ASSISTANT:". A dialogue has these
# too, so they count only at the reply's start or after the echoed original.
_PLAIN_BEGINS = re.compile(r"(?i:^#{1,6} ?(?:Response|Assistant):)|\bASSISTANT:", re.M)
# The end of a model's reasoning, such as "</think>" or "...done thinking.".
_THOUGHT_ENDS = re.compile(
    rf"</(?:{_THOUGHT})>|\[/(?:{_THOUGHT})\]|<\|end_of_thought\|>|\.\.\.done thinking\."
    r"|◁/think▷|<channel\|>|\A<details[^<]{0,200}<summary>\W{0,9}(?:th|reas)(?s:.*?)</details>",
    re.I,
)
_THOUGHT_BEGINS = re.compile(rf"\s*(?:<(?:{_THOUGHT})>|\[THINK\]|<\|channel>)", re.I)
# A chat template's special token, such as "<|im_end|>", "</s>" or "[INST]".
TOKEN = re.compile(
    r"<[|｜][^<>\n]{1,30}[|｜]>|<(?:/?s|pad|unk|eos|bos|(?:end|start)_of_turn)>|\[/?INST\]"
    r"|<</?SYS>>|<\|turn>|<turn\|>|\[end of text\]"
)
_LEADING_TOKENS = re.compile(rf"(?:\s*(?:{TOKEN.pattern}))*+")
# HTML's strikethrough, as in "a <s>big</s> dog", where <s> is not a special token.
_STRUCK_OUT = re.compile(r"(?<=[^\n>])<s>[^<>\n]{1,200}</s>|<s>[^<>\n]{1,200}</s>(?= ?\w)")
# A role's label at the start of a line, such as "User:" or "### Instruction:".
_ROLE = re.compile(
    r"^[ \t#]*(?:user|system|human|instruction|input|text)(?::|[ \t]*$)", re.I | re.M
)
# A reply with none of these has no template tokens, so the searches are skipped.
_SIGNS = ("<", ">", "[", "#", "◁", "ASSISTANT:", "...")
_LONGEST_ECHO = 400  # characters; a longer echo is too long to give as the prompt


def last_turn(original: str, reply: str, given: str) -> tuple[int, int, str]:
    """The bounds of the model's own text, and the prompt that is echoed before it, if any.

    `given` is the model's input. A token in it counts as ordinary text, as does its closing tag.
    """
    names_a_turn = reply[:9].lower().startswith(("assistant", "model"))
    if not (names_a_turn or any(map(reply.__contains__, _SIGNS))):
        return 0, len(reply), ""
    given += "<s>" * bool(_STRUCK_OUT.search(reply))
    given += given.replace("<", "</")

    is_given = cache(given.__contains__)  # a reply may repeat one token any number of times

    def past(pattern: re.Pattern[str], start: int) -> int:
        ends = (match.end() for match in pattern.finditer(reply, start) if not is_given(match[0]))
        return max(ends, default=start)

    begins, echoed = past(_REPLY_BEGINS, 0), reply.find(original)
    plain = _PLAIN_BEGINS.search(reply, echoed) if echoed > 0 else _PLAIN_BEGINS.match(reply)
    if plain and not begins and plain[0] not in given:
        begins = plain.end()
    start = past(_THOUGHT_ENDS, begins)
    if (thought := _THOUGHT_BEGINS.match(reply, start)) and thought[0].strip() not in given:
        return len(reply), len(reply), ""  # it was cut off while thinking
    if (tokens := _LEADING_TOKENS.match(reply, start)) and tokens[0].strip() not in given:
        start = tokens.end()
    ends = (match.start() for match in TOKEN.finditer(reply, start) if not is_given(match[0]))
    return start, next(ends, len(reply)), _echo(original, reply[:begins])


def _echo(original: str, turns: str) -> str:
    """The echoed prompt: the text around the original in the turn that holds it, if any."""
    if not original or original not in turns:
        return ""
    before, _, after = turns.rpartition(original)
    before, after = (
        _PLAIN_BEGINS.sub("<s>", _REPLY_BEGINS.sub("<s>", side)) for side in (before, after)
    )
    sides = [*TOKEN.split(before)[-1:], *TOKEN.split(after)[:1]]
    prompt = " ".join(_ROLE.sub("", side).strip(" \t\r\n:\"'`“”") for side in sides)
    prompt = " ".join(prompt.split())
    return prompt if len(prompt) <= _LONGEST_ECHO else ""
