"""Use the encoder's status head to find the replies that are no whole rewrite."""

from collections.abc import Callable, Sequence

from ..pair import CUT_OFF, ERROR, REFUSAL, Pair
from ..text.language import ENGLISH, languages
from ..text.words import FUNCTION_WORDS, is_plain
from .pair_encoder import Embeddings

Embed = Callable[[Sequence[Pair]], Embeddings]

# The probability that each status needs. Tuned on the dev files and on model-written refusals.
_NO_REWRITE, _IS_CUT_OFF = 0.4, 0.5
_LONGEST = 1_500  # the most characters that a refusal or an error message is taken to have
_PHRASE = 5  # the rewrite of so few words can be a lone word, even "None"
_MOST_CARRIED = 0.5  # the largest share of a refusal's or error's content words in the original


def statuses(pairs: Sequence[Pair], embeddings: Embeddings) -> list[str]:
    """Each pair's status: REFUSAL, ERROR, CUT_OFF, or an empty string for a whole rewrite."""
    refusals, errors, cuts = (embeddings.status(name) for name in ("refusal", "error", "cut off"))
    found = []
    for pair, refusal, error, cut in zip(pairs, refusals, errors, cuts, strict=True):
        if refusal + error > _NO_REWRITE and _could_be_no_rewrite(pair):
            found.append(REFUSAL if refusal > error else ERROR)
        else:
            found.append(CUT_OFF if cut > _IS_CUT_OFF and _stops_short(pair) else "")
    return found


def screen(pairs: Sequence[Pair], embed: Embed) -> list[str]:
    """Each pair's status, as `statuses` gives it, embedding only the pairs that could have one."""
    suspects = [pair for pair in pairs if _could_be_no_rewrite(pair) or _stops_short(pair)]
    found = (
        dict(zip(suspects, statuses(suspects, embed(suspects)), strict=True)) if suspects else {}
    )
    return [found.get(pair, "") for pair in pairs]


def _could_be_no_rewrite(pair: Pair) -> bool:
    if min(len(pair.rewritten), 10 * len(pair.original)) > _LONGEST:
        return False
    if pair.rewritten.isalpha() and len(pair.words[0]) <= _PHRASE:
        return False
    if not is_plain(pair.rewritten) and languages(pair.rewritten).get(ENGLISH, 0) < 0.3:
        return False  # the encoder reads other languages too poorly to refuse a translation
    old, new = (set(side) - FUNCTION_WORDS for side in pair.words)
    return len(new & old) <= _MOST_CARRIED * len(new)


def _stops_short(pair: Pair) -> bool:
    """Whether the rewrite ends with no punctuation mark, although the original ends with one."""
    return pair.rewritten[-1].isalnum() and not pair.original[-1].isalnum()
