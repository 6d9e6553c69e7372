"""Split a text into words, in any script."""

import re
import string
import threading
import unicodedata
from collections.abc import Iterable

from Stemmer import Stemmer

from .word_cache import by_word

_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\u0e00-\u0e7f"  # kana, Han, Thai
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"  # accents and Indic vowels, which \w leaves out
EMOJI = "\u231a\u231b\u23e9-\u23fa\u2600-\u27bf\u2b50\u2b55\U0001f170-\U0001faff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])"

# Scripts without spaces are read a character at a time; `bigrams` gives their character pairs.
WORD = re.compile(rf"{_LETTER}+(?:['’]{_LETTER}+)*|[{_UNSPACED}{EMOJI}]")
# One picture can be several code points: a flag is two letters, and a skin tone, a keycap, a tag or
# a joiner makes one emoji of its neighbours.
ONE_EMOJI = re.compile(
    f"[\U0001f1e6-\U0001f1ff]{{2}}|(?:[{EMOJI}]|\\S(?=[\ufe0f\u20e3]))"
    "(?:[\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]|\u200d\\S)*"
)
TOKEN = re.compile(rf"{ONE_EMOJI.pattern}|{WORD.pattern}|\n|\S")
# Most texts are plain English, which str's and bytes' own methods split several times as fast.
_IN_WORDS = frozenset(string.ascii_letters + string.digits + "' ")
_ONLY_WORDS = bytes(code if chr(code) in _IN_WORDS else ord(" ") for code in range(256))
_LONE_APOSTROPHE = re.compile(r"'(?:(?![A-Za-z0-9])|(?<![A-Za-z0-9]'))")
_NOT_ENGLISH = re.compile(r"[^\x00-\x7f\u2010-\u2027]")  # allows dashes and curly quotes
_UNSPACED_BIGRAM = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")

# The stemmer is not thread-safe, so a lock guards it.
_STEMMER, _STEMMER_TURN = Stemmer("english", 0), threading.Lock()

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
    if not is_plain(text):
        return WORD.findall(text)
    spaced = _LONE_APOSTROPHE.sub(" ", text).encode("ascii", "replace").translate(_ONLY_WORDS)
    return spaced.decode().split()


def tokens(text: str) -> list[str]:
    """A text's words in their original case, its punctuation and line ends, as TOKEN finds them."""
    text = text.replace("’", "'")
    if not is_plain(text):
        return [unicodedata.normalize("NFC", token) for token in TOKEN.findall(text)]
    text = _LONE_APOSTROPHE.sub(" ' ", text)
    for mark in set(text) - _IN_WORDS:
        text = text.replace(mark, " " if mark.isspace() and mark != "\n" else f" {mark} ")
    return list(filter(None, text.split(" ")))


def is_plain(text: str) -> bool:
    """Whether a text is ASCII, apart from typographic punctuation such as curly quotes."""
    return text.isascii() or not _NOT_ENGLISH.search(text)


def bigrams(text: str) -> list[str]:
    """Pairs of neighbouring characters in scripts that put no space between words."""
    return [] if is_plain(text) else _UNSPACED_BIGRAM.findall(text)


@by_word
def stem(word: str) -> str:
    """Snowball's English stem, which joins "poem" with "poems" and "rhyme" with "rhyming"."""
    with _STEMMER_TURN:
        return _STEMMER.stemWord(word)


def stems(found: list[str]) -> list[str]:
    """The stems of many words at once. It skips the cache, so it suits words not seen before."""
    with _STEMMER_TURN:
        return _STEMMER.stemWords(found)


def content_stems(found: Iterable[str]) -> set[str]:
    return set(map(stem, set(found) - FUNCTION_WORDS))


def encodable(text: str) -> str:
    """The text with "?" in place of each lone surrogate, which UTF-8 cannot encode."""
    return text if text.isascii() else text.encode(errors="replace").decode()
