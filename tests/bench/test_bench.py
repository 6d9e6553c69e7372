from importlib import import_module

import numpy as np
import polars as pl
import pytest
from unprompt import bench
from unprompt.bench.baseline import MODEL, PlainPipeline
from unprompt.bench.methods import READABLE
from unprompt.bench.naming import calibration, identified, names_an_intent
from unprompt.bench.statistics import interval, token_f1
from unprompt.bench.synthetic import synthetic
from unprompt.index.errors import InputError


def override(monkeypatch, benchmark, **values):
    for name, value in values.items():
        monkeypatch.setattr(import_module(f"unprompt.bench.{benchmark}"), name, value)


def test_rows_of_one_prompt_do_not_narrow_the_interval():
    values, prompts = np.linspace(0, 1, 20), np.arange(20)
    assert interval(values.repeat(50), prompts.repeat(50)) == pytest.approx(
        interval(values, prompts)
    )
    assert interval(values, prompts) == pytest.approx((0.37, 0.63), abs=0.02)


def test_token_f1():
    assert token_f1("Make it rhyme.", "make it") == 0.8


def test_an_answer_is_named_if_it_has_the_family_of_a_true_intent():
    truths = ["Cut it down to a tweet.", "Use the past tense.", "Rewrite this as Gollum."]
    assert names_an_intent(["Summarize this."] * 3, truths) == [True, False, None]


def test_calibration_compares_each_fifth():
    confidences = [0.9, 0.9, 0.7, 0.7, 0.5, 0.5, 0.3, 0.3, 0.1, 0.1, 0.8]
    right = [True, True, True, True, True, False, False, False, False, False, None]
    expected = "0.10: 0%, 0.30: 0%, 0.50: 50%, 0.70: 100%, 0.90: 100%; mean gap 0.160"
    assert calibration(confidences, right) == expected


def test_quality_scores_every_method_and_leaves_out_known_pairs(small_bank, known, fresh, tmp_path):
    test = pl.concat([known[:2], fresh.gather_every(4)])
    report = bench.quality(
        small_bank,
        test,
        tmp_path,
        predictions={"oracle": test},
        efforts=[2],
        encoders=[MODEL],
        hint="id",
    )
    scores = dict(report.table.select("method", "score").rows())
    assert scores["oracle (given)"] == pytest.approx(1)
    assert scores[READABLE] > scores["constant"] + 0.2
    assert {
        "plain pipeline",
        "+ fusion (leaderboard mode)",
        "+ ensemble",
        "effort 2",
        f"readable, {MODEL}",
    } < scores.keys()
    named = dict(report.table.select("method", "named").rows())
    assert (named["oracle (given)"], named["constant"]) == (1, 0)
    assert "2 more were left out" in str(report)
    assert len(pl.read_parquet(tmp_path / "rows.parquet")) == 7 * len(scores)
    assert (tmp_path / "quality.png").read_bytes().startswith(b"\x89PNG")


def test_speed_says_how_many_times_as_fast_each_method_is(small_bank, monkeypatch):
    """The clock is scripted: a call of the plain pipeline takes 40 ms, and any other 5 ms."""

    def seconds(work, *arguments):
        work(*arguments)
        return 0.04 if isinstance(getattr(work, "__self__", None), PlainPipeline) else 0.005

    override(monkeypatch, "speed", seconds=seconds, _STARTS=1, _PLAIN_INDEX=16)
    report = bench.speed(bank=small_bank, rows=3)
    assert report.methods.row(1) == pytest.approx(("readable", 5, 5, 600, 8, 8))
    assert report.stages.shape == (4, 6)
    assert report.stages.drop("ms a pair").min_horizontal().min() > 0
    assert report.jobs["pairs"].to_list() == [3] * 5
    assert report.starts["peak MB"].min() > 50


def test_only_an_answer_that_stands_out_for_its_own_prompt_is_identified():
    truths = np.eye(40, dtype=np.float32)
    assert identified(truths, truths).mean() == 1
    assert identified(np.ones_like(truths), truths).mean() == 0
    guesses = np.random.default_rng(0).normal(size=(4000, 40))
    assert identified(guesses, np.tile(truths, (100, 1))).mean() == pytest.approx(0.06, abs=0.02)


def test_scale_reports_each_step_as_a_ratio(starter, monkeypatch):
    """The clock is scripted: a pair takes longer each time that its length grows tenfold."""

    def seconds(work, *arguments):
        work(*arguments)
        return {4: 0.002, 5: 0.01, 6: 0.12}.get(len(str(len(str(arguments[0])))), 1)

    override(monkeypatch, "scale", seconds=seconds, _AWKWARD=["</summary>", "猫"])
    report = bench.scale([20], prompts=5, rows=2)
    assert report.banks.select("pairs", "recall@10").rows() == [(20, None)]
    assert report.awkward["piece"].to_list() == ["'</summary>'", "'猫'"]
    assert report.tables["rows"].to_list() == [2, 20]
    assert report.texts["× ms"][1:].to_list() == pytest.approx([5, 12])


def test_the_language_model_has_rows_of_its_own(small_bank, fresh, gguf):
    report = bench.quality(small_bank, fresh, rows=1, plain=False, model=gguf)
    timed = report.table.drop_nulls("ms")["method"]
    assert (timed.str.contains("model alone").sum(), timed.str.contains("polished").sum()) == (2, 1)
    assert report.facts[-1].startswith("Polish changed")


def test_synthetic_pairs_have_the_stated_size():
    pairs = synthetic(300, 120)
    assert pairs["rewrite_prompt"].n_unique() == 120
    assert set(pairs["original_text"].str.split(" ").list.len()) == {100}


def test_one_table_is_split_by_prompt(five):
    report = bench.quality(five, split=0.5, rows=3, plain=False)
    assert not report.rows["seen"].any()
    assert report.facts[0].startswith("3 pairs")


def test_many_measures_each_job_against_the_true_prompts(starter):
    texts = synthetic(200, 1, words=24)["original_text"]
    rows = [(text, text.upper(), "Write this in capitals.") for text in texts[:100]]
    rows += [(text, " ".join(text.split()[:8]), "Shorten this.") for text in texts[100:]]
    table = pl.DataFrame(rows, ["original_text", "rewritten_text", "rewrite_prompt"], orient="row")
    report = bench.many(table, prompts=["capitals", "Shorten"], draws=1, device="cpu")
    means = dict(report.trials.group_by("figure").agg(pl.mean("value")).rows())
    assert "| compare | two prompts differ | 1.000 | 1 |" in str(report)
    assert means["two samples of one prompt differ"] == 0
    assert means["one change is found, and placed"] == 1
    assert means["adjusted Rand index"] > 0.7
    assert means["a row of another prompt is flagged"] > 0.9
    assert means["a row of its own prompt is flagged"] < 0.2


def test_many_says_what_its_table_lacks(five, monkeypatch):
    with pytest.raises(InputError, match="each with 100 rows or more"):
        bench.many(five)
    override(monkeypatch, "many", _LOG=40)
    with pytest.raises(InputError, match="'e' is part of 5 prompts"):
        bench.many(five, prompts=["e"])
