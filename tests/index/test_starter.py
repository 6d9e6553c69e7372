import polars as pl
from unprompt.index import starter
from unprompt.index.tables.cleaning import clean
from unprompt.retriever.demo import EXAMPLES

PAIRS, PROMPTS = starter.pairs(starter.FOLDER), starter.prompts(starter.FOLDER)


def test_the_starter_bank_is_as_large_as_the_manual_says():
    assert len(PAIRS) > 13_000
    assert PAIRS["original_text"].n_unique() > 8_000
    assert len({*PAIRS["rewrite_prompt"], *PROMPTS["rewrite_prompt"]}) > 14_000


def test_no_starter_row_is_broken():
    assert clean(PAIRS).removed.rows() == []
    assert PROMPTS.filter(pl.col("rewrite_prompt").str.contains(r"[{}|@]|^$")).rows() == []


def test_what_we_measure_on_is_not_in_the_starter_bank(root):
    fresh = {example.original for example in EXAMPLES}
    for file in root.glob("bench/*.jsonl"):
        fresh |= set(pl.read_ndjson(file)["original_text"])
    assert len(fresh) > 300
    assert not fresh & set(PAIRS["original_text"])
