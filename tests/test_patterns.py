"""No regular expression in the source takes more than linear time, whatever the text."""

import ast
import importlib
import re
from pathlib import Path
from random import Random
from unittest.mock import patch

import pytest

ROOT = Path(__file__).parents[1]
METHODS = {"match", "fullmatch", "search", "finditer", "findall", "sub", "subn", "split"}
TRIES, REPEATS = 200, 12
AWKWARD = [*'\n a1.*-"<', "\n\n ", "a ", "A. ", ", "]
SOURCES = sorted(
    file
    for folder in ("index", "rerank", "retriever", "app")
    for file in (ROOT / folder).rglob("*.py")
    if re.search(r"^import re$", file.read_text("utf-8"), re.M)
)


@pytest.fixture(scope="module")
def backtracking():
    import runpy

    return runpy.run_path(str(ROOT / "tests/backtracking.py"))


def methods_by_name():
    """How each named pattern is used. One that is only handed on counts as searched for."""
    found = {}
    for folder in ("index", "rerank", "retriever", "app"):
        for file in (ROOT / folder).rglob("*.py"):
            for name, method in re.findall(r"\b([A-Z_]+)\.(\w+)", file.read_text("utf-8")):
                if method in METHODS:
                    found.setdefault((file if name[0] == "_" else None, name), set()).add(method)
    return found


USES = methods_by_name()


def patterns(file):
    """Each with the way that it is applied: compiled at the top, or written into a call."""
    module, made = ".".join(["unprompt", *file.relative_to(ROOT).with_suffix("").parts]), []
    importlib.import_module(module)
    with patch.object(re, "compile", lambda *a, real=re.compile: made.append(real(*a)) or made[-1]):
        names = {"__name__": module, "__package__": module.rpartition(".")[0], "__file__": file}
        exec(file.read_text("utf-8"), names)
    for pattern in (pattern for pattern in made if isinstance(pattern.pattern, str)):
        key = next((key for key, value in names.items() if value is pattern), "_")
        uses = USES.get((file if key[0] == "_" else None, key), {"search"})
        uses = {"fullmatch"} if pattern in names.get("_FRAMES", ()) else uses
        yield from ((pattern, use) for use in {u if "match" in u else "search" for u in uses})
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        if called.removeprefix("re.") in METHODS and called.startswith("re."):
            named = re.findall(r"\bre\.([A-Z]+)\b", ast.unparse(node))
            flags = sum(getattr(re, flag) for flag in set(named))
            # A local name in a pattern stands for a word that the code found.
            local = {n.id: "word" for n in ast.walk(node.args[0]) if isinstance(n, ast.Name)}
            yield re.compile(eval(ast.unparse(node.args[0]), local | names), flags), called[3:]


def worst_growth(backtracking, pattern, method):
    """Of the steps, when a stretch of a nearly matching text is repeated four times as often."""
    machine, random, worst = backtracking["Machine"](pattern), Random(pattern.pattern), (0, "")
    for _ in range(TRIES):
        text = "".join(backtracking["sample"](machine.tree, random))[:60] or " "
        start = random.choice([0, random.randrange(len(text))])
        end = start + random.choice([1, 2, random.randint(1, len(text))])
        pump = random.choice([text[start:end], random.choice(AWKWARD)])
        short, long = (text[:start] + pump * n + "\0" for n in (REPEATS, 4 * REPEATS))
        growth = machine.steps(long, method) / (machine.steps(short, method) + len(short))
        worst = max(worst, (growth, short[:80]))
    return worst


@pytest.mark.parametrize("file", SOURCES, ids=lambda file: file.relative_to(ROOT).as_posix())
def test_four_times_the_text_takes_about_four_times_the_steps(backtracking, file):
    found = [
        (p.pattern[:70], use, *worst_growth(backtracking, p, use)) for p, use in patterns(file)
    ]
    assert not (slow := [row for row in found if row[2] > 7]), "\n".join(map(repr, slow))


@pytest.mark.parametrize("slow", [r"</summary>(?s:.*?)</details>", r"\s+$", r"(?m)^\W*chorus"])
def test_a_quadratic_pattern_is_found_out(backtracking, slow):
    assert worst_growth(backtracking, re.compile(slow), "search")[0] > 7
