import numpy as np
import polars as pl
import pytest
from unprompt.rerank.leaderboard.tuned_texts import carried_vectors, carriers
from unprompt.retriever import Recoverer, bank


def test_tuning_improves_resumes_and_survives_an_add(own_bank, fresh, five):
    start = bank.tune(own_bank, minutes=0)
    first = bank.tune(own_bank, minutes=0.1)
    assert first.mean_prompt_cosine > start.mean_prompt_cosine
    assert first.carrier_cosine >= start.carrier_cosine
    bank.add(own_bank, fresh[:1])
    assert Recoverer.load(own_bank).recover("", "", "leaderboard").prompt == first.mean_prompt
    assert bank.tune(own_bank, minutes=0).steps == first.steps > 0


def test_a_gpu_s_wide_steps_tune_a_carrier_too(small, monkeypatch):
    """They are taken here on the CPU."""
    scorer, fitted, random = small.scorer, small.banks[0].fitted, np.random.default_rng(0)
    monkeypatch.setattr(scorer.runtime, "on_gpu", True)
    prefixes, targets = (
        fitted.carrier_set.prefixes.take(np.arange(2)),
        fitted.carrier_set.targets[:2],
    )
    start = "Bananas ripen slowly."
    text, merit = next(carriers(start, prefixes, targets, scorer, fitted.effects, random))
    before, after = np.vecdot(carried_vectors([start, text], prefixes, scorer), targets)
    assert merit == pytest.approx(after.mean(), abs=1e-4)
    assert merit > before.mean()


def test_toward_moves_the_mean(own_bank, scorer):
    wanted = ["Translate this into French.", "Translate this into Polish."]
    bank.tune(own_bank, minutes=0, toward=pl.DataFrame({"prompt": wanted}))
    toward = Recoverer.load(own_bank).banks[0].tuned["toward"]
    assert toward == pytest.approx(scorer.encode(wanted).mean(axis=0), abs=1e-5)
