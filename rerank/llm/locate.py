"""Find a language model's file, and download it only with consent."""

from collections.abc import Callable
from pathlib import Path

from ...index.errors import ModelError
from ...index.models.hub import fetch

DEFAULT_MODEL = "phi-2"
_NAMED = {"phi-2": "TheBloke/phi-2-GGUF/phi-2.Q4_K_M.gguf"}
_ASK_ABOVE = 10**9  # bytes

Consent = bool | Callable[[str], bool]


def locate(name: str, yes: Consent) -> Path:
    """The path of a GGUF model, given as a file, "phi-2", or OWNER/REPO/FILE on Hugging Face.

    A download of a gigabyte or more, or of unknown size, needs the consent of `yes`.
    """
    if Path(name).is_file():
        return Path(name)
    parts = _NAMED.get(name.lower(), name).split("/", 2)
    if len(parts) < 3 or parts[0] in ("", ".", "..") or not parts[2].endswith(".gguf"):
        raise ModelError(f"No model {name!r}. Give a .gguf file, OWNER/REPO/FILE.gguf, or phi-2.")
    repo, file = "/".join(parts[:2]), parts[2]

    def consent(size: int) -> None:
        question = f"Download {repo}/{file} ({size / 1e9:.1f} GB)?"
        if not (0 < size < _ASK_ABOVE or (yes(question) if callable(yes) else yes)):
            raise ModelError(
                f"{question} Pass --yes to allow it, or --model with a file that you have."
            )

    return fetch(repo, file, check=consent)
