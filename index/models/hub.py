"""Files from Hugging Face: found on disk with no network call, or else downloaded."""

import os
from pathlib import Path

from ..errors import ModelError, first_line
from ..files import cache_folder
from ..progress import log


def downloads() -> Path | None:
    """Where new files go. None is Hugging Face's own cache, which other programs share."""
    return cache_folder() / "downloads" if os.environ.get("UNPROMPT_CACHE") else None


def on_disk(repo: str, file: str, revision: str | None = None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(repo, file, cache, revision) for cache in (downloads(), None))
    return next((Path(path) for path in found if isinstance(path, str)), None)


def is_shared_already(repo: str) -> bool:
    """Whether Hugging Face's own cache holds some of a model."""
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, f"models--{repo.replace('/', '--')}").is_dir()


def fetch(repo: str, file: str, revision: str | None = None) -> Path:
    from huggingface_hub import hf_hub_download

    if path := on_disk(repo, file, revision):
        return path
    if file == "model.safetensors":
        log.info("Downloading %s. This happens once.", repo)
    try:
        return Path(hf_hub_download(repo, file, revision=revision, cache_dir=downloads()))
    except Exception as error:  # the hub's client has many kinds
        raise ModelError(
            f"Cannot download {repo} ({first_line(error)}). Check the free disk space, and that "
            "huggingface.co can be reached: a model's first use needs it."
        ) from error
