"""A bank's source on disk: the user's rows, its settings and its tuned texts.

`bank.json` names the rows' file. A writer holds the lock, puts new files beside the old ones and
then replaces `bank.json`, so that a reader, a kill or a full disk meets one whole bank.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

import polars as pl
from filelock import FileLock, Timeout

from ..errors import BankError, first_line
from ..files import StrPath, file_digest, replacing
from ..progress import log

FORMAT = 1
MANIFEST, LOCK, DERIVED = "bank.json", "bank.lock", "derived"

StarterUse = Literal["auto", "learn", "answer", "none"]


@dataclass(frozen=True)
class Settings:
    encoder: str | None = None  # a sentence-transformers model that also reads pairs (`--encoder`)
    starter: StarterUse = "auto"


@dataclass(frozen=True)
class Bank:
    folder: Path
    settings: Settings
    rows_digest: str = ""
    rows_bytes: int = 0
    tuned: dict[str, Any] = field(default_factory=dict)
    # The columns that hold the rows' ids; a row's id is in the first that has a value. None if the
    # manifest does not say, and empty if the rows are identified by their numbers.
    id_columns: list[str] | None = None

    @classmethod
    def open(cls, folder: StrPath) -> "Bank":
        folder = Path(folder)
        if not is_bank(folder):
            raise BankError(
                f"{folder} is not a bank. Check the path, or make one with `unprompt bank build`."
            )
        try:
            manifest = json.loads((folder / MANIFEST).read_text("utf-8"))
            if manifest["format"] > FORMAT:
                raise BankError(
                    f"The bank {folder} has the newer format {manifest['format']}; this release "
                    f"reads up to {FORMAT}. Upgrade unprompt."
                )
            rows, settings = manifest["rows"], Settings(**manifest["settings"])
            bank = cls(folder, settings, rows["digest"], rows["bytes"], dict(manifest["tuned"]))
            if (names := manifest.get("id_columns")) is not None:
                bank = replace(bank, id_columns=list(map(str, names)))
            if settings.starter not in get_args(StarterUse) or not bank.rows_digest.isalnum():
                raise ValueError("a setting is unknown")
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise damaged(folder, f"{MANIFEST} cannot be read: {first_line(error)}") from error
        return bank

    @property
    def rows_path(self) -> Path:
        return self.folder / f"rows-{self.rows_digest}.parquet"

    def check(self) -> None:
        """Raise if the rows' file is missing or has the wrong size. Only `rows` checks its hash."""
        if not self.rows_path.is_file() or self.rows_path.stat().st_size != self.rows_bytes:
            raise damaged(self.folder, f"{self.rows_path.name} is missing or cut")

    def rows(self) -> pl.DataFrame:
        self.check()
        if file_digest(self.rows_path) != self.rows_digest:
            raise damaged(self.folder, f"{self.rows_path.name} has changed")
        return pl.read_parquet(self.rows_path, glob=False)

    @property
    def secret(self) -> bytes:
        """A key that only someone who has the rows can know."""
        return hashlib.blake2b(self.rows_path.read_bytes()).digest()

    def with_rows(self, rows: pl.DataFrame) -> "Bank":
        """Write a new rows' file beside the current one. It takes effect only after `commit`."""
        staged = self.folder / "rows-staged.parquet"
        with (
            replacing(staged, like=next(self.folder.glob("rows-*.parquet"), None)) as draft,
            draft.open("wb") as file,
        ):
            rows.write_parquet(file)
        bank = replace(self, rows_digest=file_digest(staged), rows_bytes=staged.stat().st_size)
        staged.replace(bank.rows_path)
        return bank

    def commit(self) -> None:
        manifest = {
            "format": FORMAT,
            "settings": asdict(self.settings),
            "rows": {"digest": self.rows_digest, "bytes": self.rows_bytes},
            "tuned": self.tuned,
            "id_columns": self.id_columns,
        }
        with replacing(self.folder / MANIFEST) as draft:
            draft.write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
        for path in [*self.folder.glob("rows-*.parquet"), *self.folder.glob(".draft-*")]:
            if path != self.rows_path and _ours(path):
                path.unlink(missing_ok=True)


def damaged(folder: Path, reason: str) -> BankError:
    return BankError(
        f"The bank {folder} is damaged ({reason}). Restore a copy, or build it again with --force."
    )


def is_bank(folder: Path) -> bool:
    """Whether the folder is a bank, even a damaged one. Another program's `bank.json` is not."""
    if not (folder / MANIFEST).is_file():
        return False
    if any(_ours(path) for path in folder.glob("rows-*.parquet")):
        return True
    text = (folder / MANIFEST).read_bytes()
    return all(key in text for key in (b'"format"', b'"digest"', b'"tuned"'))


def holds_file(folder: Path, path: Path) -> bool:
    """Whether the folder is a bank, and a path below it is, or would pass for, part of it."""
    name = path.relative_to(folder).parts[0].lower()
    return (name in (MANIFEST, LOCK, DERIVED) or _ours(Path(name))) and is_bank(folder)


def _ours(path: Path) -> bool:
    """Whether the name is one that a bank gives to a rows' file or a draft."""
    name = path.name.removeprefix("rows-").removesuffix(".parquet")
    hashed = len(name) == 24 and not name.strip("0123456789abcdef")
    return hashed or name == "staged" or path.name.startswith(".draft-")


def require_free(folder: Path, force: bool) -> None:
    """Raise unless a new bank may be written here. A killed build's leftovers do not count."""
    if is_bank(folder):
        if not force:
            raise BankError(
                f"{folder} is a bank already. Use `bank add`, or --force to replace it."
            )
        return
    if not folder.exists():
        return
    if folder.is_dir():
        ours = (LOCK, DERIVED) if (folder / LOCK).exists() else ()
        if all(path.name in ours or (ours and _ours(path)) for path in folder.iterdir()):
            return
    raise BankError(f"{folder} exists and is not a bank, so it is left alone. Choose a new folder.")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK, preserve_lock_file=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.info("Waiting for another process that is writing %s.", folder)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
