"""Split a text into words, in any script."""

import re
import threading
from collections.abc import Iterable
from functools import lru_cache

from Stemmer import Stemmer

_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\u0e00-\u0e7f"  # kana, Han, Thai
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"  # accents and Indic vowels, which \w leaves out
EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])"

# Scripts without spaces are read a character at a time; `words` adds their bigrams.
WORD = re.compile(rf"{_LETTER}+(?:['’]{_LETTER}+)*|[{_UNSPACED}{EMOJI}]")
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*")
_NOT_ENGLISH = re.compile(r"[^\x00-\x7f\u2010-\u2027]")  # dashes and curly quotes are no letters
_UNSPACED_BIGRAM = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")

_STEMMER, _STEMMER_TURN = Stemmer("english", 0), threading.Lock()  # it serves one thread at a time

FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being but by can could did do
    does for from had has have he her him his how i if in into is it it's its just may me might my
    no not of on one or our out over she should so some such than that the their them then there
    these they this those to up us was we were what when where which while who will with would you
    your""".split()
)


def words(text: str) -> list[str]:
    """The lower-cased words of a text, in order."""
    text = text.lower().replace("’", "'")
    if text.isascii() or not _NOT_ENGLISH.search(text):
        return _ASCII_WORD.findall(text)
    return WORD.findall(text)


def bigrams(text: str) -> list[str]:
    """Pairs of neighbouring characters in scripts that put no space between words."""
    return [] if text.isascii() else _UNSPACED_BIGRAM.findall(text)


@lru_cache(maxsize=1 << 17)
def stem(word: str) -> str:
    """Snowball's English stem, which joins "poem" with "poems" and "rhyme" with "rhyming"."""
    with _STEMMER_TURN:
        return _STEMMER.stemWord(word)


def content_stems(tokens: Iterable[str]) -> set[str]:
    return {stem(word) for word in set(tokens) - FUNCTION_WORDS}


def encodable(text: str) -> str:
    """With "?" for each half of a surrogate pair, which nothing downstream could encode."""
    return text if text.isascii() else text.encode(errors="replace").decode()
