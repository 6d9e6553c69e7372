"""Lemmas and verb forms of English words, from lemminflect's dictionary."""

from .word_cache import by_word
from .words import FUNCTION_WORDS

# The dictionary holds nouns, verbs, adjectives and adverbs alone.
_CLOSED_CLASSES = FUNCTION_WORDS | frozenset(
    """against although among because between both cannot despite during each either every hers
    herself himself itself myself neither nor onto ours since theirs themselves though through
    toward towards unless until upon via whereas whether whom whose within without yours
    yourself""".split()
)


@by_word
def lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """The lemmas of a lower-cased word, by part of speech: NOUN, VERB, AUX, ADJ or ADV."""
    from lemminflect import getAllLemmas

    return getAllLemmas(word)


@by_word
def verb_forms(word: str) -> frozenset[str]:
    """The Penn tags that a word can have as a verb, such as VBD for the past tense."""
    from lemminflect import getAllInflections

    tags = set()
    for lemma in lemmas(word).get("VERB", ()):
        forms = getAllInflections(lemma, "VERB")
        # The dictionary lists the past participle only where it differs from the past tense.
        forms.setdefault("VBN", forms.get("VBD", ()))
        tags |= {tag for tag, spellings in forms.items() if word in spellings}
    return frozenset(tags)


def is_english(word: str) -> bool:
    word = word.removesuffix("n't").partition("'")[0]
    return word in _CLOSED_CLASSES or bool(lemmas(word))
