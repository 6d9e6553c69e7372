import re

import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score
from unprompt.retriever import InputError, discover

PROMPT = "rewrite_prompt"


def test_discover_finds_and_names_five_prompts(starter, five):
    mixed = five.sample(fraction=1, shuffle=True, seed=0)
    mixed[0, "rewritten_text"] = ""
    found = discover(mixed, bank=starter)
    assert adjusted_rand_score(mixed[PROMPT], found.assignments["group"].fill_null(0)) >= 0.8
    assert len(found.groups) == 5
    names = " ".join(group.prompt for group in found.groups)
    assert all(re.search(w, names) for w in ("pirate", "bullet", "formal|professional", "poem"))
    assert found.assignments.row(0)[1:] == (None, None, "empty text", 0)
    assert not any(group.mixed for group in found.groups)
    assert all(group.apart and group.alternatives for group in found.groups)
    assert sum(group.rows for group in found.groups) + found.unexplained == len(mixed)


@pytest.mark.parametrize(("rows", "groups"), [(0, 0), (1, 1), (2, 1), (40, 1)])
def test_discover_does_not_split_one_prompt(starter, five, rows, groups):
    pairs = five.filter(pl.col(PROMPT).str.contains("pirate")).head(rows)
    assert len(discover(pairs, bank=starter).groups) == groups


def test_groups_go_by_the_change_and_not_by_the_topic(starter, five):
    texts = five["original_text"].unique(maintain_order=True).head(30).to_frame()
    shouted = texts.with_columns(rewritten_text=pl.col("original_text").str.to_uppercase())
    cut = texts.with_columns(rewritten_text=pl.col("original_text").str.head(60) + ".")
    found = discover(pl.concat([shouted, cut]), bank=starter)
    assert adjusted_rand_score([0] * 30 + [1] * 30, found.assignments["group"].fill_null(0)) > 0.9


def test_two_prompts_forced_into_one_group_look_mixed(starter, five):
    two = five.filter(pl.col(PROMPT).str.contains("pirate|bullet"))
    [group] = discover(two, bank=starter, groups=1).groups
    assert group.mixed


def test_near_copies_of_a_few_rows_make_no_groups_of_their_own(starter, five):
    texts = pl.col("original_text", "rewritten_text")
    copies = [five[::37].with_columns(texts + f" Ref {37 * n}.") for n in range(30)]
    assert len(discover(pl.concat([five, *copies]).drop("id"), bank=starter).groups) == 5


def test_a_curator_gets_the_table_back_and_can_rename_and_merge_its_groups(starter, five, tmp_path):
    table, names = five.gather_every(2), tmp_path / "names.csv"
    first = discover(table, bank=starter, keep_columns=["*"], names=names)
    assert first.assignments[f"input_{PROMPT}"].equals(table[PROMPT])
    assert first.assignments["original_text"].equals(table["original_text"])
    written = pl.read_csv(names)
    assert written["name"].to_list() == [group.prompt for group in first.groups]

    written[0, "name"] = written[1, "name"] = "Ours"
    written.write_csv(names)
    second = discover(table, bank=starter, names=names)
    assert len(second.groups) == len(first.groups) - 1
    is_ours = (second.assignments[PROMPT] == "Ours").fill_null(False)
    assert is_ours.equals((first.assignments["group"] <= 2).fill_null(False))
    with pytest.raises(InputError, match="none that these pairs and options give"):
        discover(five.gather_every(2, 1), bank=starter, names=names)  # groups of the same sizes


def test_no_two_groups_have_one_name(starter, root):
    groups = discover(root / "examples/editor-log.csv", bank=starter, groups=4).groups
    assert len({group.prompt for group in groups}) == len(groups) > 2
