"""`compare` and `audit --over`."""

import json

import polars as pl
import pytest
from unprompt.retriever import InputError, audit, compare

PROMPT = "rewrite_prompt"


@pytest.fixture(scope="module")
def log(root):
    """Thirty-two light edits, and then as many heavy ones."""
    return pl.read_csv(root / "examples/editor-log.csv")


def test_two_instructions_differ_and_the_largest_difference_comes_first(starter, log):
    found = compare(log, by="version", bank=starter)
    assert (found.differ, found.names) == (True, ["v1", "v2"])
    assert found.p_value < 0.01
    assert found.differences[0].text.startswith("v2 changes more of the wording")
    assert found.p_value == compare(log[:32], log[32:], bank=starter).p_value


def test_two_samples_of_one_prompt_do_not_differ(starter, five):
    halves = [[rows[::2], rows[1::2]] for rows in five.partition_by(PROMPT)]
    assert sum(compare(*two, bank=starter).differ for two in halves) <= 1


def test_a_set_does_not_differ_from_itself(starter, log):
    assert compare(log[:8], log[:8], bank=starter).p_value == 1


def test_shared_originals_are_paired_so_that_a_small_difference_shows(starter, log):
    first = log[32:44]
    second = first.with_columns(pl.col("rewritten_text") + " Kind regards.")
    found = compare(first, second, bank=starter)
    assert (found.paired, found.differ) == (12, True)
    assert any('"regards"' in difference.text for difference in found.differences)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "either two tables"), ({"by": "day"}, "--values"), ({"by": "nope"}, "no column")],
)
def test_sets_that_are_not_two_are_refused(log, options, message):
    with pytest.raises(InputError, match=message):
        compare(log, bank="no such bank", **options)


def test_too_few_pairs_are_refused(starter, log):
    with pytest.raises(InputError, match="at least 5"):
        compare(log[:3], log[40:], bank=starter)


def test_a_change_is_found_in_a_shuffled_log_and_none_where_there_is_none(starter, log, tmp_path):
    report = tmp_path / "log.html"
    shuffled = log.sample(fraction=1, shuffle=True, seed=0)
    before, after = audit(shuffled, over="day", bank=starter, report=report).periods
    assert abs(before.rows - 32) <= 2
    assert (before.first_id, after.last_id) == (str(log["id"][0]), str(log["id"][-1]))
    assert before.degree.wording_changed < after.degree.wording_changed
    assert report.read_text("utf-8").count("<circle") == 2 * len(log)
    assert len(audit(log[32:], over="day", bank=starter).periods) == 1


@pytest.mark.parametrize(
    ("days", "order"),
    [
        (["13/01/2024", "02/01/2024", "01/02/2024"], "1,2"),
        (["1/13/2024", "1/2/2024", "2/1/2024"], "1,2"),
        (["10", "9", "100"], "1,2"),
        (["March 3, 2024", "2024-03-02T23:00:00Z", "4 Mar 2024"], "1,2"),
        (["01/03/2024", "02/01/2024", "03/02/2024"], "day first or month first"),
        (["soon", "later", "never"], "no date"),
    ],
)
def test_dates_are_ordered_as_people_write_them(small, log, days, order):
    table = log[:3].with_columns(id=pl.int_range(3), day=pl.Series(days))
    if "," in order:
        [period] = audit(table, over="day", bank=small).periods
        assert f"{period.first_id},{period.last_id}" == order
    else:
        with pytest.raises(InputError, match=order):
            audit(table, over="day", bank=small)


def test_the_commands_print_json(starter, run, root):
    table = root / "examples/editor-log.csv"
    found = json.loads(run("compare", table, "--by", "version", "--json").stdout)
    assert {"differ", "p_value", "instructions", "differences"} <= found.keys()
    periods = json.loads(run("audit", table, "--over", "day", "--json").stdout)["periods"]
    assert (periods[0]["first_id"], periods[-1]["last_id"]) == ("1", "64")
