from importlib import import_module
from types import SimpleNamespace

import pytest
from unprompt.rerank.llm.harder_prompts import METHODS, evolve_prompt
from unprompt.rerank.llm.model import Reply
from unprompt.retriever import bank


@pytest.mark.parametrize(
    ("method", "reply", "evolved"),
    [
        ("step", "add a moral.", "Turn this into a fable, then add a moral."),
        ("specific", "into a fable about foxes.", "Turn this into a fable about foxes."),
        ("specific", "into a fable.", None),
        ("specific", "into a recipe.", None),
        ("step", "give it a title.", None),
        ("constraint", "but with a harder instruction.", None),
    ],
)
def test_an_evolved_prompt_keeps_its_request_and_adds_its_own(method, reply, evolved):
    model = SimpleNamespace(count=len, reply=lambda *_, **__: Reply(reply, True))
    [chosen] = [one for one in METHODS if one.name == method]
    assert evolve_prompt(model, "Turn this into a fable.", chosen, 0) == evolved


def test_evolve_runs_a_real_model_and_keeps_the_bank_unless_a_round_wins(gguf, own_bank, fresh):
    before = len(bank.export(own_bank))
    evolved = bank.evolve(own_bank, fresh, rounds=1, prompts=1, model=gguf)
    kept = evolved.rounds[evolved.kept]
    assert kept.score == max(result.score for result in evolved.rounds) > 0.8
    assert len(bank.export(own_bank)) == before + kept.pairs


def test_evolve_resumes_and_records_where_rows_came_from(gguf, five, known, tmp_path, monkeypatch):
    """The writer is scripted here, so that a round is sure to win."""
    wanted = known["rewrite_prompt"][0]
    missing = five.filter(rewrite_prompt=wanted)
    bank.build(known.remove(rewrite_prompt=wanted), tmp_path / "b", starter="none")
    rewrites, calls = iter(missing["rewritten_text"]), []

    def evolve_prompt(*_):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return wanted

    module = import_module("unprompt.retriever.bank.evolve")
    monkeypatch.setattr(module, "evolve_prompt", evolve_prompt)
    monkeypatch.setattr(module, "write_rewrite", lambda *_: next(rewrites))
    arguments = {"rounds": 1, "prompts": 8, "model": gguf}
    with pytest.raises(KeyboardInterrupt):
        bank.evolve(tmp_path / "b", missing.tail(20), **arguments)
    assert bank.evolve(tmp_path / "b", missing.tail(20), **arguments).kept == 1
    assert len(calls) == 9
    origins = bank.export(tmp_path / "b")["origin"].drop_nulls()
    assert origins.str.contains("^model-written by .*, round 1, method ").to_list() == [True] * 8
