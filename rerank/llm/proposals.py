"""The request that polish puts to the model, and the prompts that come back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ...index.intents.asked import asked
from ...index.intents.table import FAMILY, ID_OF
from ...index.pair import Pair
from ...index.text.keywords import keyword_stems, keywords
from ...index.text.sentences import sentences, unshared
from ...index.text.words import words
from ..evidence.checks import disproves
from ..evidence.report import Evidence
from .model import LanguageModel, quoted

TEXT_TOKENS = 100  # kept of each text: the opening shows the style, and each token costs time
SAMPLES = 3  # prompts generated from one request; six gained no more on gemma_dev
_CANDIDATE_TOKENS, _CHANGE_TOKENS, _PROMPT_TOKENS = 40, 36, 28
_FINDINGS, _FINDING_TOKENS = 4, 24
_MOST_BLENDED = 160  # characters
_ONLY_ASKING = frozenset("Rewrite Write Rephrase Reword Reframe Recast Retell Reimagine".split())

_SECTIONS = """## Original
{original}

## Rewrite
{rewritten}

## Findings
{findings}

## Candidate instructions
{candidates}

## Task
Say what kind of text the original is and how it changed. Then write the instruction."""

_EXAMPLE = _SECTIONS.format(
    original="> Dear neighbours, the bridge will be closed on Monday. Regards, Ann",
    rewritten="> Hey folks, our poor old bridge is taking Monday off to get its bones fixed!",
    findings="> Make it funnier\n> Make it more casual\n> more exclamations",
    candidates="> Make this funnier.\n> Write a speech.\n> Rewrite the text in a casual tone.",
)
# The preface is the same for every pair, so the model reads it only once.
PREFACE = f"""You are an editor. From a text and its rewrite, you work out the instruction that \
the writer was given. An example:

{_EXAMPLE}
Change: The original is a letter. The rewrite is more relaxed and makes a joke.
Prompt: Rewrite this text in a funnier, casual tone.

Now the real case:

"""
_OPENING = "Change: The original is"
_CHANGE = r"""root ::= " " [^\n.]+ ". The rewrite " [^\n.]+ "." """
# The grammar forces "this text", or a model would name the text's topic or kind, as few prompts do.
_PROMPT = r"""root ::= " " [A-Z] [a-z]{2,12} " this text" [ ,] [a-zA-Z0-9 ,'()-]+ "." """


@dataclass(frozen=True)
class Proposal:
    prompt: str
    fault: str = ""  # why it cannot be used


def candidates(likely: list[str], answer: str) -> list[str]:
    """The answer so far, and the two likeliest others that are quick to read."""
    return [answer, *[prompt for prompt in likely if prompt != answer and len(prompt) < 100][:2]]


def findings(pair: Pair, asks: Sequence[int]) -> list[str]:
    """The answer's intents, each with what its check found, and then the measured changes."""
    evidence = Evidence.from_texts(pair.original, pair.rewritten, asks)
    claims = [": ".join(filter(None, (part.text, part.finding))) for part in evidence.parts]
    told = {part.finding for part in evidence.parts}
    return [*claims, *(change for change in evidence.changes if change not in told)][:_FINDINGS]


def request(
    model: LanguageModel, pair: Pair, candidates: Sequence[str], findings: Sequence[str] = ()
) -> str:
    def listed(items: Sequence[str], tokens: int) -> str:
        lines = (model.shorten(quoted(" ".join(item.split())), tokens) for item in items)
        return "\n".join(lines) or "> (none)"

    known = partial(
        _SECTIONS.format,
        findings=listed(findings, _FINDING_TOKENS),
        candidates=listed(candidates, _CANDIDATE_TOKENS),
    )
    frame = PREFACE + known(original="", rewritten="")
    spare = model.room - model.count(frame) - _CHANGE_TOKENS - _PROMPT_TOKENS
    original, rewritten = excerpts(model, pair, min(TEXT_TOKENS, spare // 2 - 8))
    return known(original=original, rewritten=rewritten)


def excerpts(model: LanguageModel, pair: Pair, tokens: int) -> list[str]:
    """Both texts, quoted and cut to `tokens` each. The sentences that they share are cut first."""
    texts = [quoted(pair.original), quoted(pair.rewritten)]
    if any(model.shorten(text, tokens) != text for text in texts):
        sides = sentences(pair.original), sentences(pair.rewritten)
        texts = [
            quoted("".join(side[position] for position in positions)) or text
            for side, positions, text in zip(sides, unshared(*sides), texts, strict=True)
        ]
    return [model.shorten(text, tokens) for text in texts]


def propose(
    model: LanguageModel,
    pair: Pair,
    candidates: Sequence[str],
    findings: Sequence[str] = (),
    count: int = SAMPLES,
) -> list[Proposal]:
    """Have the model sum up the change once, and then write `count` prompts that follow from it.

    The first is decoded greedily, and the rest are sampled.
    """
    ask = partial(model.reply, request(model, pair, candidates, findings), preface=PREFACE)
    change = ask(_CHANGE_TOKENS, _CHANGE, begun=_OPENING).text
    begun = f"{_OPENING} {change}\nPrompt:"
    replies = (
        ask(_PROMPT_TOKENS, _PROMPT, 0.9 if n else 0, (pair.seed + n) % 2**31, begun=begun)
        for n in range(count)
    )
    return [Proposal(reply.text, fault(reply.text, pair, reply.finished)) for reply in replies]


def fault(prompt: str, pair: Pair, finished: bool) -> str:
    """Why the model's prompt cannot be used, or "" if it can."""
    said, named = words(prompt), set(keywords(prompt))
    if not named:
        return "empty"
    if not finished or len(set(said)) < 0.6 * len(said):
        return "looping"
    topical = named.intersection(pair.words[0])
    return "off target" if len(topical) > 2 or disproves(pair, prompt) else ""


def blends(answer: str, proposal: str) -> list[str]:
    """The answer extended by what the proposal adds to it, in each way that reads well."""
    verb, _, rest = proposal.partition(" this text")
    start, rest = answer.rstrip("."), rest.lstrip(" ,")
    if not (keyword_stems(rest) - keyword_stems(answer) and start[-1:].isalnum()):
        return []
    old, new = (set(FAMILY[list(asked(text).intents)].tolist()) for text in (answer, proposal))
    if old & new - {ID_OF["reworded"]}:  # a blend would ask for one thing twice
        return []
    ways = [f"{start}, {rest}"] if verb in _ONLY_ASKING else []
    if verb.lower() not in words(answer):
        ways.append(f"{start}, and {verb.lower()} it {rest}")
    return [way for way in ways if len(way) <= _MOST_BLENDED]


def say_the_same(first: str, second: str) -> bool:
    """Whether two prompts have the same keywords, and so differ only in phrasing."""
    return keyword_stems(first) == keyword_stems(second)
