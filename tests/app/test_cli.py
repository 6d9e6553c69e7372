import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version

import polars as pl
import pytest

PAIR = ["--original", "We leave at six.", "--rewritten", "Arr, we set sail at six bells, matey!"]


def test_help_imports_no_heavy_library():
    program = "import sys, unprompt.app.cli; print({'numpy', 'polars', 'faiss'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_it_tells_its_version_and_completes_its_commands(run):
    assert run("--version").stdout == f"unprompt {version('unprompt')}\n"
    typed = {"_UNPROMPT_COMPLETE": "complete_bash", "COMP_WORDS": "unprompt re", "COMP_CWORD": "1"}
    assert run(env=os.environ | typed).stdout.split() == ["recover"]


def test_one_pair_prints_its_prompt_first_or_json(run, starter, tmp_path):
    lines = run("recover", *PAIR).stdout.splitlines()
    assert "pirate" in lines[0]
    (tmp_path / "o").write_text(PAIR[1])
    printed = json.loads(
        run("recover", "--original-file", tmp_path / "o", *PAIR[2:], "--json").stdout
    )
    assert printed["prompt"] == lines[0]
    assert printed["evidence"]["spans"]


def test_a_table_goes_through_pipes_and_is_scored(run, small_bank, fresh, tmp_path):
    done = run("recover", "-", "--bank", small_bank, input=fresh.write_csv(separator=";"))
    assert done.stderr == "28 rows: 28 recovered.\n"
    fresh.write_parquet(tmp_path / "truth.parquet")
    scored = run(
        "score", "-", tmp_path / "truth.parquet", "-o", tmp_path / "rows.csv", input=done.stdout
    )
    mean = float(scored.stdout.splitlines()[-1])
    assert mean == pytest.approx(pl.read_csv(tmp_path / "rows.csv")["score"].mean(), abs=1e-5)
    assert mean > 0.9


def test_a_text_sends_no_escape_code_to_the_terminal(run, small_bank):
    words = ["--original", "a b c", "--rewritten", "red\x1b[31m\x1b[2J text", "--bank", small_bank]
    assert "\x1b" not in run("recover", *words).stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("recover", "--original and --rewritten"),
        ("recover --original a", "--rewritten"),
        ("recover missing.csv", "Cannot read missing.csv"),
        ("recover half.csv", "--rewritten-column"),
        ("recover t.csv -o t.csv", "also an input"),
        ("recover t.csv -o out.doc", ".csv"),
        ("recover t.csv -o nowhere/out.csv", "folder that exists"),
        ("recover t.csv --bank nothing", "not a bank"),
        ("recover t.csv --top 0", "from 1 to 20"),
        ("recover t.csv --group-by team", "no column 'team'"),
        ("recover t.csv --encoding klingon", "Unknown encoding"),
        ("bank build t.csv -o b", "--prompt-column"),
        ("bank tune starter", "comes tuned"),
        ("bank tune starter -o t.csv", ".json"),
        ("data sample t.csv -n 5", "Lower --rows"),
        ("serve --host 0.0.0.0", "UNPROMPT_TOKEN"),
    ],
)
def test_bad_input_gets_one_line_with_the_remedy(run, words, message, tmp_path):
    (tmp_path / "t.csv").write_text("id,original_text,rewritten_text\n1,a,b\n")
    (tmp_path / "half.csv").write_text("original\na\n")
    [line] = run(*words.split(), fails=True, cwd=tmp_path).stderr.splitlines()
    assert message in line
    assert sorted(path.name for path in tmp_path.iterdir()) == ["half.csv", "t.csv"]


@pytest.mark.parametrize("words", ["recover", "recover --json", "data sample -n 1", "data clean"])
def test_control_codes_reach_a_pipe_but_not_a_terminal(starter, run, command, faults, words):
    pty = pytest.importorskip("pty")
    words = [*words.split(), faults / "escapes.jsonl"]
    assert "\x9b" in run(*words).stdout
    ours, theirs = pty.openpty()
    with subprocess.Popen([*command, *words], stdout=theirs):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error
            while block := os.read(ours, 1 << 16):
                shown += block
    os.close(ours)
    assert "\\u001b]0;TITLE\\u0007" in shown.decode()
    assert not {"\x1b", "\x07", "\x9b"} & set(shown.decode())
