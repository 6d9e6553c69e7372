"""Fill a chosen prompt's details from the pair: how many, who speaks, who is addressed."""

import re

from ...index.text.keywords import keywords
from ...index.text.language import NAMES, language
from ...index.text.pair import Pair
from ...index.text.shape import BULLET, NUMBERED, SPEAKER

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_COUNT = re.compile(
    rf"\b(?:{'|'.join(_NUMBERS[2:])}|\d{{1,2}})(?=[ -](?:short |key )?(bullet|line|sentence|step))",
    re.I,
)
_LIST_WORDS = frozenset(
    "bullet bullets bulleted numbered points point list key main summarize summary put break down "
    "organize format reformat information condense short".split()
)
_GREETING = re.compile(r"^\W*(?:Dear(?:est)?|My dear(?:est)?) ([^\W\d][\w .'’-]{1,40}?)[,:!]", re.M)
_FULL_STOP = re.compile(r"(?:[a-z]{3}|\d|[\"”)])[.!?]+(?:\s+(?=[A-Z])|$)")  # not after Dr. or U.S.
_ANYONE = re.compile(r"(?:sirs?\b|madam|all|reader|diary|friends?$|team$|professor$)", re.I)
_INTO_LANGUAGE = re.compile(rf"\b(?:into|to|in) ({'|'.join(NAMES)})\W*$")
_NARRATOR = re.compile(
    r"(?:As|Speaking as) (an? (?!result|rule|reminder|consequence|matter)[a-z -]{3,30}), I\b"
    r"|I, ((?:an?|the) [a-z -]{3,30}),"
)
_LABELS = frozenset(
    "subject to from date title scene setting note re verse chorus q a narrator".split()
)


def with_details(prompt: str, pair: Pair) -> str:
    text, named = pair.rewritten, set(keywords(prompt))
    bullets, numbered = len(BULLET.findall(text)), len(NUMBERED.findall(text))
    lines = sum(bool(line.strip()) for line in text.split("\n") if not line.startswith(("#", "**")))
    items = max(bullets, numbered)

    if named <= _LIST_WORDS and named & {"bullet", "bullets", "bulleted", "numbered", "list"}:
        if 2 <= items <= 6 and items >= lines - 1:
            kind = "bullet points" if bullets >= numbered else "numbered points"
            shorter = len(text) < 0.7 * len(pair.original)
            return (
                f"{'Summarize this in' if shorter else 'Rewrite this as'} {_NUMBERS[items]} {kind}."
            )
    elif named in ({"poem"}, {"rhyming", "poem"}, {"short", "poem"}) and 2 <= lines <= 6:
        kind = "rhyming poem" if "rhyming" in named else "poem"
        return f"Rewrite this as a {_NUMBERS[lines]}-line {kind}."
    elif named & {"dialogue", "conversation"} and len(named) < 5:
        speakers = [s for s in dict.fromkeys(SPEAKER.findall(text)) if s.lower() not in _LABELS]
        if len(speakers) == 2 and not any(re.search(r"\b(?:\d|[A-Z])$", s) for s in speakers):
            return f"Rewrite this as a dialogue between {speakers[0]} and {speakers[1]}."
    elif named & {"letter", "email"} and len(named) < 4 and " to " not in prompt:
        greeting = _GREETING.search(text[:300])
        if (
            greeting
            and not _ANYONE.match(greeting[1])
            and not _GREETING.search(pair.original[:300])
        ):
            return f"{prompt.rstrip('.?!')}, addressed to {greeting[1]}."
    elif named & {"perspective", "view", "narrator"} and "person" not in named:
        narrator = _NARRATOR.search(text[:300])
        if narrator and narrator[0] not in pair.original:
            return f"Rewrite this from the perspective of {narrator[1] or narrator[2]}."

    if 2 <= (count := len(_FULL_STOP.findall(text))) <= 4:
        prompt = re.sub(
            r"\bin (?:one|a single) sentence", f"in {_NUMBERS[count]} sentences", prompt
        )

    def true_count(match: re.Match[str]) -> str:
        counts = {"line": lines, "sentence": count}
        true = counts.get(match[1].lower(), items)
        return _NUMBERS[true] if 2 <= true < len(_NUMBERS) else match[0]

    return _COUNT.sub(true_count, prompt)


def contradicts(prompt: str, pair: Pair) -> bool:
    """Whether the prompt asks for something plain to see that the rewrite lacks."""
    if _INTO_LANGUAGE.search(prompt):
        target = language(pair.rewritten)
        # Only a text that is surely English, before and after, rules a translation out.
        return target == language(pair.original) == "English" and len(pair.words[1]) > 5
    return "emoji" in prompt and "emove" not in prompt and pair.rewritten.isascii()
