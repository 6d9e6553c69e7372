"""Pairs in any number, for timing only."""

import numpy as np
import polars as pl

from ..index import starter
from ..index.tables import ORIGINAL, PROMPT, REWRITTEN

_WORDS = 100


def synthetic(count: int, prompts: int, seed: int = 0) -> pl.DataFrame:
    """Pairs of about 100 words. Each prompt brings in words of its own, as real ones do."""
    known = starter.pairs(starter.FOLDER)
    stream = np.array(" ".join(known[ORIGINAL]).split(), object)
    cued = starter.prompts(starter.FOLDER).filter(pl.col("cues") != "")
    cues = [text.split() for text in cued["cues"]]
    asks = cued[PROMPT].to_list()
    random, frames = np.random.default_rng(seed), []
    for first in range(0, count, 10_000):
        rows = []
        for row in range(first, min(first + 10_000, count)):
            number = row % prompts if seed == 0 else int(random.integers(prompts))
            starts = random.integers(len(stream) - 25, size=_WORDS // 25)
            before = stream[(starts[:, None] + np.arange(25)).ravel()]
            after, own = before.copy(), cues[number % len(cues)]
            positions = random.integers(_WORDS, size=30)
            after[positions[:12]] = [own[i] for i in random.integers(len(own), size=12)]
            after[positions[12:]] = stream[random.integers(len(stream), size=18)]
            prompt = f"{asks[number % len(asks)]} ({number // len(asks)})"
            rows.append((" ".join(before), " ".join(after), prompt))
        frames.append(pl.DataFrame(rows, [ORIGINAL, REWRITTEN, PROMPT], orient="row"))
    return pl.concat(frames)
