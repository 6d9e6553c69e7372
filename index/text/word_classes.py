"""Words that prompts ask to have put in or taken out: swearing, gendered words, contractions."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

_SWEARING = re.compile(
    r"(?:god)?damn\w*|dammit|hell|crap\w*|(?:bull)?shit\w*|\w*fuck\w*|bloody|ass(?:holes?)?|arse\w*"
    r"|bitch\w*|bastards?|piss\w*|freaking|frigging|wtf|bollocks|dick(?:head)?s?"
)
_GENDERED = re.compile(
    r"(?!(?:hu|ger|ro|o|a|speci|abdo)m[ae]n$)\w*m[ae]n|he|she|him|her|hi[sm](?:self)?|hers(?:elf)?"
    r"|mankind|manpower|manmade|guys|ladies|boys?|girls?|husbands?|wi(?:fe|ves)|mothers?|fathers?"
    r"|sons?|daughters?|brothers?|sisters?|(?:wait|act)ress(?:es)?|(?:host|steward)ess(?:es)?"
)
_CONTRACTION = re.compile(
    r"\w+(?:n't|'(?:m|re|ve|ll|d))|(?:it|he|she|that|there|here|what|who|let)'s"
)
_CLASSES = {"swearing": _SWEARING, "gendered": _GENDERED, "contraction": _CONTRACTION}


def by_class(tokens: Iterable[str]) -> defaultdict[str, list[str]]:
    found = defaultdict(list)
    for token in filter(_word_class, tokens):
        found[_word_class(token)].append(token)
    return found


@lru_cache(maxsize=1 << 16)
def _word_class(token: str) -> str:
    return next((name for name, kind in _CLASSES.items() if kind.fullmatch(token[:40])), "")
