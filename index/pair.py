"""A pair as it will be read: normalized, without the chat, and narrowed to what changed."""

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

MAX_CHARACTERS = 1_000_000  # a side; about 400 pages
LONG = 3_000  # past this, unchanged sentences are set aside
_TELLING = 4  # words gone, and as many new; fewer are the same in unlike texts too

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
    problem: str = ""  # why the pair shows nothing, if it does not
    set_aside: int = 0  # characters of unchanged sentences, that were taken from both long texts

    @classmethod
    def read(cls, original: str | None, rewritten: str | None, prompt: str = "") -> "Pair":
        """A known `prompt` can explain what would otherwise be taken for wrapping."""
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
        """For searches and sampling, so that a pair's answer depends on the pair alone."""
        return zlib.crc32(f"{self.original}\0{self.rewritten}".encode())

    @cached_property
    def checksum(self) -> int:
        """How a bank knows a pair again: by the texts as they are read, whatever their wrapping."""
        texts = f"{self.original}\0{self.rewritten}".encode()
        return int.from_bytes(hashlib.blake2b(texts, digest_size=8).digest(), signed=True)

    @property
    def change_checksum(self) -> int:
        """The same for near copies, such as one form letter with other names and numbers."""
        old, new = map(set, self.words)
        if min(len(old - new), len(new - old)) < _TELLING:
            return zlib.crc32(f"{self.original}\0{self.rewritten}".translate(_NO_DIGITS).encode())
        # The longest kept word tells unlike texts apart that got the same edit.
        kept = max(sorted(filter(str.isalpha, old & new)), key=len, default="")
        return zlib.crc32(" ".join([*sorted(old - new), "", *sorted(new - old), kept]).encode())


def normalize(text: str | None) -> str:
    """Remove what depends on how a text was saved, not on what it says."""
    text = encodable(text or "")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).lstrip("\ufeff").strip()


def is_missing(value: object) -> bool:
    """Whether it is None, or one of the values that pandas writes for a missing one."""
    is_float_nan = isinstance(value, float) and value != value
    return value is None or is_float_nan or type(value).__name__ in ("NAType", "NaTType")


def is_null(text: str, original: str = "") -> bool:
    """Whether a text stands for a missing one. "None" is a true rewrite of "Not one of them"."""
    if len(text) > 12 or text.lower() not in _NULLS:
        return False
    said = words(original) if text.lower() == "none" and len(original) <= 80 else []
    return not any(word in _NEGATIONS or word.endswith("n't") for word in said)
