"""Words that prompts ask to have put in or taken out: swearing, gendered words, contractions."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ...index.text.word_cache import by_word

_CLASSES = re.compile(
    r"(?P<swearing>(?:god)?damn\w*|dammit|hell|crap\w*|(?:bull)?shit\w*|\w*fuck\w*|bloody|arse\w*"
    r"|ass(?:holes?)?|bitch\w*|bastards?|piss\w*|freaking|frigging|wtf|bollocks|dick(?:head)?s?)"
    r"|(?P<gendered>(?!(?:hu|ger|ro|o|a|speci|abdo)m[ae]n$)\w*m[ae]n|he|she|him|her|hers(?:elf)?"
    r"|hi[sm](?:self)?|mankind|manpower|manmade|guys|ladies|boys?|girls?|husbands?|wi(?:fe|ves)"
    r"|mothers?|fathers?|sons?|daughters?|brothers?|sisters?|(?:wait|act)ress(?:es)?"
    r"|(?:host|steward)ess(?:es)?)"
    r"|(?P<contraction>\w+(?:n't|'(?:m|re|ve|ll|d))|(?:it|he|she|that|there|here|what|who|let)'s)"
)


def by_class(tokens: Iterable[str]) -> defaultdict[str, list[str]]:
    found = defaultdict(list)
    for token in filter(_word_class, tokens):
        found[_word_class(token)].append(token)
    return found


@by_word
def _word_class(token: str) -> str:
    return (match.lastgroup or "") if (match := _CLASSES.fullmatch(token[:40])) else ""
