"""The manual's examples run. To write the two references again: python tests/test_docs.py"""

import dataclasses
import inspect
import os
import re
import shlex
import subprocess
import sys
from functools import cached_property
from pathlib import Path

import polars as pl
import pytest
from typer.main import get_command
from typer.testing import CliRunner
from unprompt import retriever
from unprompt.app.cli import cli
from unprompt.index.bank.pair_index import KnownPair
from unprompt.rerank.evidence.report import Claim, Evidence, Span
from unprompt.retriever.audits.ask import Passage
from unprompt.retriever.audits.findings import Degree, Difference, Part, Period, PromptGroup
from unprompt.retriever.bank.check import Check
from unprompt.retriever.bank.info import Info
from unprompt.retriever.batch.table import Counts
from unprompt.retriever.score import Score
from unprompt.retriever.tables import Reading
from unprompt.retriever.tables.cleaning import Cleaned

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These take minutes or gigabytes. Their options are checked here, and they run small elsewhere.
ONLY_PARSED = re.compile(
    r"unprompt (serve|bench|data dedup|bank (tune|pack|evolve))|--polish|data/"
)
FIELD = re.compile(r"^((?:    #.*\n)*)    ([a-z]\w*): [^#\n]*(#.*)?$", re.M)
INTERNAL = """Recoverer.for_job Recoverer.reopener Recoverer.observe Recoverer.identity
    Recovery.led_by Polisher.polish""".split()
PARTS_OF_RESULTS = [Claim, Evidence, Span, KnownPair, Passage, Score, Cleaned, Counts, Info, Check]
PARTS_OF_RESULTS += [Degree, Difference, Part, Period, PromptGroup]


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


def python_reference():
    def entry(name, thing, level="##"):
        lines = ["", f"{level} {name}", ""]
        if inspect.isfunction(thing) or inspect.ismethod(thing):
            whole = inspect.signature(thing)
            bare = [p.replace(annotation=p.empty) for p in whole.parameters.values()]
            bare = inspect.Signature([p for p in bare if p.name != "self"])
            lines += [f"`{name}{bare}`", ""]
        written = inspect.cleandoc(thing.__doc__ or "")
        summary, _, rest = written.removeprefix(f"{name}(").partition("\n\nArgs:\n")
        lines += [] if written.startswith(f"{name}(") else [summary, ""]
        if rest:
            arguments, *after = rest.split("\n\n")
            for item in re.split(r"\n(?=    \S)", arguments):
                names, _, text = " ".join(item.split()).partition(": ")
                lines += [f"- `{names}`: {text}"]
            lines += ["", *(" ".join(paragraph.split()) for paragraph in after)]
        if dataclasses.is_dataclass(thing):
            source = inspect.getsource(thing).partition("\n    def ")[0]
            for above, field, beside in FIELD.findall(source):
                note = " ".join(f"{above} {beside}".replace("#", "").split())
                lines += [f"- `{field}`{': ' * bool(note)}{note}"]
        if inspect.isclass(thing):
            for member, value in vars(thing).items():
                if member.startswith(("_", "from_")) or f"{name}.{member}" in INTERNAL:
                    continue
                if isinstance(value, property | cached_property):
                    lines += [
                        f"- `{member}`: {' '.join((value.__doc__ or '').split())}".rstrip(": ")
                    ]
                elif callable(value) or isinstance(value, classmethod):
                    lines += entry(f"{name}.{member}", getattr(thing, member), "###")
            if "__call__" in vars(thing) or thing is retriever.Polisher:
                special = "__call__" if "__call__" in vars(thing) else "__init__"
                lines += entry(f"{name}.{special}", getattr(thing, special), "###")
        return lines

    public = {name: getattr(retriever, name) for name in retriever.__all__}
    public |= {f"bank.{name}": getattr(retriever.bank, name) for name in retriever.bank.__all__}
    public |= {f"data.{n}": getattr(retriever.data, n) for n in commands_under("data")}
    public |= {kind.__name__: kind for kind in PARTS_OF_RESULTS}
    lines = [
        "# Python reference",
        "",
        "This page is written from the code of `unprompt.retriever`.",
    ]
    lines += [f"`**reading` stands for `{'`, `'.join(Reading.__annotations__)}`."]
    for name in sorted(public, key=lambda name: (name[0].isupper(), name)):
        lines += [] if inspect.ismodule(public[name]) else entry(name, public[name])
    return re.sub(r"\n{3,}", "\n\n", "\n".join([*lines, ""]))


def commands_under(group):
    return [path.split()[-1] for path, _ in commands() if path.split()[1] == group]


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text("utf-8"), re.S)


@pytest.fixture
def files(starter, known, fresh, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "datasets")
    Path("examples").symlink_to(ROOT / "examples")
    known.write_csv("known.csv")
    fresh.write_csv("truth.csv")
    fresh[:2].write_csv("more.csv")
    fresh.drop("rewrite_prompt").with_columns(source=pl.lit("mine")).write_csv("pairs.csv")
    Path("prompts.csv").write_text("prompt\nMake it sad.\n")
    Path("notes.txt").write_text("The lighthouse was built by Ines Roca.")


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text("utf-8") == reference()


def test_the_python_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text("utf-8") == python_reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    named = re.findall(
        r"`((?:index|rerank|retriever|bench|app|tests)/[\w/.-]*)`", page.read_text("utf-8")
    )
    assert [path for path in named if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, files):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if line.startswith("unprompt ") and ONLY_PARSED.search(line):
            path, command = next(c for c in commands() if f"{line} ".startswith(f"{c[0]} "))
            command.make_context(path, shlex.split(line.removeprefix(path)))
        elif line.startswith("unprompt "):
            result = CliRunner().invoke(
                cli, shlex.split(line, comments=True)[1:], catch_exceptions=False
            )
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
    (ROOT / "docs/reference.md").write_text(python_reference(), "utf-8")
