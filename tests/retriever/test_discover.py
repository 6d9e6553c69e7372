import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score
from unprompt.retriever import discover

PROMPT = "rewrite_prompt"


def test_discover_finds_and_names_five_prompts(starter, five):
    mixed = five.sample(fraction=1, shuffle=True, seed=0)
    mixed[0, "rewritten_text"] = ""
    found = discover(mixed, bank=starter)
    assert adjusted_rand_score(mixed[PROMPT], found.assignments["group"].fill_null(0)) >= 0.8
    assert len(found.groups) == 5
    names = " ".join(group.prompt for group in found.groups)
    assert all(word in names for word in ("pirate", "bullet", "formal", "poem"))
    assert found.assignments.row(0)[1:] == (None, None, "empty text")
    assert sum(group.rows for group in found.groups) + found.unexplained == len(mixed)


@pytest.mark.parametrize(("rows", "groups"), [(0, 0), (1, 1), (2, 1), (40, 1)])
def test_discover_does_not_split_one_prompt(starter, five, rows, groups):
    pairs = five.filter(pl.col(PROMPT).str.contains("pirate")).head(rows)
    assert len(discover(pairs, bank=starter).groups) == groups
