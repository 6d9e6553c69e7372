import re
from functools import partial

import polars as pl
from unprompt.index import starter as starter_text
from unprompt.index.encoder.status import screen
from unprompt.retriever.demo import EXAMPLES
from unprompt.retriever.tables.cleaning import clean

ROOMS = {
    room: starter_text.pairs(starter_text.FOLDER, room) for room in ("pairs", "training", "unseen")
}
PAIRS, PROMPTS = pl.concat(ROOMS.values()), starter_text.prompts(starter_text.FOLDER)


def test_the_starter_bank_is_as_large_as_the_manual_says(root):
    said = re.search(
        r"([\d,]+) pairs and ([\d,]+) prompts", (root / "docs/banks.md").read_text("utf-8")
    )
    prompts = {*ROOMS["pairs"]["rewrite_prompt"], *PROMPTS["rewrite_prompt"]}
    counts = [round(count, -3) for count in (len(ROOMS["pairs"]), len(prompts))]
    assert counts == [int(number.replace(",", "")) for number in said.groups()]


def test_no_starter_row_is_broken(starter):
    for room in ROOMS.values():
        assert clean(room, lambda pairs: [""] * len(pairs)).removed.rows() == []
    sample = clean(ROOMS["unseen"][::10], partial(screen, embed=starter.models.encoder.embed))
    assert len(sample.removed) < 0.01 * len(sample.kept)
    assert PROMPTS.filter(pl.col("rewrite_prompt").str.contains(r"[{}|@]|^$")).rows() == []


def test_what_we_measure_on_is_not_in_the_starter_bank(root):
    fresh = {example.original for example in EXAMPLES}
    for file in root.glob("bench/*.jsonl"):
        fresh |= set(pl.read_ndjson(file)["original_text"])
    assert len(fresh) > 300
    assert not fresh & set(PAIRS["original_text"])
