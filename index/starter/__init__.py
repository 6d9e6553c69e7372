"""The starter bank's text, all of it model-written. docs/banks.md describes the files."""

import re
from functools import cache
from pathlib import Path

import polars as pl

from ..files import digest

FOLDER = Path(__file__).parent


@cache
def text_digest(folder: Path) -> str:
    return digest(*(file.read_text("utf-8") for file in sorted(folder.rglob("*.txt"))))


@cache
def pairs(folder: Path) -> pl.DataFrame:
    rows = []
    for file in sorted(folder.glob("pairs/*.txt")):
        for block in re.split(r"^===[ \t]*\n", file.read_text("utf-8"), flags=re.M)[1:]:
            original, *rewrites = re.split(r"^>>> ", block, flags=re.M)
            for rewrite in rewrites:
                prompt, _, rewritten = rewrite.partition("\n")
                rows.append((original.strip(), rewritten.strip(), prompt.strip(), file.stem))
    names = ["original_text", "rewritten_text", "rewrite_prompt", "theme"]
    return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")


@cache
def prompts(folder: Path) -> pl.DataFrame:
    """Each part in each frame of its block. A part's cue words stand with its first frame."""
    rows = []
    for file in sorted(folder.glob("prompts/*.txt")):
        for block in re.split(r"\n\s*\n", file.read_text("utf-8").strip()):
            lines = block.splitlines()
            frames = [line[2:] for line in lines if line.startswith("@ ")]
            for line in lines[len(frames) :]:
                part, _, cues = map(str.strip, line.partition("|"))
                for position, frame in enumerate(frames or ["{}"]):
                    rows.append((frame.replace("{}", part), "" if position else cues, file.stem))
    names = ["rewrite_prompt", "cues", "theme"]
    return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
