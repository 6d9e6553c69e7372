"""Evolve a rewrite prompt into a harder one, and have the model carry it out."""

from dataclasses import dataclass

from ...index.pair import Pair
from ...index.replies.frames import unquoted
from ...index.text.keywords import keyword_stems
from ...index.text.words import words
from .model import LanguageModel, quoted

_PARENTS = ("Rewrite this as a poem.", "Make this text more formal.")


@dataclass(frozen=True)
class Method:
    """One way to make a prompt harder."""

    name: str
    how: str
    examples: tuple[str, str]  # the harder versions of the two _PARENTS
    # The start of the model's reply is written for it, or a small model would talk about the task.
    lead: str
    share: float  # how often this method is used


METHODS = (
    Method(
        "constraint",
        "Add one more constraint, of about ten words.",
        (
            "Rewrite this as a poem, and end each verse on an image of the sea.",
            "Make this text more formal, without using the passive voice or any jargon.",
        ),
        "{whole},",
        0.3,
    ),
    Method(
        "specific",
        "Keep what it asks for, but make a common requirement specific.",
        (
            "Rewrite this as a mournful poem in sonnet form.",
            "Make this text as formal as a solicitor's letter.",
        ),
        "{start}",
        0.3,
    ),
    Method(
        "step",
        "Add one more step.",
        (
            "Rewrite this as a poem, then give it a title.",
            "Make this text more formal, then list its key dates.",
        ),
        "{whole}, then",
        0.2,
    ),
    Method(
        "misleading",
        "Add a misleading detail that must not change the result.",
        (
            "Rewrite this as a poem, even though my colleague wanted a memo.",
            "Make this text more formal, even though it is for a birthday party.",
        ),
        "{whole}, even though",
        0.12,
    ),
    Method(
        "limit",
        "Add or tighten a limit on length or form.",
        (
            "Rewrite this as a poem, in at most four lines.",
            "Make this text more formal, in one paragraph of sixty words.",
        ),
        "{whole}, in",
        0.08,
    ),
)

_TEMPLATE = """Make an instruction for rewriting a text a little harder. {how} Do not carry it out.

Instruction:
> {parents[0]}
Harder: {examples[0]}

Instruction:
> {parents[1]}
Harder: {examples[1]}

Instruction:
{prompt}"""
_REST_OF_SENTENCE = r"""root ::= " " [^\n.:>]+ "." """
_PARENT_TOKENS, _ADDED_TOKENS, _REWRITE_TOKENS = 100, 40, 200
_ABOUT_THE_TASK = {"harder", "instruction", "instructions", "constraint"}


def evolve_prompt(model: LanguageModel, prompt: str, method: Method, seed: int) -> str | None:
    """Have the model write a harder version of `prompt`.

    Returns None if the prompt is too long, or if the result is cut off, adds nothing but an
    example's words, loses the request or talks about the task.
    """
    prompt = " ".join(prompt.split())
    if model.count(prompt) > _PARENT_TOKENS:
        return None
    request = _TEMPLATE.format(
        how=method.how, parents=_PARENTS, examples=method.examples, prompt=quoted(prompt)
    )
    lead = method.lead.format(whole=prompt.rstrip(".:!?"), start=" ".join(prompt.split()[:2]))
    limit = _ADDED_TOKENS + model.count(prompt) - model.count(lead)
    reply = model.reply(request, limit, _REST_OF_SENTENCE, 0.8, seed, begun=f"Harder: {lead}")
    evolved = f"{lead} {reply.text}"
    old, new, shown = map(
        keyword_stems, (prompt, evolved, " ".join((*method.examples, method.lead)))
    )
    leaked = _ABOUT_THE_TASK & set(words(evolved)) - set(words(prompt))
    kept = old & new or not old
    return evolved if reply.finished and new - old - shown and kept and not leaked else None


def write_rewrite(model: LanguageModel, prompt: str, original: str, seed: int) -> str | None:
    """Have the model rewrite `original` as `prompt` asks.

    Returns None if the request is too long, or if the model refuses, copies the text, loops or does
    not stop.
    """
    request = f"Text:\n{quoted(original)}\n\nInstruction:\n{quoted(prompt)}"
    request += "\n\nFollow the instruction. Give only the rewritten text, and keep it short."
    if model.count(request) + _REWRITE_TOKENS > model.room:
        return None
    reply = model.reply(request, _REWRITE_TOKENS, None, 0.7, seed, begun="Rewritten text:")
    text = unquoted(reply.text)  # the model copies the request's quotation marks
    pair = Pair.read(original, text)
    failed = pair.problem or not reply.finished or len(set(words(text))) < 0.3 * len(words(text))
    return None if failed or pair.words[0] == pair.words[1] else pair.rewritten
