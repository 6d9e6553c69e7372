"""A bank that answers only from its own prompts, used to sort a log."""

import polars as pl
import pytest
from unprompt.index import starter as starter_text
from unprompt.index.pair import Pair
from unprompt.rerank.degree import measure_change
from unprompt.retriever import InputError, Recoverer, bank, discover, recover, score
from unprompt.retriever.fitting.training_set import CORRECTED

PROMPT = "rewrite_prompt"


@pytest.fixture(scope="module")
def templates(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("templates") / "bank"
    bank.build(root / "examples/templates.csv", folder)
    return Recoverer.load(folder)


@pytest.fixture(scope="module")
def log(root, five):
    return five.join(pl.read_csv(root / "examples/log.csv"), "id", "semi")


def test_rows_of_another_prompt_are_called_none_of_the_banks(templates, log):
    answers, foreign = recover(log, bank=templates), log[PROMPT].str.contains("pirate")
    flagged = answers["note"].str.contains("none of the bank's prompts")
    assert flagged.filter(foreign).mean() >= 0.7
    assert flagged.filter(~foreign).sum() <= 5  # of 48; a rate of 5% seldom gives more
    assert answers.filter(flagged)["confidence"].max() <= 0.1
    assert not recover(log, bank=templates, false_alarms=0)["note"].str.contains("none of").any()
    assert score(answers, log).exact == (answers[PROMPT] == log[PROMPT]).mean() > 0.75


def test_a_column_of_the_bank_comes_back_with_each_real_answer(templates, log, root):
    answers = recover(log, bank=templates, bank_columns=["template_id"])
    known = dict(pl.read_csv(root / "examples/templates.csv")[[PROMPT, "template_id"]].rows())
    for prompt, note, template in answers[[PROMPT, "note", "template_id"]].rows():
        assert template == (None if "none of" in note else known[prompt])
    with pytest.raises(InputError, match="several values of 'id'"):
        recover(log, bank=templates, bank_columns=["id"])


def test_discover_uses_the_banks_prompts_and_names_the_rest_itself(templates, log):
    names = [group.prompt for group in discover(log, bank=templates).groups]
    assert len(set(names) & set(log[PROMPT])) == 4


def test_a_rate_of_false_alarms_is_refused_where_it_would_do_nothing(starter, fresh):
    with pytest.raises(InputError, match="--false-alarms works only"):
        recover(fresh, bank=starter, false_alarms=0.1)


def test_a_pair_added_under_another_prompt_is_a_correction(own_bank, known, notices):
    row, other = known[:1], known[PROMPT][-1]
    info = bank.add(own_bank, row.with_columns(pl.lit(other).alias(PROMPT)))
    assert (info.rows, info.pairs, info.left_out) == (61, 60, {CORRECTED: 1})
    assert "Only the later is learned" in notices.text
    assert recover(row, bank=own_bank)[PROMPT][0] == other
    assert bank.add(own_bank, row).added == 1
    assert recover(row, bank=own_bank)[PROMPT][0] == row[PROMPT][0]
    assert bank.add(own_bank, bank.export(own_bank)).added == 0


def test_check_finds_a_row_under_the_wrong_prompt(known, tmp_path):
    wrong = known.clone()
    wrong[0, PROMPT] = known[PROMPT][-1]
    bank.build(wrong, tmp_path / "b", starter="none")
    found = bank.check(tmp_path / "b")
    assert found.pairs == 60
    assert 0.85 < found.accuracy < 1
    assert (known["id"][0], known[PROMPT][0]) in [(s.id, s.likelier) for s in found.suspects]


def test_remove_takes_only_the_rows_that_were_named(own_bank, known):
    bank.remove(own_bank, id=known["id"][-2:].to_list())
    assert bank.remove(own_bank, prompt=known[PROMPT][0]).prompts == 4
    for options, message in (({"id": [known["id"][20], "x"]}, "No row"), ({}, "--prompt or --id")):
        with pytest.raises(InputError, match=message):
            bank.remove(own_bank, **options)
    assert bank.export(own_bank).equals(known[:-2].filter(pl.col(PROMPT) != known[PROMPT][0]))


def test_a_bank_of_light_edits_flags_heavy_ones(root, tmp_path):
    written = starter_text.instructions(starter_text.FOLDER / "instructions")
    pairs = [
        pair for known in written if known.parts == ["polish the text"] for pair in known.pairs
    ]
    light, heavy = (
        [pair for pair in pairs if low < measure_change(Pair.read(*pair)).wording < high]
        for low, high in ((0, 0.15), (0.5, 1))
    )
    rows = [(*pair, "Polish this lightly.") for pair in light[15:]]
    table = pl.DataFrame(rows, ["original", "rewritten", PROMPT], orient="row")
    bank.build(table, tmp_path / "bank", starter="none")
    recoverer = Recoverer.load(tmp_path / "bank")
    own, other = (
        ["none of" in answer.note for answer in recoverer.recover_many(some)]
        for some in (light[:15], heavy[:20])
    )
    assert sum(own) <= 3
    assert sum(other) >= 18
