import polars as pl
import pytest
from unprompt.index.tables import read_table
from unprompt.retriever import InputError, Recoverer, options, recover
from unprompt.retriever.batch import workers
from unprompt.retriever.options import Options
from unprompt.retriever.pipeline import Pipeline

PROMPT = "rewrite_prompt"


@pytest.mark.parametrize("kind", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
def test_one_row_comes_out_for_each_row_in(small, fresh, kind, tmp_path):
    pairs = fresh[:3].with_columns(id=pl.Series(["007", "-1", "007"]))
    pairs[1, "rewritten_text"] = None
    counts = recover(pairs, tmp_path / f"out.{kind}", bank=small)
    answers = read_table(tmp_path / f"out.{kind}")
    assert answers.columns == ["id", PROMPT, "confidence", "note"]
    assert answers["id"].to_list() == ["007", "-1", "007"]
    assert str(counts) == "3 rows: 2 recovered; the mean prompt for 1 empty text."
    assert [path.name for path in tmp_path.iterdir()] == [f"out.{kind}"]


def test_a_true_prompt_in_the_input_is_never_read(small, fresh):
    lies = fresh.with_columns(pl.col(PROMPT).reverse())
    assert recover(lies, bank=small).equals(recover(fresh.drop(PROMPT), bank=small))


def test_columns_follow_the_mode_and_the_options(small, fresh):
    assert recover(fresh[:2].drop("id"), bank=small, mode="leaderboard")["id"].to_list() == [0, 1]
    assert recover(fresh[:0], bank=small, mode="leaderboard").columns == ["id", PROMPT]
    answers = recover(fresh, bank=small, top=2, keep_columns=[PROMPT], id_column="id")
    assert answers.columns[4:] == [f"{PROMPT}_2", "confidence_2", f"input_{PROMPT}"]


def test_a_group_shares_its_answer_and_rows_with_no_group_stand_alone(small, fresh):
    pairs = fresh.sample(fraction=1, shuffle=True, seed=0).with_columns(team=PROMPT)
    assert recover(pairs, bank=small, group_by="team")[PROMPT].equals(pairs[PROMPT])
    loose = pairs.with_columns(team=None)
    assert recover(loose, bank=small, group_by="team").equals(recover(loose, bank=small))


def test_a_spent_time_limit_means_no_effort(starter, fresh):
    hurried = recover(fresh[:4], bank=starter, mode="leaderboard", effort=500, time_limit=0)
    assert hurried.equals(recover(fresh[:4], bank=starter, mode="leaderboard", effort=0))


def test_workers_give_the_same_rows(small, five, monkeypatch):
    expected = recover(five, bank=small)
    monkeypatch.setattr(options, "BATCH", 30)
    monkeypatch.setattr(workers, "WORTH_WORKERS", 0)
    assert recover(five, bank=small).equals(expected)


def test_beside_a_simulated_gpu_only_model_runs_limit_the_workers(small, monkeypatch):
    monkeypatch.setattr("unprompt.index.models.devices.gpu_present", lambda: True)
    monkeypatch.setattr(workers, "gpu_bytes", lambda: 16 * 10**9)
    monkeypatch.setenv("OMP_NUM_THREADS", "16")
    auto = Recoverer(small.banks, small.scorer, "auto")
    plans = [
        workers.plan_workers(auto, Options(mode), 10**6, False)
        for mode in ("readable", "leaderboard")
    ]
    assert [(shared.device, count) for shared, count in plans] == [("cpu", 16), ("auto", 4)]


def test_slow_rows_are_saved_in_smaller_pieces():
    choices = Options(), Options("leaderboard"), Options("leaderboard", effort=500)
    assert [choice.batch_size for choice in choices] == [128, 64, 8]


@pytest.mark.parametrize(("top", "redone"), [(1, 8), (2, 28)])
def test_only_the_same_job_resumes(small, fresh, tmp_path, monkeypatch, top, redone):
    calls, answer = [], Pipeline.word

    def counted(*arguments):
        calls.append(1)
        if len(calls) == 25 and not (tmp_path / "stopped").exists():
            (tmp_path / "stopped").touch()
            raise KeyboardInterrupt
        return answer(*arguments)

    expected = recover(fresh, bank=small, top=top)
    monkeypatch.setattr(options, "BATCH", 10)
    monkeypatch.setattr(Pipeline, "word", counted)
    with pytest.raises(KeyboardInterrupt):
        recover(fresh, tmp_path / "out.parquet", bank=small)
    assert not (tmp_path / "out.parquet").exists()
    calls.clear()
    recover(fresh, tmp_path / "out.parquet", bank=small, top=top)
    assert len(calls) == redone
    assert pl.read_parquet(tmp_path / "out.parquet").equals(expected)


def test_a_text_too_long_for_xlsx_is_refused_before_any_work(tmp_path):
    pairs = pl.DataFrame({"original": ["x" * 40_000], "rewritten": ["y"]})
    with pytest.raises(InputError, match="32,767"):
        recover(pairs, tmp_path / "out.xlsx", bank="never opened", keep_columns=["original"])
