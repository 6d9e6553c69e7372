from collections import Counter
from random import Random

import numpy as np
import pytest
from unprompt.index import starter
from unprompt.index.encoder import training
from unprompt.index.encoder.examples import MECHANICAL, Examples
from unprompt.index.encoder.weights import SHIPPED, STATUSES, read_weights
from unprompt.index.intents.asked import asked
from unprompt.index.pair import Pair
from unprompt.rerank.evidence.checks import disproves


@pytest.fixture
def few_pairs(small_starter, monkeypatch):
    small_starter(pairs=900)
    monkeypatch.setattr(training, "_STEPS_A_DRAW", 2)
    monkeypatch.setattr(training, "_NEGATIVES", 64)


def test_examples_have_every_status_and_extra_pairs_get_their_share(five):
    examples, random = Examples([five], 0.3), Random(0)
    drawn = [examples.draw(random) for _ in range(4000)]
    assert min(Counter(example.status for example in drawn)[status] for status in STATUSES) > 40
    assert all(bool(e.prompt) == (e.status in ("rewrite", "cut off")) for e in drawn)
    extra = set(five["rewritten_text"])
    share = np.mean([examples.draw_pair(random).rewritten in extra for _ in range(4000)])
    assert share == pytest.approx(0.3, abs=0.03)


def test_no_unseen_pair_is_trained_on():
    unseen, trained = starter.pairs(starter.FOLDER, "unseen"), Examples([], 0).table
    assert len(unseen) > 3_000
    assert trained.join(unseen, ["original_text", "rewritten_text"], "semi").rows() == []


@pytest.mark.parametrize("prompt", MECHANICAL)
def test_a_mechanical_edit_does_what_its_prompt_asks(prompt):
    text = 'Ann said "it\'s late" at the gate. We left.\nThe dog stayed. So did Bo. It rained.'
    original, rewritten = MECHANICAL[prompt](text, "walrus", Random(1))
    assert original != rewritten
    assert len(asked(prompt).intents) == 1
    assert not disproves(Pair(original, rewritten), prompt)


def test_an_interrupted_run_resumes_to_the_same_weights(few_pairs, tmp_path, monkeypatch, notices):
    run = training.Run(steps=4, batch=4)
    training.train(run, tmp_path / "whole", "cpu")
    step = training.Trainer.step

    def interrupted(trainer, number, parts):
        if number == 3:
            raise KeyboardInterrupt
        return step(trainer, number, parts)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "_SAVE_SECONDS", 0)
        patch.setattr(training.Trainer, "step", interrupted)
        training.train(run, tmp_path / "resumed", "cpu")
    training.train(run, tmp_path / "resumed", "cpu")
    assert "Resuming at step 2" in notices.text
    whole, resumed, shipped = map(read_weights, (tmp_path / "whole", tmp_path / "resumed", SHIPPED))
    assert all((whole[name] == resumed[name]).all() for name in whole)
    assert (whole["mix.0.weight"] != shipped["mix.0.weight"]).any()


def test_training_from_the_base_lowers_the_losses(few_pairs):
    trainer = training.Trainer(training.Run("base", steps=12, batch=8, rate=3e-4), "cpu")
    parts = trainer.batches(0)[0]
    first, *_, last = (trainer.step(number, parts) for number in range(8))
    assert all(last[name] < first[name] for name in ("intents", "vector", "query", "status"))
