"""What a chat template leaves in a reply: the turns before it, its reasoning, its end tokens."""

import re

_THOUGHT = "think|thinking|thought|thoughts|reasoning|reflection|scratchpad|analysis|plan"
_REPLY_BEGINS = re.compile(
    r"\[/INST\]|<start_of_turn>model|<\|im_start\|>assistant(?:<\|im_sep\|>)?"
    r"|<[|｜]assistant[|｜]>|<\|channel\|>final<\|message\|>"
    r"|(?<=>)(?:assistant|model)(?:<\|(?!channel)\w+\|>|\r?\n)|<\|CHATBOT_TOKEN\|>"
    r"|^#+ ?(?:Response|Assistant):|(?-i:\bASSISTANT:)|\A(?:assistant|model)\r?\n",
    re.I | re.M,
)
_THOUGHT_ENDS = re.compile(
    rf"</(?:{_THOUGHT})>|\[/(?:{_THOUGHT})\]|<\|end_of_thought\|>|\.\.\.done thinking\."
    r"|◁/think▷|</summary>(?s:.*?)</details>",
    re.I,
)
_THOUGHT_BEGINS = re.compile(rf"\s*(?:<(?:{_THOUGHT})>|\[THINK\])", re.I)
TOKEN = re.compile(
    r"<[|｜][^<>\n]{1,30}[|｜]>|<(?:/?s|pad|unk|eos|bos|(?:end|start)_of_turn)>|\[/?INST\]"
    r"|<</?SYS>>|\[end of text\]"
)
_LEADING_TOKENS = re.compile(rf"(?:\s*(?:{TOKEN.pattern}))*+")
_ROLE = re.compile(
    r"^[ \t#]*(?:user|system|human|instruction|input|text)(?::|[ \t]*$)", re.I | re.M
)
# A reply with none of these is spared the searches.
_SIGNS = ("<", ">", "[", "#", "◁", "ASSISTANT:", "...")
_NAMES_A_TURN = re.compile("assistant|model", re.I)
_LONGEST_ECHO = 400  # characters; more than that is no prompt to answer with


def last_turn(original: str, reply: str, given: str) -> tuple[int, int, str]:
    """The bounds of the model's own text, and the prompt that is echoed before it, if any.

    A token that the model was `given` is text, and so is the one that closes it.
    """
    if not any(map(reply.__contains__, _SIGNS)) and not _NAMES_A_TURN.match(reply):
        return 0, len(reply), ""
    given += given.replace("<", "</")

    def past(pattern: re.Pattern[str], start: int) -> int:
        ends = (match.end() for match in pattern.finditer(reply, start) if match[0] not in given)
        return max(ends, default=start)

    begins = past(_REPLY_BEGINS, 0)
    start = past(_THOUGHT_ENDS, begins)
    if (thought := _THOUGHT_BEGINS.match(reply, start)) and thought[0].strip() not in given:
        return len(reply), len(reply), ""  # it was cut off while thinking
    if (tokens := _LEADING_TOKENS.match(reply, start)) and tokens[0].strip() not in given:
        start = tokens.end()
    ends = (match.start() for match in TOKEN.finditer(reply, start) if match[0] not in given)
    return start, next(ends, len(reply)), _echo(original, reply[:begins])


def _echo(original: str, turns: str) -> str:
    """What stands beside the original in the turn that holds it."""
    if not original or original not in turns:
        return ""
    before, _, after = turns.rpartition(original)
    before, after = (_REPLY_BEGINS.sub("<s>", side) for side in (before, after))
    sides = [*TOKEN.split(before)[-1:], *TOKEN.split(after)[:1]]
    prompt = " ".join(_ROLE.sub("", side).strip(" \t\r\n:\"'`“”") for side in sides)
    prompt = " ".join(prompt.split())
    return prompt if len(prompt) <= _LONGEST_ECHO else ""
