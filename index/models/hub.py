"""Files from Hugging Face: found on disk with no network call, or else downloaded."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import ModelError, first_line
from ..files import cache_folder
from ..progress import log, task

_WORTH_TELLING = 20e6  # bytes


def downloads() -> Path | None:
    """Where new files go. None is Hugging Face's own cache, which other programs share."""
    return cache_folder() / "downloads" if os.environ.get("UNPROMPT_CACHE") else None


def on_disk(repo: str, file: str, revision: str | None = None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(repo, file, cache, revision) for cache in (downloads(), None))
    return next((Path(path) for path in found if isinstance(path, str)), None)


def downloads_for(repo: str) -> str | None:
    """As `downloads`, for a library that looks in one cache. None if the shared one has it."""
    from huggingface_hub.constants import HF_HUB_CACHE

    is_shared = Path(HF_HUB_CACHE, f"models--{repo.replace('/', '--')}").is_dir()
    return str(ours) if (ours := downloads()) and not is_shared else None


def fetch(
    repo: str, file: str, revision: str | None = None, check: Callable[[int], None] | None = None
) -> Path:
    """`check` is told a download's bytes, and can refuse it with a ModelError."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    if path := on_disk(repo, file, revision):
        return path
    with _explained(repo):
        # One try. The download alone would retry for six minutes at a hub that hangs.
        url = hf_hub_url(repo, file, revision=revision)
        size = get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT).size or 0
    if check:
        check(size)
    notice = f"Fetching the model {repo} ({size / 1e6:,.0f} MB). This happens once."
    if size > _WORTH_TELLING:
        log.info("%s", notice)
    with _explained(repo), task(notice if size > _WORTH_TELLING else f"Fetching the model {repo}"):
        return Path(hf_hub_download(repo, file, revision=revision, cache_dir=downloads()))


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
    except Exception as error:  # the hub's client has many kinds
        raise ModelError(
            f"Cannot download {repo} ({first_line(error)}). Check its name, the free disk space, "
            "and that huggingface.co can be reached: a model's first use needs it."
        ) from error
