"""Prompts that a rewrite's title suggests, since a small model's title often names the request."""

import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from ..pair import Pair
from ..text.keywords import keywords
from ..text.lexicon import is_english, lemmas
from ..text.words import FUNCTION_WORDS, stem
from .stated import as_form

# A first line in Markdown's marks, or one that ends in a colon, with more text below it.
_TITLE = re.compile(r"(?:#+ |\*\*)[^\n]{3,120}(?=\n)|[^\n]{3,120}:(?=\n)")
_PIECE = re.compile(r"[^\W\d]+(?:['’-]\w+)*|\d{4}s|[^\s]")
FAINT = 0.05  # a phrase whose words have a lower mean probability is not worth ranking

Word = tuple[str, float]  # a word as typed, and the probability that the prompt held it


def titled_prompts(pair: Pair, prompt_words: np.ndarray) -> dict[str, float]:
    """Prompts such as "Rewrite this as a grant application.", with their words' mean probability.

    `prompt_words` is the pair's row of `Embeddings.prompt_words`, of shape (words, 3).
    """
    title = _TITLE.match(pair.rewritten)
    if not title or title[0] in pair.original:
        return {}
    shares = [(at, p) for at, _, p in prompt_words.tolist() if at < title.end()]
    if not any(p >= FAINT for _, p in shares):
        return {}
    known, found = set(map(stem, set(pair.words[0]))), {}
    pieces: list[Word] = [
        (
            piece[0],
            max((p for at, p in shares if piece.start() <= at < piece.end()), default=0),
        )
        for piece in _PIECE.finditer(title[0])
    ]

    def is_kept(word: Word) -> bool:
        """Whether a word can be part of a phrase.

        Punctuation and numbers cannot, nor can the original's content words, which name its topic.
        """
        text = word[0].lower()
        return (
            text[0].isalnum() and not text.isdigit() and (_is_link(word) or stem(text) not in known)
        )

    for run in (list(run) for kept, run in groupby(pieces, is_kept) if kept):
        for phrase in _phrases(run):
            shares = [share for word, share in phrase if not _is_link((word, share))]
            text = " ".join(w.lower() if is_english(w.lower()) else w for w, _ in phrase)
            if (mean := sum(shares) / len(shares)) >= FAINT and keywords(text):
                found[as_form(text)] = mean
    return found


def _phrases(run: list[Word]) -> Iterator[list[Word]]:
    """Yield a run of words, then the part with its likeliest words, if each is a noun phrase."""
    likeliest = max(share for _, share in run)
    for floor in (0, likeliest / 3):
        inside = [at for at, word in enumerate(run) if not _is_link(word) and word[1] >= floor]
        if inside:
            last = run[inside[-1]][0].lower()
            phrase = run[inside[0] : inside[-1] + 1]
            has_object = len(phrase) > 1 and phrase[1][0].lower() in ("the", "a", "an", "this")
            if last.isalpha() and "NOUN" in (lemmas(last) or ["NOUN"]) and not has_object:
                yield phrase


def _is_link(word: Word) -> bool:
    return word[0].lower() in FUNCTION_WORDS
