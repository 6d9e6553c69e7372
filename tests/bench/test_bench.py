import numpy as np
import polars as pl
import pytest
from unprompt import bench
from unprompt.bench.growth import synthetic
from unprompt.bench.plain import MODEL
from unprompt.bench.stages import READABLE
from unprompt.bench.statistics import interval, token_f1


def test_rows_of_one_prompt_do_not_narrow_the_interval():
    values, prompts = np.linspace(0, 1, 20), np.arange(20)
    assert interval(values.repeat(50), prompts.repeat(50)) == pytest.approx(
        interval(values, prompts)
    )
    assert interval(values, prompts) == pytest.approx((0.37, 0.63), abs=0.02)


def test_token_f1():
    assert token_f1("Make it rhyme.", "make it") == 0.8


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
        "+ fusion",
        "+ ensemble",
        "effort 2",
        f"readable, {MODEL}",
    } < scores.keys()
    assert "2 more were left out" in str(report)
    assert len(pl.read_parquet(tmp_path / "rows.parquet")) == 7 * len(scores)
    assert (tmp_path / "quality.png").read_bytes().startswith(b"\x89PNG")


def test_speed_reports_each_method_against_the_plain_pipeline(small_bank):
    report = bench.speed(bank=small_bank, rows=3)
    plain, readable = report.methods.rows(named=True)[:2]
    assert readable["× plain, one pair"] == pytest.approx(
        plain["median ms"] / readable["median ms"]
    )
    assert (len(report.stages), len(report.starts)) == (5, 2)


def test_scale_reports_each_step_as_a_ratio(starter):
    report = bench.scale([20], prompts=5, rows=2)
    assert report.banks.select("pairs", "recall@10").rows() == [(20, 1)]
    assert report.tables["rows"].to_list() == [2, 20]
    assert report.texts["× ms"][2] == report.texts["ms"][2] / report.texts["ms"][1]


def test_the_language_model_has_rows_of_its_own(small_bank, fresh, gguf):
    report = bench.quality(small_bank, fresh, rows=1, plain=False, model=gguf)
    timed = report.table.drop_nulls("ms")["method"]
    assert (timed.str.contains("model alone").sum(), timed.str.contains("polished").sum()) == (2, 1)
    assert report.facts[-1].startswith("Polish changed")


def test_synthetic_pairs_have_the_stated_size():
    pairs = synthetic(300, 120)
    assert pairs["rewrite_prompt"].n_unique() == 120
    assert set(pairs["original_text"].str.split(" ").list.len()) == {100}


def test_one_table_is_split_by_prompt(starter, five):
    report = bench.quality(five, split=0.5, rows=3, plain=False)
    assert not report.rows["seen"].any()
    assert report.facts[0].startswith("3 pairs")
