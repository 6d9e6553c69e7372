"""The starter bank's text, all of it model-written. docs/banks.md describes the files."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ..files import digest

FOLDER = Path(__file__).parent


@cache
def text_digest(folder: Path) -> str:
    """A hash of the bank's source files. training/ and status/ affect only the encoder."""
    texts = (
        file for room in ("pairs", "prompts", "unseen") for file in folder.glob(f"{room}/*.txt")
    )
    files = [*sorted(texts), folder / "grades.tsv", folder / "mix.json"]
    # Git may give a checkout on Windows other line ends.
    return digest(*(file.read_bytes().replace(b"\r", b"") for file in files))


@cache
def pairs(folder: Path, room: str = "pairs") -> pl.DataFrame:
    """The pairs of one subfolder. In `status`, a reply's status stands in place of its prompt."""
    rows = []
    for file in sorted(folder.glob(f"{room}/*.txt")):
        for block in _blocks(file.read_text("utf-8"), "===\n")[1:]:
            original, *rewrites = _blocks(block, ">>> ")
            for rewrite in rewrites:
                prompt, _, rewritten = rewrite.partition("\n")
                rows.append((original.strip(), rewritten.strip(), prompt.strip(), file.stem))
    names = ["original_text", "rewritten_text", "rewrite_prompt", "theme"]
    return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")


@cache
def prompts(folder: Path) -> pl.DataFrame:
    """The prompts in prompts/. Each line of a block fills each of the block's "@" templates."""
    rows = []
    for file in sorted(folder.glob("prompts/*.txt")):
        for block in file.read_text("utf-8").split("\n\n"):
            lines = block.strip().splitlines()
            frames = [line[2:] for line in lines if line.startswith("@ ")]
            for part in map(str.strip, lines[len(frames) :]):
                rows += [(frame.replace("{}", part), file.stem) for frame in frames or ["{}"]]
    return pl.DataFrame(rows, dict.fromkeys(["rewrite_prompt", "theme"], pl.String), orient="row")


class Known(NamedTuple):
    """An instruction whose parts are known, and pairs that were written under it."""

    instruction: str
    parts: list[str]
    pairs: list[tuple[str, str]]
    labels: dict[str, bool]  # model-labelled: for each clause an audit found, if it states a part


def instructions(folder: Path) -> list[Known]:
    """Read the known instructions in a folder, each with its parts, pairs and labels.

    labels.json is keyed by a digest of the instruction's text and its first original.
    """
    found, labels = [], json.loads((folder / "labels.json").read_text("utf-8"))
    for file in sorted(folder.glob("*.txt")):
        for block in _blocks(file.read_text("utf-8"), "@@@ ")[1:]:
            head, *written = _blocks(block, "===\n")
            instruction, *parts = head.strip().split("\n+ ")
            texts = (pair.partition("\n>>>\n") for pair in written)
            pairs = [(original.strip(), rewrite.strip()) for original, _, rewrite in texts]
            own = labels.get(digest(instruction, pairs[0][0])[:6], {})
            found.append(Known(instruction, parts, pairs, own))
    return found


def _blocks(text: str, mark: str) -> list[str]:
    """The text, cut wherever a line starts with the mark."""
    return f"\n{text}".split(f"\n{mark}")


def grades(folder: Path) -> pl.DataFrame:
    """Model-labelled grades of answers: `grade`, the true `rewrite_prompt`, and the `answer`."""
    return pl.read_csv(folder / "grades.tsv", separator="\t", quote_char=None)


def mix_weights(folder: Path) -> pl.Expr:
    """An expression for each pair's weight, which makes the mix of themes resemble real requests.

    mix.json gives the weights by a theme's prefix. Any other theme weighs 1.
    """
    mix = json.loads((folder / "mix.json").read_text("utf-8"))
    known = (pl.when(pl.col("theme").str.starts_with(start)).then(mix[start]) for start in mix)
    return pl.coalesce(*known, 1.0).cast(pl.Float64)
