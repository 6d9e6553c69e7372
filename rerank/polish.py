"""Polish: a language model reads the pair and the candidates, and words the prompt itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..index.exact import top, unit
from ..index.pairs import Pair, sentences, unshared
from ..index.prompts import keywords
from ..index.words import words
from .fusion import Belief
from .llm import LanguageModel, quoted

TEXT_TOKENS = 100  # of each text: the opening shows the style, and each token costs time
_CANDIDATE_TOKENS, _CHANGE_TOKENS, _PROMPT_TOKENS = 40, 24, 32
_OTHERS = 3  # candidates shown after the answer
_SAMPLES = 3  # ways to complete the answer

_SECTIONS = """## Original
{original}

## Rewrite
{rewritten}

## Candidate instructions
{candidates}

## Task
Sum up how the style changed. Then write the instruction, from the candidates that fit."""

_EXAMPLE = _SECTIONS.format(
    original="> The bridge will be closed on Monday for repairs.",
    rewritten="> Our poor old bridge is taking Monday off, folks, to get its bones fixed.",
    candidates="> Make this funnier.\n> Write a speech.\n> Rewrite the text in a casual tone.",
)
# The same for every pair, so the model reads it once.
PREFACE = f"""You are an editor. From a text and its rewrite, you work out the instruction that \
the writer was given. An example:

{_EXAMPLE}
Change: The rewrite is more relaxed and makes a joke.
Prompt: Make this funnier, and rewrite the text in a casual tone.

Now the real case:

"""
_CHANGE = "Change: The rewrite"
_SENTENCE = r"""root ::= " " [^\n.]+ "." """
_PROMPT = r"""root ::= " " [A-Z] [a-zA-Z0-9 ,'()-]+ "." """
_CLAUSE = r"""root ::= " " [a-z] [a-zA-Z0-9 '()-]+ [.,]"""


@dataclass(frozen=True)
class Proposal:
    prompt: str
    fault: str = ""  # why it cannot be used


def complements(belief: Belief, answer: str, vector: np.ndarray) -> list[str]:
    """The candidates that best cover what the answer misses."""
    merits = unit(vector + 0.7 * belief.vectors) @ belief.vector
    best = [belief.prompts[place] for place in top(merits, _OTHERS + 1)]
    return [prompt for prompt in best if prompt != answer][:_OTHERS]


def request(model: LanguageModel, pair: Pair, candidates: Sequence[str]) -> str:
    lines = (model.shorten(quoted(" ".join(c.split())), _CANDIDATE_TOKENS) for c in candidates)
    listed = "\n".join(lines) or "> (none)"
    frame = PREFACE + _SECTIONS.format(original="", rewritten="", candidates=listed)
    spare = model.room - model.count(frame) - _CHANGE_TOKENS - _CANDIDATE_TOKENS - _PROMPT_TOKENS
    original, rewritten = excerpts(model, pair, min(TEXT_TOKENS, spare // 2 - 8))
    return _SECTIONS.format(original=original, rewritten=rewritten, candidates=listed)


def excerpts(model: LanguageModel, pair: Pair, tokens: int) -> list[str]:
    """Both texts, quoted and cut to size. What they share is the first to go."""
    texts = [quoted(pair.original), quoted(pair.rewritten)]
    if any(model.shorten(text, tokens) != text for text in texts):
        sides = sentences(pair.original), sentences(pair.rewritten)
        texts = [
            quoted("".join(side[place] for place in places)) or text
            for side, places, text in zip(sides, unshared(*sides), texts, strict=True)
        ]
    return [model.shorten(text, tokens) for text in texts]


def propose(model: LanguageModel, pair: Pair, candidates: Sequence[str]) -> list[Proposal]:
    """The model's own wording, then its ways to complete the first candidate, the answer so far."""
    asked = request(model, pair, candidates)
    change = model.reply(asked, _CHANGE_TOKENS, _SENTENCE, preface=PREFACE, begun=[_CHANGE]).text
    begun = f"{_CHANGE} {change}\nPrompt:"
    own = model.reply(asked, _PROMPT_TOKENS, _PROMPT, preface=PREFACE, begun=[begun])
    proposals = [Proposal(own.text, fault(own.text, pair, own.finished))]
    start = " ".join(candidates[0].split()).rstrip(".:") if candidates else ""
    if start[-1:].isalnum() and model.count(start) <= _CANDIDATE_TOKENS:
        for sample in range(_SAMPLES):
            end = model.reply(
                asked,
                _PROMPT_TOKENS,
                _CLAUSE,
                temperature=1.0 if sample else 0,
                seed=(pair.seed + sample) % 2**31,
                preface=PREFACE,
                begun=[begun, f" {start}, and"],
            )
            whole = f"{start}, and {end.text[:-1]}."
            proposals.append(Proposal(whole, fault(end.text, pair, end.finished, start)))
    return proposals


def fault(written: str, pair: Pair, finished: bool, start: str = "") -> str:
    """What is wrong with the words that the model wrote after `start`."""
    said, named = words(written), set(keywords(written))
    if not said or not (named or start):
        return "empty"
    if not finished or len(set(said)) < 0.6 * len(said) or named <= set(keywords(start)):
        return "looping"
    return "off target" if len(named.intersection(pair.words[0])) > 2 else ""
