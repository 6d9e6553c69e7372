"""Files from Hugging Face: found on disk with no network call, or else downloaded."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from ..errors import ModelError, first_line
from ..files import cache_folder
from ..progress import log, task

_WORTH_TELLING = 20e6  # a download of more bytes than this is announced, with its size
# The HTTP statuses of a busy hub, and the longest Retry-After that is waited for, in seconds.
_BUSY, _MOST_WAIT = (429, 500, 502, 503, 504), 60


def downloads() -> Path | None:
    """The folder for downloads, or None for Hugging Face's own cache, which others share."""
    return cache_folder() / "downloads" if os.environ.get("UNPROMPT_CACHE") else None


def on_disk(repo: str, file: str, revision: str | None = None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(repo, file, own, revision) for own in (downloads(), None))
    return next((Path(path) for path in found if isinstance(path, str)), None)


def downloads_for(repo: str) -> str | None:
    """The cache folder to give a library that looks in only one.

    It is that of `downloads`, or None, for Hugging Face's own cache, if that has the model already.
    """
    from huggingface_hub.constants import HF_HUB_CACHE

    is_shared = Path(HF_HUB_CACHE, f"models--{repo.replace('/', '--')}").is_dir()
    return str(ours) if (ours := downloads()) and not is_shared else None


def fetch(
    repo: str, file: str, revision: str | None = None, check: Callable[[int], None] | None = None
) -> Path:
    """The local path of a repository's file, which is downloaded if it is missing or damaged.

    `check` is given the size in bytes before a download, and can refuse it with a ModelError.
    """
    from huggingface_hub import hf_hub_download, hf_hub_url

    if (path := on_disk(repo, file, revision)) and _is_whole(
        path.resolve(), path.stat().st_mtime_ns
    ):
        return path
    with _explained(repo):
        size = _size(hf_hub_url(repo, file, revision=revision))
    if check:
        check(size)
    notice = f"Fetching the model {repo} ({size / 1e6:,.0f} MB). This happens once."
    if size > _WORTH_TELLING:
        log.info("%s", notice)
    with _explained(repo), task(notice if size > _WORTH_TELLING else f"Fetching the model {repo}"):
        again = path is not None
        return Path(
            hf_hub_download(
                repo, file, revision=revision, cache_dir=downloads(), force_download=again
            )
        )


def _size(url: str) -> int:
    """Ask the hub for a file's size in bytes.

    A hub that cannot be reached gets one try, since the download would retry for six minutes.
    One that says it is busy gets the client's five retries, unless it asks for a long wait.
    """
    from huggingface_hub import constants, get_hf_file_metadata
    from huggingface_hub.errors import HfHubHTTPError

    ask = partial(get_hf_file_metadata, url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    try:
        return ask().size or 0
    except HfHubHTTPError as error:
        wait = error.response.headers.get("Retry-After", "")
        if error.response.status_code not in _BUSY or (wait.isdecimal() and int(wait) > _MOST_WAIT):
            raise
    return ask(retry_on_errors=True).size or 0


@cache
def _is_whole(blob: Path, changed_at: int) -> bool:
    """Whether a cached file matches the hash in its name. A file with no such name passes.

    The hub's cache names a large file by its SHA-256, and a small one by git's hash of it.
    `changed_at` is only part of the key for `cache`, so that a changed file is hashed again.
    """
    if len(blob.name) not in (40, 64) or blob.parent.name != "blobs":
        return True
    header = b"blob %d\0" % blob.stat().st_size
    start = hashlib.sha256 if len(blob.name) == 64 else partial(hashlib.sha1, header)
    with blob.open("rb") as content:
        return hashlib.file_digest(content, start).hexdigest() == blob.name


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    from huggingface_hub.errors import GatedRepoError

    try:
        yield
    except GatedRepoError as error:
        raise ModelError(
            f"{repo} is gated. Accept its terms on its page at huggingface.co, and log in with "
            "`hf auth login`."
        ) from error
    except Exception as error:  # the hub's client raises many kinds of error
        raise ModelError(
            f"Cannot download {repo} ({first_line(error)}). Check its name, the free disk space, "
            "and that huggingface.co can be reached: a model's first use needs it."
        ) from error
