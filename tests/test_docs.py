"""The manual's examples run. To write docs/commands.md again: python tests/test_docs.py"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from typer.main import get_command
from typer.testing import CliRunner
from unprompt.app.cli import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These take minutes or gigabytes. Their options are checked here, and they run small elsewhere.
ONLY_PARSED = re.compile(
    r"unprompt (serve|bench|data dedup|bank (tune|pack|evolve))|--polish|data/"
)


def commands(group=None, path="unprompt"):
    for name, command in (group or get_command(cli)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def reference():
    lines, shared = ["# Commands", "", "This page is written from the commands' own help."], {}
    for path, command in commands():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        names = [p.name.upper() if p.required else f"[{p.name.upper()}]" for p in arguments]
        lines += ["", f"## {' '.join([path, *names])}", "", command.help, ""]
        for p in command.params:
            name = p.name.upper() if p in arguments else ", ".join(p.opts + p.secondary_opts)
            default = "" if p.default is None or p.default is False else f" Default: {p.default}."
            line = f"- `{name}`: {p.help or ''}{default}"
            if p.rich_help_panel == "Tables":
                shared[line] = None
            else:
                lines.append(line)
    return "\n".join([*lines, "", "## Wherever a table is read", "", *shared, ""])


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text("utf-8"), re.S)


@pytest.fixture
def files(starter, known, fresh, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    known.write_csv("known.csv")
    fresh.write_csv("truth.csv")
    fresh[:2].write_csv("more.csv")
    fresh.drop("rewrite_prompt").with_columns(source=pl.lit("mine")).write_csv("pairs.csv")
    Path("prompts.csv").write_text("prompt\nMake it sad.\n")
    Path("notes.txt").write_text("The lighthouse was built by Ines Roca.")


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text("utf-8") == reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, files):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if line.startswith("unprompt ") and ONLY_PARSED.search(line):
            path, command = next(c for c in commands() if f"{line} ".startswith(f"{c[0]} "))
            command.make_context(path, shlex.split(line.removeprefix(path)))
        elif line.startswith("unprompt "):
            result = CliRunner().invoke(cli, shlex.split(line)[1:], catch_exceptions=False)
            assert result.exit_code == 0, line
    for program in blocks(page, "python"):
        if "import ray" not in program:
            exec(program, {})
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_ray_example_runs_on_two_workers(files, need, offline, fresh):
    from importlib.util import find_spec

    need(find_spec("ray"), "Ray")
    # Past a megabyte, Arrow cuts the file into blocks at line ends.
    pl.read_csv("pairs.csv").with_columns(notes=pl.lit("a\n" * 30_000)).write_csv("pairs.csv")
    [example] = [b for b in blocks(ROOT / "docs/python.md", "python") if "import ray" in b]
    start = (
        "import ray; ray.init(num_cpus=2, include_dashboard=False, _node_ip_address='127.0.0.1')"
    )
    check = """
from unprompt.retriever import recover
rows = sorted((row["id"], row["rewrite_prompt"]) for row in answers.take_all())
assert rows == sorted(recover("pairs.csv").select("id", "rewrite_prompt").rows())
"""
    program = [sys.executable, "-c", f"{start}\n{example}{check}"]
    settings = os.environ | {"RAY_USAGE_STATS_ENABLED": "0"}
    subprocess.run([*offline, *program], check=True, env=settings, timeout=240)


if __name__ == "__main__":
    (ROOT / "docs/commands.md").write_text(reference(), "utf-8")
