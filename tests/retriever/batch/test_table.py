import os
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest
from unprompt.index.encoder.pair_encoder import PairEncoder
from unprompt.retriever import InputError, Recoverer, bank, options, recover
from unprompt.retriever.fitting.models import Models
from unprompt.retriever.options import Options
from unprompt.retriever.pipeline import Pipeline
from unprompt.retriever.results import Recovery
from unprompt.retriever.tables import read_table
from unprompt.retriever.workers import pool as workers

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


def test_workers_feed_their_parent_s_gpu(small, five, monkeypatch):
    """The parent's CPU stands in for the GPU, and takes the padded batches that one would get."""
    models = Models("auto")
    models.encoder = PairEncoder("cpu", exact=True)
    runtime, shapes = models.encoder.runtime, []
    runtime.on_gpu, runtime.batch_tokens, run = True, 4096, runtime.run
    recoverer = Recoverer(small.banks, models)
    expected = recoverer.recover_many(five[:60], "leaderboard", effort=2)
    monkeypatch.setattr(runtime, "run", lambda *a: shapes.append(a[0].shape) or run(*a))
    monkeypatch.setattr(options, "BATCH", 30)
    monkeypatch.setattr(workers, "WORTH_WORKERS", 0)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(Pipeline, "run", None)  # in this process alone
    found = recoverer.recover_many(five[:60], "leaderboard", effort=2)
    assert sum(rows for rows, _ in shapes) == 60 > len(shapes)
    assert [r.candidates[0].prompt for r in found] == [r.candidates[0].prompt for r in expected]
    assert found[0].evidence.neighbours[0].prompt == found[0].candidates[0].prompt


def test_a_bank_that_changed_since_it_was_opened_gets_no_workers(own_bank, fresh, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "16")
    recoverer = Recoverer.load(own_bank)
    assert [workers.count_workers(recoverer, Options(), n) for n in (1000, 10**5)] == [1, 16]
    bank.add(own_bank, fresh[:1])
    assert workers.count_workers(recoverer, Options(), 10**5) == 1


def test_slow_rows_are_saved_in_smaller_pieces():
    choices = Options(), Options("leaderboard", effort=3), Options("leaderboard", effort=500)
    assert [choice.batch_size for choice in choices] == [128, 61, 8]


@pytest.mark.parametrize(("top", "redone"), [(1, 8), (2, 28)])
def test_only_the_same_job_resumes(small, fresh, tmp_path, stopping, top, redone):
    expected = recover(fresh, bank=small, top=top)
    calls = stopping(25)
    with pytest.raises(KeyboardInterrupt):
        recover(fresh, tmp_path / "out.parquet", bank=small)
    assert not (tmp_path / "out.parquet").exists()
    recover(fresh, tmp_path / "out.parquet", bank=small, top=top)
    assert len(calls) - 25 == redone
    assert pl.read_parquet(tmp_path / "out.parquet").equals(expected)


def test_a_text_too_long_for_xlsx_is_refused_before_any_work(tmp_path):
    pairs = pl.DataFrame({"original": ["x" * 40_000], "rewritten": ["y"]})
    with pytest.raises(InputError, match="32,767"):
        recover(pairs, tmp_path / "out.xlsx", bank="never opened", keep_columns=["original"])


@pytest.fixture
def stopping(monkeypatch):
    """Pieces of ten rows, and a Ctrl-C at the answer of a given number. Returns the calls."""

    def at(number):
        calls, answer = [], Recovery.from_answer

        def counted(*arguments):
            calls.append(1)
            if len(calls) == number:
                raise KeyboardInterrupt
            return answer(*arguments)

        monkeypatch.setattr(options, "BATCH", 10)
        monkeypatch.setattr(Recovery, "from_answer", counted)
        return calls

    return at


def test_groups_resume_and_a_damaged_piece_is_redone(small, fresh, tmp_path, stopping):
    pairs, out = fresh.with_columns(team=pl.int_range(len(fresh)) % 14), tmp_path / "out.parquet"
    expected = recover(pairs, bank=small, group_by="team")
    calls = stopping(12)
    with pytest.raises(KeyboardInterrupt):
        recover(pairs, out, bank=small, group_by="team")
    first, _ = sorted(tmp_path.rglob("*.piece"))
    first.write_bytes(first.read_bytes()[:-9] + b"\0" * 9)
    recover(pairs, out, bank=small, group_by="team")
    assert len(calls) - 12 == 5 + 4  # the damaged piece's groups, and the unfinished one's
    assert pl.read_parquet(out).equals(expected)


def test_rows_of_a_file_with_no_ids_cannot_take_anothers(small, fresh):
    files = [fresh[:2].drop("id"), fresh[:2].with_columns(id=pl.Series([1, 0]))]
    assert recover(files, bank=small)["id"].to_list() == ["row-0", "row-1", "1", "0"]


def test_a_time_limit_keeps_the_workers(small, fresh, monkeypatch):
    monkeypatch.setattr(options, "BATCH", 10)
    monkeypatch.setattr(workers, "WORTH_WORKERS", 0)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    expected = recover(fresh, bank=small, mode="leaderboard", effort=0)
    monkeypatch.setattr(Pipeline, "run", None)  # in this process alone
    assert recover(fresh, bank=small, mode="leaderboard", time_limit=0).equals(expected)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_killed_run_leaves_no_worker_and_no_text(command, small_bank, five, tmp_path):
    five.write_csv(tmp_path / "pairs.csv")
    (tmp_path / "tmp").mkdir()
    words = ["recover", "pairs.csv", "--bank", small_bank, "--mode=leaderboard", "--effort=99"]
    settings = os.environ | {"TMPDIR": str(tmp_path / "tmp"), "OMP_NUM_THREADS": "2"}
    run = subprocess.Popen([*command, *words], cwd=tmp_path, env=settings)

    def alive():
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                is_worker = b"LokyProcess" in (process / "cmdline").read_bytes()
                found.append(is_worker and (process / "cwd").resolve() == tmp_path)
            except OSError:
                continue
        return sum(found)

    def eventually(count):
        return any(alive() == count or time.sleep(0.1) for _ in range(600))

    assert eventually(2)
    run.kill()
    run.wait()
    assert eventually(0)
    assert not [file for file in (tmp_path / "tmp").rglob("*") if file.is_file()]


@pytest.mark.parametrize(
    "option",
    [{"effort": 0}, {"time_limit": 9}, {"model": "a.gguf"}, {"polish_below": 0.5}, {"json": True}],
)
def test_an_option_that_would_be_ignored_is_an_error(fresh, option, tmp_path):
    [name] = option
    with pytest.raises(InputError, match=f"--{name.replace('_', '-')} works only"):
        recover(fresh, tmp_path / "out.csv", bank="never opened", **option)
