"""With torch and its kin out of reach, as they are without the extra `models`."""

import os
import subprocess
import sys

from unprompt.index.errors import install_command
from unprompt.index.models import published
from unprompt.retriever import bank

WITHOUT_TORCH = """
import sys
from importlib.machinery import PathFinder
find, hidden = PathFinder.find_spec, ("torch", "transformers", "sentence_transformers")
PathFinder.find_spec = lambda name, *rest: None if name in hidden else find(name, *rest)
from unprompt.retriever import *
from unprompt.retriever import data
"""


def python(program, cache):
    words, settings = (
        [sys.executable, "-c", WITHOUT_TORCH + program],
        {"UNPROMPT_CACHE": str(cache)},
    )
    return subprocess.check_output(words, env=os.environ | settings, text=True).splitlines()


def test_the_default_models_run_from_an_empty_cache(scorer, root, tmp_path):
    program = f"""
import pathlib
recoverer, pair = Recoverer.load(device="cpu"), ("It is good.", "Es ist sehr gut, mein Freund.")
print(recoverer.recover(*pair).prompt)
print(len(list(pathlib.Path({str(tmp_path)!r}).rglob("*.onnx"))))
print(recoverer.recover(*pair, "leaderboard").prompt)
print(bank.build({str(root / "examples/templates.csv")!r}, {str(tmp_path / "b")!r}).pairs)
print(ask("Who built it?", {{"a": "The mill was built by Ines Roca."}})[0].answer)
"""
    readable, graphs, leaderboard, pairs, answer = python(program, tmp_path)
    assert "German" in readable
    assert graphs == "1"  # a readable answer needs the pair encoder alone
    assert leaderboard.startswith(readable.rstrip("."))
    assert (pairs, answer) == ("100", "Ines Roca")


def test_a_bank_of_another_encoder_shows_and_exports_and_names_the_extra(known, tmp_path):
    from sentence_transformers import SentenceTransformer

    folder = tmp_path / "b"
    SentenceTransformer(published.MINI_LM).save(str(tmp_path / "mine"))
    bank.build(known[:5], folder, encoder=str(tmp_path / "mine"), starter="none")
    program = f"""
print(bank.info({str(folder)!r}).pairs, len(bank.export({str(folder)!r})))
try:
    Recoverer.load({str(folder)!r})
except ModelError as error:
    print(error)
"""
    counts, message = python(program, tmp_path / "cache")
    assert counts == "5 5"
    assert message.endswith(install_command("models"))
