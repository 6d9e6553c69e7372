"""Synthetic pairs, for timing only: they say nothing about quality."""

import numpy as np
import polars as pl

from ..index import starter
from ..index.columns import ORIGINAL, PROMPT, REWRITTEN

WORDS = 100  # words in each text
_RUNS = 4  # stretches of real text that make an original


def synthetic(count: int, prompts: int, seed: int = 0, words: int = WORDS) -> pl.DataFrame:
    """A table of `count` random pairs that share `prompts` distinct prompts.

    As real prompts do, each brings its own words into its rewrites: those of one starter rewrite.
    """
    known = starter.pairs(starter.FOLDER).unique(PROMPT, maintain_order=True)
    stream = np.array(" ".join(known[ORIGINAL]).split(), object)
    asks, brought = known[PROMPT].to_list(), [text.split()[:8] for text in known[REWRITTEN]]
    random, frames, run = np.random.default_rng(seed), [], max(words // _RUNS, 1)
    for first in range(0, count, 10_000):
        rows = []
        for row in range(first, min(first + 10_000, count)):
            number = row % prompts if seed == 0 else int(random.integers(prompts))
            starts = random.integers(len(stream) - run, size=_RUNS)
            before = stream[(starts[:, None] + np.arange(run)).ravel()]
            after, own = before.copy(), brought[number % len(asks)]
            # About one word in eight becomes the prompt's, and one in six any other.
            ours, others = (random.integers(len(after), size=len(after) // n + 1) for n in (8, 6))
            after[others] = stream[random.integers(len(stream), size=len(others))]
            after[ours] = [own[i] for i in random.integers(len(own), size=len(ours))]
            prompt = f"{asks[number % len(asks)]} ({number // len(asks)})"
            rows.append((" ".join(before), " ".join(after), prompt))
        frames.append(pl.DataFrame(rows, [ORIGINAL, REWRITTEN, PROMPT], orient="row"))
    return pl.concat(frames)
