"""Words that the rewrites put in, leave out, or put in place of others."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from ...index.text.side import Side
from ...index.text.words import FUNCTION_WORDS, stem, words
from .regularity import MOSTLY, Observed, Regularity, listed

_SEARCHED = 400  # only this many tokens of a text are searched for recurring phrases
_LONGEST_EDIT = 15  # tokens on a side of an edit in which one word may stand for another
# Style guides often ban these, so it takes fewer pairs to tell.
_FROWNED_ON = frozenset(
    """amazing awesome cheap cheapest clearly discount easily easy fault free guarantee
    guaranteed hurry impossible inconvenience issue leverage mistake obviously perfect please policy
    problem sale simple simply synergy unfortunately urgent utilize""".split()
)
# Any rewrite that tidies a text drops these.
_CHATTER = frozenset(
    """actually anyway basically bit get going gonna got guys hey hi kind kinda like lot lots maybe
    much now oh ok okay pretty really said says sorry still stuff super thing things think too
    very way well went yeah yet because""".split()
)


def vocabulary(pairs: Sequence[Observed], said: str) -> Iterator[Regularity]:
    """Propose words that the rewrites keep dropping, or replacing with another.

    `said` holds the words that other regularities already quote.
    """
    known = set(map(stem, words(said)))
    before, after = ([_stems(getattr(p.edits, side)) for p in pairs] for side in ("old", "new"))
    had, has = (Counter(word for stems in side for word in stems) for side in (before, after))
    spelled = Counter((key, word) for stems in (*before, *after) for key, word in stems.items())
    typed = {key: word for (key, word), _ in reversed(spelled.most_common())}
    banned = []
    for word, count in had.most_common(200):
        if typed[word] in _CHATTER:
            continue
        is_frowned_on = typed[word] in _FROWNED_ON
        if count < max(3 - is_frowned_on, len(pairs) / 4) or has[word] > count / 4:
            continue
        swapped = Counter(new for pair in pairs for new in _in_place_of(word, pair))
        new = max(sorted(swapped), key=lambda new: swapped[new] - 2 * had[new], default="")
        is_swapped = swapped[new] >= max(2, 0.4 * count) and had[new] <= count / 3
        if is_swapped and new not in known and count > 2:
            known.add(new)
            wording = f'say "{typed[new]}" instead of "{typed[word]}"'
            yield Regularity(
                wording,
                partial(_gave_way, [word], new),
                "word",
                "instead",
                word,
                signals={"frowned on": is_frowned_on},
            )
        elif is_frowned_on:
            banned.append(word)
    if banned:
        quoted = listed([f'"{typed[word]}"' for word in banned])
        wording = f"avoid the word{'s' * (len(banned) > 1)} {quoted}"
        yield Regularity(wording, partial(_gave_way, banned, ""), "word", "banned", "banned")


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
                "phrase",
                "include",
                typed,
                signals={"words": math.log(len(run)), "capital": typed[0].isupper()},
            )


def _stems(side: Side) -> dict[str, str]:
    """Map the stem of each content word to a word of the text that has that stem."""
    content = (token for token in side.counts if token.isalpha() and len(token) > 2)
    return {stem(token): token for token in content if token not in FUNCTION_WORDS}


def _in_place_of(word: str, pair: Observed) -> set[str]:
    """The stems of the content words added by the short edits that removed the stem `word`."""
    edits, found = pair.edits, set()
    for edit in edits.edits:
        old, new = edits.old.tokens[edit.old], edits.new.tokens[edit.new]
        if word in map(stem, old) and max(len(old), len(new)) <= _LONGEST_EDIT:
            found |= {stem(token) for token in new if token in edits.came}
    return found & _stems(edits.new).keys()


def _gave_way(old: list[str], new: str, pair: Observed) -> bool | None:
    """Whether the rewrite dropped the stems `old`, and has the stem `new` if one is given.

    It is None if neither text has any of `old`.
    """
    after = _stems(pair.edits.new)
    if after.keys() & old:
        return False
    return (not new or new in after) if _stems(pair.edits.old).keys() & old else None
