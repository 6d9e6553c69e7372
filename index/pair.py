"""An original and its rewrite: normalized, without chat wrapping, and narrowed to what changed."""

import hashlib
import unicodedata
import zlib
from dataclasses import dataclass
from functools import cached_property

from .progress import check_stop
from .replies.artifacts import without_artifacts
from .replies.request import split_request
from .replies.unwrapping import unframed, unwrap
from .text.sentences import changed_part
from .text.words import encodable, words

MAX_CHARACTERS = 1_000_000  # in each text; about 400 pages
LONG = 3_000  # characters; if both texts are longer, their unchanged sentences are set aside
# An edit identifies a pair only if it removes this many words and adds as many, since unrelated
# pairs can share a smaller edit.
_TELLING = 4

EMPTY = "empty text"
UNCHANGED = "unchanged text"
# The encoder finds these three; see index/encoder/status.py.
REFUSAL, ERROR, CUT_OFF = "refusal", "error message", "cut off"
TOO_LONG = f"text over {MAX_CHARACTERS:,} characters"

_NO_DIGITS = str.maketrans("", "", "0123456789")
_NULLS = {"", "null", "nan", "none", "n/a", "#n/a", "<na>", "<none>", "<null>", "<empty>"}
_NULLS |= {"<noinput>", "<no input>", "<nooutput>", "<no output>"}
_NEGATIONS = frozenset("no not never none nothing nobody zero".split())


@dataclass(frozen=True)
class Pair:
    original: str
    rewritten: str
    request: str = ""  # what an opening "Sure, here is …" line called the rewrite
    echo: str = ""  # the prompt, if the reply repeated it or it stood above the original
    problem: str = ""  # why no prompt can be recovered, such as EMPTY; "" for a usable pair
    set_aside: int = 0  # characters of unchanged sentences that were removed from each long text

    @classmethod
    def read(cls, original: str | None, rewritten: str | None, prompt: str = "") -> "Pair":
        """Build a pair from raw texts. Template tokens that a known `prompt` holds are kept."""
        check_stop()
        if max(len(original or ""), len(rewritten or "")) > MAX_CHARACTERS:
            return cls("", "", problem=TOO_LONG)
        rewritten = normalize(rewritten)
        asked, original = split_request(normalize(original), rewritten)
        original = unframed(original)
        reply = unwrap(original, rewritten, prompt)
        rewritten = without_artifacts(reply.text, original)
        if is_null(original) or is_null(rewritten, original):
            return cls(original, rewritten, problem=EMPTY)
        if original == rewritten:
            return cls(original, rewritten, problem=UNCHANGED)
        length = len(original)
        if min(length, len(rewritten)) > LONG:
            original, rewritten = changed_part(original, rewritten)
        return cls(
            original,
            rewritten,
            reply.request,
            reply.echo or asked,
            set_aside=length - len(original),
        )

    @cached_property
    def words(self) -> tuple[list[str], list[str]]:
        return words(self.original), words(self.rewritten)

    @property
    def seed(self) -> int:
        """A random seed from the two texts, so that a pair's answer depends on the pair alone."""
        return zlib.crc32(f"{self.original}\0{self.rewritten}".encode())

    @cached_property
    def checksum(self) -> int:
        """A 64-bit hash of the unwrapped texts, by which a bank recognizes a pair that it holds."""
        texts = f"{self.original}\0{self.rewritten}".encode()
        return int.from_bytes(hashlib.blake2b(texts, digest_size=8).digest(), signed=True)

    @property
    def change_checksum(self) -> int:
        """A hash of the edit, shared by near copies such as a form letter with other names."""
        old, new = map(set, self.words)
        if min(len(old - new), len(new - old)) < _TELLING:
            return zlib.crc32(f"{self.original}\0{self.rewritten}".translate(_NO_DIGITS).encode())
        # The longest kept word separates different texts that got the same edit.
        kept = max(sorted(filter(str.isalpha, old & new)), key=len, default="")
        return zlib.crc32(" ".join([*sorted(old - new), "", *sorted(new - old), kept]).encode())


def normalize(text: str | None) -> str:
    """Remove what depends on how a text was saved, not on what it says."""
    text = encodable(text or "")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).lstrip("\ufeff").strip()


def is_missing(value: object) -> bool:
    """Whether a value is None or one of pandas' missing values: NaN, NA or NaT."""
    is_float_nan = isinstance(value, float) and value != value
    return value is None or is_float_nan or type(value).__name__ in ("NAType", "NaTType")


def is_null(text: str, original: str = "") -> bool:
    """Whether a text is empty or a placeholder for a missing value, such as "null" or "N/A".

    "None" is a real rewrite of a short `original` with a negation, such as "Not one of them".
    """
    if len(text) > 12 or text.lower() not in _NULLS:
        return False
    said = words(original) if text.lower() == "none" and len(original) <= 80 else []
    return not any(word in _NEGATIONS or word.endswith("n't") for word in said)
