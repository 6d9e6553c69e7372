"""Text that recurs: an opening or closing, headings, placeholders and stock sentences."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile

from ...index.text.sentences import sentences
from ...index.text.shape import PLACEHOLDER
from ...index.text.side import Side
from ...index.text.words import FUNCTION_WORDS, ONE_EMOJI, TOKEN
from .layout import labelled, labels, shared_labels
from .regularity import MOSTLY, Observed, Regularity, listed, share

_LONGEST = 40  # the most tokens in an opening or closing
_MOST_LISTED = 8
_STOCK_WORDS = 6  # shorter sentences recur by chance
_TAG = re.compile(r"<(\w{1,20})>[^<\n]+</\1>")
_LEFT_ALONE = 0.6  # a rewrite that only masks details keeps over this share of the tokens


def ends(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    """Propose the opening and the closing that most rewrites share word for word."""
    names = shared_labels(pairs)
    for verb, topic, step in (("begin", "opening", 1), ("end", "closing", -1)):
        run, texts = _shared_run([pair.edits.new for pair in pairs], step)
        content = [token for token in run if token[0].isalnum()]
        is_heading = len(names) > 1 and texts.lstrip("*# ").startswith(names[0])
        if is_heading or texts.startswith("/"):  # "/month" ends a field, not the text
            continue
        is_emoji = len(run) == 1 and ONE_EMOJI.match(run[0])
        if len(content) > 2 or is_emoji or set(filter(str.isalpha, content)) - FUNCTION_WORDS:
            has = partial(_has_run, run, step)
            yield Regularity(
                f'{verb} with "{texts}"',
                lambda pair, test=has: test(pair.edits.new),
                "fixed",
                verb,
                topic,
                implied_by="placeholders" * bool(PLACEHOLDER.fullmatch(texts)),
                text=(texts,),
                signals={"words": math.log1p(sum(map(str.isalpha, content)))},
            )


def _has_run(run: list[str], step: int, side: Side) -> bool:
    return side.tokens[::step][: len(run)] == run


def _shared_run(sides: list[Side], step: int) -> tuple[list[str], str]:
    """The tokens that most texts start with (`step` 1) or end with (-1), and the same as typed."""
    run: list[str] = []
    sharing, least = [(side, side.tokens[::step][:_LONGEST]) for side in sides], MOSTLY * len(sides)
    while following := Counter(tokens[len(run)] for _, tokens in sharing if tokens[len(run) :]):
        [(token, count)] = following.most_common(1)
        if count < max(least, 2):
            break
        run.append(token)
        sharing = [(side, tokens) for side, tokens in sharing if tokens[: len(run)] == run]
    while (
        run and all(token in "*#-•" for token in takewhile("\n".__ne__, run[::-1])) and "\n" in run
    ):
        run.pop()  # drop the list or heading marks of the neighbouring line
    # The punctuation that ends the previous sentence is not part of a closing.
    while run and (run[-1] == "\n" or (step < 0 and run[-1] in ".!?,")):
        run.pop()
    text = sharing[0][0].text
    spans = sorted([match.span() for match in TOKEN.finditer(text)][::step][: len(run)])
    return run, " ".join(text[spans[0][0] : spans[-1][1]].split()) if run else ""


def fields(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    if not (names := shared_labels(pairs)[:_MOST_LISTED]):
        return

    def has(side: Side) -> bool:
        return share([name in labels(side) for name in names]) > 0.6

    def closes(side: Side) -> bool:
        return len(side.lines) > 1 and labelled(side.lines[-1])[0] == names[0]

    quoted = listed([f'"{name}:"' for name in names])
    wordings = [(f"end with a line that starts {quoted}", closes)] * (len(names) == 1)
    for wording, test in (*wordings, (f"use the heading{'s' * (len(names) > 1)} {quoted}", has)):
        yield Regularity(
            wording,
            lambda pair, test=test: test(pair.edits.new),
            "fields",
            wording.partition('"')[0],
            text=tuple(names),
            topic="fields",
            implied_by="opening"
            * (len(names) == 1 and pairs[0].pair.rewritten.lstrip("*# ").startswith(names[0])),
        )


def placeholders(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    def added(pair: Observed) -> list[str]:
        found = PLACEHOLDER.findall(pair.pair.rewritten, 1)  # skip a tag at the very start
        return [name for name in dict.fromkeys(found) if name not in pair.pair.original]

    names = Counter(name for pair in pairs for name in added(pair)).most_common(3)
    if names:
        examples = listed([name for name, count in names if count > 1 or name == names[0][0]])
        wording = f"put in placeholders such as {examples}"
        yield Regularity(
            wording,
            lambda pair: bool(added(pair)),
            "fields",
            "placeholders",
            "placeholders",
            signals={"repeated": names[0][1] / len(pairs)},
        )
        yield Regularity(
            "keep the rest of the wording",
            lambda pair: bool(added(pair)) and pair.edits.kept > _LEFT_ALONE,
            "fields",
            topic="rest",
        )


def stock_text(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    """Propose stock sentences, labels and tags, which only some of the texts call for."""
    always = {"", *shared_labels(pairs)}

    def stock(side: Side) -> list[str]:
        long = (text.strip() for text in sentences(side.text) if len(text.split()) >= _STOCK_WORDS)
        later = [name for name, _ in map(labelled, side.lines[1:]) if name not in always]
        return [
            *(f'add "{text}" where it applies' for text in long),
            *(f'add a line that starts "{name}:" where it applies' for name in later),
            *(f"use <{name}> tags" for name in _TAG.findall(side.text)),
        ]

    def added(pair: Observed) -> set[str]:
        return set(stock(pair.edits.new)) - set(stock(pair.edits.old))

    counts = Counter(wording for pair in pairs for wording in sorted(added(pair)))
    for wording, count in counts.most_common(_MOST_LISTED):
        if count > 2 and (count < MOSTLY * len(pairs) or wording.endswith("tags")):
            yield Regularity(
                wording,
                lambda pair, wording=wording: wording in added(pair) or None,
                "stock",
                wording.partition('"')[0].partition("<")[0],
                topic=wording,
                implied_by="headings" * ("a line" in wording),
            )
