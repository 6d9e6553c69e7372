"""FIT_VERSION changes whenever a fit does, so that no stale bank can load.

Small banks are fitted, and each stored array is compared with fit_version.json. After raising the
version, or editing the starter bank, run scripts/pretrain and record them again:
UNPROMPT_RECORD=1 scripts/test -k changed_fit
"""

import json
import os
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from unprompt.index.bank import text_vectors
from unprompt.index.models.runtime import Runtime
from unprompt.retriever import Recoverer, bank
from unprompt.retriever.fitting import known_pairs, pretrained, refresh

RECORD = Path(__file__).with_name("fit_version.json")
MINI_LM = "sentence-transformers/all-MiniLM-L6-v2"
# These are fitted to shortlists, where each CPU may break a near tie differently.
AFTER_TIES = re.compile(r"ranker|confidence|expected_score|carrier_set")


def awkward_rows(texts):
    """One row for each way in which reading a pair goes further than its words."""
    long, other = (" ".join(texts[side][:30]) for side in ("original_text", "rewritten_text"))
    rows = [
        ("It rains.", "Sure, here is a poem:\nRain, again.", "Make a poem."),
        ("It rains.", "I cannot rewrite this text.", "Make a poem."),
        ("It rains.", "It rains. ", "Make a poem."),
        ("We recieve teh mail at noon.", "We receive the mail at noon.", "Fix the typos."),
        ("The gate is locked at dusk.", "Locked at dusk.", "Cut: The gate is locked at dusk."),
        ("明天下雨，记得带伞。", "明日有雨，请携带雨具 ☔", "改正式"),
        (long, other, "Change all of it."),
        (f"{long} We left.", f"{long} Arr, we sailed!", "Change the end."),
        (None, None, "Make it sad."),
    ]
    return pl.DataFrame(rows, ["original_text", "rewritten_text", "rewrite_prompt"], orient="row")


def summary(folder):
    """For each stored part, numbers that move when its values or their order do."""
    [contents] = folder.glob("derived/*/values.json")
    parts = {file.stem: np.load(file) for file in contents.parent.glob("*.npy")}
    parts |= {file.name: file.stat().st_size for file in contents.parent.glob("*.faiss")}
    for name, value in json.loads(contents.read_text()).items():
        items = value.items() if isinstance(value, dict) else [("", value)]
        parts |= {f"{name} {key}".strip(): item for key, item in items}
    found = {}
    for name, value in sorted(parts.items()):
        array = np.array(list(value.encode()) if isinstance(value, str) else value, float)
        size = np.linalg.norm(array)
        # The size alone would miss a change of order, and is constant for unit vectors.
        direction = array.ravel() @ np.sin(np.arange(array.size)) / max(size, 1e-9)
        direction = 0 if AFTER_TIES.search(name) else round(direction / 10, 4)
        found[name] = [*array.shape, float(f"{size:.7g}"), direction]
    return found


@pytest.fixture
def in_float32(monkeypatch):
    """int8 rounds differently on each CPU."""
    start = Runtime.__init__
    monkeypatch.setattr(
        Runtime, "__init__", lambda self, model, *_: start(self, model, "cpu", True)
    )


def test_a_changed_fit_has_a_new_version(in_float32, root, known, tmp_path, monkeypatch):
    everyday = pl.read_ndjson(root / "bench/everyday.jsonl")
    bank.build([everyday[:60], awkward_rows(everyday)], tmp_path / "open", starter="answer")
    bank.build(known, tmp_path / "closed", starter="learn", encoder=MINI_LM)
    monkeypatch.setattr(known_pairs, "MOST_SAMPLED", 40)
    bank.build(known, tmp_path / "chunked", starter="none")
    fits = {
        f"{kind}: {name}": numbers
        for kind in ("open", "closed", "chunked")
        for name, numbers in summary(tmp_path / kind).items()
    }
    record, version = json.loads(RECORD.read_text()), pretrained.source_digest()
    if os.environ.get("UNPROMPT_RECORD") and record["version"] != version:
        record = {"version": version} | fits
        lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in record.items())
        RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert record.pop("version") == version, "Record the new version: see above."
    changed = [
        (name, record.get(name), fits.get(name))
        for name in record | fits
        for slack in [0.08 if AFTER_TIES.search(name) else 2e-3]
        if fits.get(name) != pytest.approx(record.get(name), rel=slack, abs=slack)
    ]
    assert not changed, "The fit has changed. Raise FIT_VERSION, and record it: see above."


def test_a_new_version_fits_again_and_embeds_the_pairs_again(known, tmp_path, monkeypatch):
    bank.build(known[:3], tmp_path / "b", starter="none", encoder=MINI_LM)
    embedded, embed = [], text_vectors.differences
    monkeypatch.setattr(text_vectors, "differences", lambda *a: embedded.extend(a[0]) or embed(*a))
    before = Recoverer.load(tmp_path / "b").identity
    assert not embedded
    shipped = refresh.pretrained(None)
    monkeypatch.setattr(refresh, "pretrained", lambda _: shipped)
    for module in (known_pairs, pretrained):
        monkeypatch.setattr(module, "FIT_VERSION", module.FIT_VERSION + 1)
    assert Recoverer.load(tmp_path / "b").identity != before
    assert len(embedded) == 3
