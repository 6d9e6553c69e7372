"""Polish: a language model reads the pair and the candidates, and words the prompt itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..index.pairs import Pair
from ..index.prompts import keywords
from ..index.words import words
from .llm import LanguageModel, quoted

TEXT_TOKENS = 100  # of each text: the opening shows the style, and each token costs time
_REPLY_TOKENS = 80

_REQUEST = """You are an editor who works out which instruction a writer was given.

## Original
{original}

## Rewrite
{rewritten}

## Candidate instructions
{candidates}

## Task
First say in a few words how the rewrite differs from the original in style, tone or form. Then \
write one instruction that combines the candidates that fit. Do not name the topic. Answer as:
Change: ...
Prompt: ..."""

VERBS = ("Rewrite", "Make", "Summarize", "Turn", "Translate", "Expand", "Correct")
_GRAMMAR = rf"""
root ::= " "? "Change: " [^\n]+ "\nPrompt: " verb " this text " [a-zA-Z0-9 ,'()-]+ "."
verb ::= {" | ".join(f'"{verb}"' for verb in VERBS)}
"""


@dataclass(frozen=True)
class Proposal:
    prompt: str
    fault: str = ""  # why it cannot be used


def request(model: LanguageModel, pair: Pair, candidates: Sequence[str]) -> str:
    listed = "\n".join(model.shorten(quoted(" ".join(c.split())), 40) for c in candidates[:3])
    frame = _REQUEST.format(original="", rewritten="", candidates=listed)
    each = min(TEXT_TOKENS, (model.room - model.count(frame) - _REPLY_TOKENS) // 2)
    original, rewritten = (
        model.shorten(quoted(t), max(each, 1)) for t in (pair.original, pair.rewritten)
    )
    return _REQUEST.format(original=original, rewritten=rewritten, candidates=listed or "> (none)")


def propose(model: LanguageModel, pair: Pair, candidates: Sequence[str]) -> Proposal:
    reply = model.reply(request(model, pair, candidates), _REPLY_TOKENS, _GRAMMAR)
    prompt = re.split(r"(?<=[a-z)]\.) ", reply.text.partition("Prompt:")[2].strip())[0]
    return Proposal(prompt, fault(prompt, pair, reply.finished or prompt.endswith(".")))


def fault(prompt: str, pair: Pair, finished: bool) -> str:
    said = words(prompt)
    if len(said) < 2:
        return "empty"
    if not finished or len(set(said)) < 0.6 * len(said):
        return "looping"
    topical = [word for word in keywords(prompt) if word in pair.words[0]]
    return "off target" if len(topical) > 2 else ""
