"""A pair as it will be read: normalized, without the chat, and narrowed to what changed."""

import hashlib
import re
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..progress import check_stop
from .chat_reply import unframed, unwrap
from .refusal import is_null, is_refusal
from .sentences import changed_part
from .windows import windows, word_end, word_start
from .words import encodable, words

MAX_CHARACTERS = 1_000_000  # a side; about 400 pages
LONG = 3_000  # past this, unchanged sentences are set aside and the rest is read in windows
_TELLING = 4  # words gone, and as many new; fewer are the same in unlike texts too

EMPTY = "empty text"
UNCHANGED = "unchanged text"
REFUSAL = "refusal"
TOO_LONG = f"text over {MAX_CHARACTERS:,} characters"

_LINE_END, _DIGITS = re.compile(r"\r\n?"), re.compile(r"\d+")


@dataclass(frozen=True)
class Pair:
    original: str
    rewritten: str
    request: str = ""  # what an opening "Sure, here is …" line called the rewrite
    echo: str = ""  # the prompt, if the reply repeated it
    problem: str = ""  # why the pair shows nothing, if it does not

    @classmethod
    def read(cls, original: str | None, rewritten: str | None, prompt: str = "") -> "Pair":
        """A known `prompt` can explain what would otherwise be taken for wrapping."""
        check_stop()
        if max(len(original or ""), len(rewritten or "")) > MAX_CHARACTERS:
            return cls("", "", problem=TOO_LONG)
        original = unframed(normalize(original))
        reply = unwrap(original, normalize(rewritten), prompt)
        rewritten = reply.text
        if is_null(original) or is_null(rewritten, original):
            return cls(original, rewritten, problem=EMPTY)
        if original == rewritten:
            return cls(original, rewritten, problem=UNCHANGED)
        if is_refusal(original, rewritten):
            return cls(original, rewritten, problem=REFUSAL)
        if min(len(original), len(rewritten)) > LONG:
            original, rewritten = changed_part(original, rewritten)
        return cls(original, rewritten, reply.request, reply.echo)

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
            return zlib.crc32(_DIGITS.sub("", f"{self.original}\0{self.rewritten}").encode())
        # The longest kept word tells unlike texts apart that got the same edit.
        kept = max(sorted(filter(str.isalpha, old & new)), key=len, default="")
        return zlib.crc32(" ".join([*sorted(old - new), "", *sorted(new - old), kept]).encode())

    def windows(self) -> list["Pair"]:
        """Overlapping stretches of both texts, side by side, that cover them whole."""
        count = -(-min(len(self.original), len(self.rewritten)) // LONG)
        if count <= 1:
            return [self]
        return list(map(Pair, _windows(self.original, count), _windows(self.rewritten, count)))


def normalize(text: str | None) -> str:
    """Remove what depends on how a text was saved, not on what it says."""
    text = encodable(text or "")
    text = _LINE_END.sub("\n", text).replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).lstrip("\ufeff").strip()


def _windows(text: str, count: int) -> Iterator[str]:
    """Equal shares of the text, each reaching a tenth of a share into its neighbours."""
    share = len(text) / count
    for tenths in windows(10 * count, size=12, overlap=2, start=-1):
        start, end = (int(bound / 10 * share) for bound in tenths)
        yield text[word_start(text, start) : word_end(text, end)]
