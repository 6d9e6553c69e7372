"""Evolve a rewrite prompt into a harder one, and have the model carry it out."""

from dataclasses import dataclass

from ..index.pairs import Pair
from ..index.prompts import keywords
from ..index.words import stem, words
from .llm import LanguageModel, quoted


@dataclass(frozen=True)
class Method:
    name: str
    how: str
    example: str  # what it makes of "Rewrite this as a poem."
    share: float


METHODS = (
    Method(
        "constraint",
        "Add one more constraint, of about ten words.",
        "Rewrite this as a poem, keeping every name and number from the text.",
        0.3,
    ),
    Method(
        "specific",
        "Replace a common requirement with a more specific one.",
        "Rewrite this as a mournful sonnet.",
        0.3,
    ),
    Method("step", "Add one more step.", "Rewrite this as a poem, then give it a title.", 0.2),
    Method(
        "misleading",
        "Add a misleading detail that must not change the result.",
        "My colleague wanted a memo, but rewrite this as a poem.",
        0.12,
    ),
    Method(
        "limit",
        "Add or tighten a limit on length or form.",
        "Rewrite this as a poem of at most four lines.",
        0.08,
    ),
)

_TEMPLATE = """Make an instruction for rewriting a text a little harder. {how} Do not carry it out.

Instruction:
> Rewrite this as a poem.
Harder instruction: {example}

Instruction:
{prompt}
Harder instruction:"""
_ONE_SENTENCE = r"""root ::= " "? [A-Z] [^\n.:]{10,200} "." """
_REWRITE_TOKENS = 200


def evolve_prompt(model: LanguageModel, prompt: str, method: Method, seed: int) -> str | None:
    """None if the result is cut off, unchanged, a copy of the example, or has lost the request."""
    request = _TEMPLATE.format(
        how=method.how, example=method.example, prompt=quoted(model.shorten(prompt, 100))
    )
    reply = model.reply(request, 60, _ONE_SENTENCE, 0.7, seed)
    old, new = ({stem(word) for word in keywords(text)} for text in (prompt, reply.text))
    leaked = {"poem", "harder", "instruction"} & set(words(reply.text)) - set(words(prompt))
    kept = old & new or method.name == "specific" or not old
    return reply.text if reply.finished and new - old and kept and not leaked else None


def write_rewrite(model: LanguageModel, prompt: str, original: str, seed: int) -> str | None:
    """None if the model refuses, copies the text, loops or does not stop."""
    request = f"Text:\n{quoted(original)}\n\nInstruction:\n{quoted(prompt)}"
    request += "\n\nGive only the rewritten text."
    if model.count(request) + _REWRITE_TOKENS > model.room:
        return None
    reply = model.reply(request, _REWRITE_TOKENS, None, 0.7, seed)
    text = "\n".join(line.removeprefix("> ") for line in reply.text.splitlines())
    pair = Pair.read(original, text)
    failed = pair.problem or not reply.finished or len(set(words(text))) < 0.3 * len(words(text))
    return None if failed or pair.words[0] == pair.words[1] else pair.rewritten
