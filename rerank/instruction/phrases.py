"""Words that recur: an opening or closing, headings, placeholders, and words put in or left out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from ...index.text.side import Side
from ...index.text.words import EMOJI, FUNCTION_WORDS, TOKEN, stem, words
from .regularity import MOSTLY, Observed, Regularity, listed, share
from .traits import lost_anyway

_LONGEST = 40  # tokens of an opening or closing
_MOST_LISTED = 8
_SEARCHED = 400  # tokens of a text, for phrases that recur
_NEAR = 5  # tokens on a side of an edit, within which one word stands for another
_FIELD = re.compile(
    r"[-*•#\s]*(?:\*\*)?([^\W\d][\w &/'’-]{0,28}?)(?:\*\*)?:|#+ (.{1,30})$|\*\*(.{1,30})\*\*$"
)
_PLACEHOLDER = re.compile(r"\[[^\W\d][^\]\n]{0,28}\]|\{\{?\w{2,30}\}\}?|<[A-Z_]{2,30}>")
# Any rewrite that tidies a text drops these.
_CHATTER = frozenset(
    """actually anyway basically bit get going gonna got guys hey hi kind kinda like lot lots maybe
    much now oh ok okay pretty really said says sorry still stuff super thing things think too
    very way well went yeah yet because""".split()
)


def ends(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    for verb, topic, step in (("begin", "opening", 1), ("end", "closing", -1)):
        run, texts = _shared_run([pair.edits.new for pair in pairs], step)
        content = [token for token in run if token[0].isalnum()]
        labels = _shared_labels(pairs)
        is_heading = len(labels) > 1 and texts.lstrip("*# ").startswith(labels[0])
        if is_heading or texts.startswith("/"):  # "/month" ends a field, not the text
            continue
        is_emoji = len(run) == 1 and re.match(f"[{EMOJI}]", run[0])
        if len(content) > 1 or is_emoji or set(content) - FUNCTION_WORDS:
            has = partial(_has_run, run, step)
            before = share([has(pair.edits.old) for pair in pairs])
            yield Regularity(
                f'{verb} with "{texts}"',
                lambda pair, test=has: test(pair.edits.new),
                usual=before + 0.15 / max(len(content), 1) ** 2,
                topic=topic,
            )


def _has_run(run: list[str], step: int, side: Side) -> bool:
    return side.tokens[::step][: len(run)] == run


def _shared_run(sides: list[Side], step: int) -> tuple[list[str], str]:
    """The tokens that most of the texts start with, from one end, and the same as typed."""
    run: list[str] = []
    sharing, least = [(side, side.tokens[::step][:_LONGEST]) for side in sides], MOSTLY * len(sides)
    while following := Counter(tokens[len(run)] for _, tokens in sharing if tokens[len(run) :]):
        [(token, count)] = following.most_common(1)
        if count < max(least, 2):
            break
        run.append(token)
        sharing = [(side, tokens) for side, tokens in sharing if tokens[: len(run)] == run]
    # The stop of the sentence before is no part of a closing.
    while run and (run[-1] == "\n" or (step < 0 and run[-1] in ".!?,")):
        run.pop()
    text = sharing[0][0].text
    spans = sorted([match.span() for match in TOKEN.finditer(text)][::step][: len(run)])
    return run, " ".join(text[spans[0][0] : spans[-1][1]].split()) if run else ""


def _labels(side: Side) -> list[str]:
    matches = filter(None, map(_FIELD.match, side.lines))
    return [next(filter(None, match.groups())).strip(" *:") for match in matches]


def _shared_labels(pairs: Sequence[Observed]) -> list[str]:
    counts = Counter(label for pair in pairs for label in dict.fromkeys(_labels(pair.edits.new)))
    return [label for label, count in counts.items() if count >= MOSTLY * len(pairs)]


def fields(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    if names := _shared_labels(pairs)[:_MOST_LISTED]:

        def has(side: Side) -> bool:
            return share([name in _labels(side) for name in names]) > 0.6

        quoted = listed([f'"{name}:"' for name in names])
        yield Regularity(
            f"use the heading{'s' * (len(names) > 1)} {quoted}",
            lambda pair: has(pair.edits.new),
            usual=0.02 + share([has(pair.edits.old) for pair in pairs]),
            topic="fields",
            implied_by="opening"
            * (len(names) == 1 and pairs[0].pair.rewritten.startswith(names[0])),
        )


def placeholders(pairs: Sequence[Observed]) -> Iterator[Regularity]:
    def added(pair: Observed) -> list[str]:
        found = _PLACEHOLDER.findall(pair.pair.rewritten, 1)  # a tag at the start is none
        return [name for name in dict.fromkeys(found) if name not in pair.pair.original]

    names = Counter(name for pair in pairs for name in added(pair)).most_common(3)
    if names:
        examples = listed([name for name, count in names if count > 1 or name == names[0][0]])
        wording = f"put in placeholders such as {examples}"
        yield Regularity(wording, lambda pair: bool(added(pair)), 0.03, topic="placeholders")


def vocabulary(pairs: Sequence[Observed], said: str) -> Iterator[Regularity]:
    """Words that always go, or give way to another. `said` holds those told of already."""
    known = {stem(word) for word in re.findall(r"[^\W_]+", said.lower())}
    before, after = ([_stems(getattr(p.edits, side)) for p in pairs] for side in ("old", "new"))
    had, has = (Counter(word for stems in side for word in stems) for side in (before, after))
    spelled = Counter((key, word) for stems in (*before, *after) for key, word in stems.items())
    typed = {key: word for (key, word), _ in reversed(spelled.most_common())}
    lost = 1 - sum(len(a.keys() & b.keys()) for a, b in zip(before, after, strict=True)) / max(
        had.total(), 1
    )
    lost = max(lost, lost_anyway(pairs))
    for word, count in had.most_common(200):
        if count < max(3, len(pairs) / 4) or has[word] > count / 4 or typed[word] in _CHATTER:
            continue
        swapped = Counter(new for pair in pairs for new in _in_place_of(word, pair))
        new = max(sorted(swapped), key=lambda new: swapped[new] - 2 * had[new], default="")
        if swapped[new] >= max(2, 0.4 * count) and had[new] <= count / 3 and new not in known:
            known.add(new)
            wording, usual, odds = f'say "{typed[new]}" instead of "{typed[word]}"', lost / 4, 0.1
        else:
            wording, new, usual, odds = f'avoid the word "{typed[word]}"', "", (1 + lost) / 2, 0.1
        yield Regularity(
            wording, lambda p, old=word, new=new: _gave_way(p, old, new), usual, odds, word
        )


def recurring(pairs: Sequence[Observed], said: str) -> Iterator[Regularity]:
    """The longest runs of words that the rewrites have anywhere, and the originals lack."""

    def runs(side: Side) -> dict[tuple[str, ...], str]:
        tokens, typed = side.tokens[:_SEARCHED], side.typed
        spans = ((at, at + size) for size in range(1, 7) for at in range(len(tokens) - size + 1))
        return {tuple(tokens[a:b]): " ".join(typed[a:b]) for a, b in spans}

    had = Counter(run for pair in pairs for run in runs(pair.edits.old))
    each = [runs(pair.edits.new) for pair in pairs]
    has, known = Counter(run for found in each for run in found), set(words(said))
    common = [run for run, n in has.items() if n >= MOSTLY * len(pairs) and had[run] <= n / 4]
    for run in sorted(common, key=lambda run: (-len(run), run))[:50]:
        content = {t for t in run if t.isalpha() and len(t) > 2} - FUNCTION_WORDS - _CHATTER
        is_whole = all(token[0].isalnum() for token in run[:-1]) and run[-1] not in ".,\n"
        if content - known and is_whole and len(" ".join(run)) > 3:
            known |= content
            typed = next(found[run] for found in each if run in found).replace(" :", ":")
            yield Regularity(
                f'include "{typed}"',
                lambda pair, run=run: (
                    f" {' '.join(run)} " in f" {' '.join(pair.edits.new.tokens)} "
                ),
                usual=0.45 if len(run) == 1 else 0.2,
                odds=0.05,
                topic=typed,
            )


def _stems(side: Side) -> dict[str, str]:
    """Of the content words, each with a word that has it."""
    content = (token for token in side.counts if token.isalpha() and len(token) > 2)
    return {stem(token): token for token in content if token not in FUNCTION_WORDS}


def _in_place_of(word: str, pair: Observed) -> set[str]:
    edits, found = pair.edits, set()
    for edit in edits.edits:
        old, new = edits.old.tokens[edit.old], edits.new.tokens[edit.new]
        if word in map(stem, old) and max(len(old), len(new)) <= 3 * _NEAR:
            found |= {stem(token) for token in new if token in edits.came}
    return found & _stems(edits.new).keys()


def _gave_way(pair: Observed, old: str, new: str) -> bool | None:
    after = _stems(pair.edits.new)
    if old in after:
        return False
    return (not new or new in after) if old in _stems(pair.edits.old) else None
