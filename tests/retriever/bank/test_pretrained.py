import shutil

import numpy as np
from unprompt.index import starter
from unprompt.index.bank import derived
from unprompt.index.bank.intent_index import padded
from unprompt.index.bank.training_set import TrainingSet
from unprompt.index.files import cache_folder
from unprompt.index.intents.asked import asked
from unprompt.index.vectors.arithmetic import unit
from unprompt.retriever import Recoverer
from unprompt.retriever.bank.fit_retrieval import read_changes
from unprompt.retriever.bank.pretrained import Pretrained, shipped_file, source_digest


def test_what_ships_is_what_the_starter_text_gives_today(scorer):
    """If this fails, run scripts/pretrain."""
    shipped, text = (
        derived.load_archive(shipped_file(), Pretrained),
        TrainingSet.of_starter(starter.FOLDER),
    )
    assert shipped.source == source_digest()
    assert shipped_file().stat().st_size < 20e6

    prompts = text.prompts[::150]
    assert np.vecdot(unit(shipped.vectors.restored()[::150]), scorer.encode(prompts)).min() > 0.98
    assert (shipped.asks[::10] == padded([asked(p).intents for p in text.prompts[::10]])).all()

    changes, _ = read_changes(text, np.flatnonzero(text.is_pair)[::20])
    keys = shipped.scaler(changes, scorer, np.zeros((len(changes), 0))).features.keys
    assert np.vecdot(unit(shipped.keys.restored()[::20]), keys).min() > 0.98
    assert shipped.checksums[::20].tolist() == [change.checksum for change in changes]


def test_edited_starter_text_is_learned_afresh(scorer, tmp_path, monkeypatch, notices):
    folder, rows = tmp_path / "starter", starter.pairs(starter.FOLDER).gather_every(40).rows()
    (folder / "pairs").mkdir(parents=True)
    rows.append(("The shop shuts at five.", "Evif ta stuhs pohs eht.", "Mirror my line.", ""))
    blocks = (f"===\n{before}\n>>> {prompt}\n{after}\n" for before, after, prompt, _ in rows)
    (folder / "pairs/all.txt").write_text("".join(blocks), "utf-8")
    for name in ("tuned.json", "pretrained.npz"):
        shutil.copy(starter.FOLDER / name, folder)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/models").symlink_to(cache_folder() / "models")
    monkeypatch.setattr(starter, "FOLDER", folder)
    monkeypatch.setenv("UNPROMPT_CACHE", str(tmp_path / "cache"))

    assert Recoverer.load().recover(*rows[-1][:2]).prompt == "Mirror my line."
    assert "text has changed" in notices.text
