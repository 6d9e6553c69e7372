"""The words of a prompt that say what it asks for."""

from .words import FUNCTION_WORDS, bigrams, stem, words

# Words that any prompt may hold, and that say nothing about which change it asks for.
ASKING_WORDS = frozenset(
    """above adapt again alter below change content convert convey craft create describe express
    following frame give imagine keep keeping like make manner meaning modify more original
    paragraph passage piece please present provided recast reframe rephrase restate restyle
    retell revise reword rework rewrite rewritten same say sentence sound style text tone transform
    turn use using version way write writing written""".split()
)


def keywords(prompt: str) -> list[str]:
    """The words that name a prompt's change."""
    found = [w for w in words(prompt) if w not in FUNCTION_WORDS and w not in ASKING_WORDS]
    return list(dict.fromkeys([w for w in found if len(w) > 1] + bigrams(prompt)))


def keyword_stems(prompt: str) -> set[str]:
    return set(map(stem, keywords(prompt)))
