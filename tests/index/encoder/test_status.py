"""Refusals, error messages and replies that were cut off, through each command that meets them."""

import polars as pl
import pytest
from unprompt.index.pair import CUT_OFF, ERROR, REFUSAL
from unprompt.retriever import audit, bank, data

FAILED = {
    REFUSAL: "refusal-4 refusal-5 refusal-6 refusal-7 refusal-8 refusal-9 refusal-10 refusal-11 "
    "answers-the-text-1",
    ERROR: "api-error-1 redacted-side-1",
}
TRUE_REWRITES = [
    ("no refund for you", "I am unable to provide a refund at this time."),
    ("can't do that, sorry", "I am sorry, but I cannot fulfill your request."),
    ("We must decline.", "I'm sorry, but I cannot fulfill your request."),
]


@pytest.mark.parametrize("status", FAILED)
def test_a_reply_that_failed_gets_no_answer(starter, fault_pairs, status):
    for name in FAILED[status].split():
        result = starter.recover(*fault_pairs[name])
        assert (result.problem, result.confidence) == (status, 0), name


def test_a_rewrite_that_says_no_is_a_rewrite(starter, fault_pairs):
    pairs = [fault_pairs[name] for name in ("refusal-1", "refusal-2", "refusal-3", "no-refusal-1")]
    results = starter.recover_many(pairs + TRUE_REWRITES)
    assert [result.problem for result in results] == [""] * len(results)


def test_a_reply_that_was_cut_off_is_called_that_and_not_a_summary(starter, fault_pairs):
    result = starter.recover(*fault_pairs["cut-off-1"])
    assert "cut off" in result.note
    assert not any(word in result.prompt.lower() for word in ("short", "summar", "concise"))


def test_refusals_written_apart_from_the_training_pairs_are_found(starter, faults, pairs_of):
    results = starter.recover_many(pairs_of(pl.read_ndjson(faults / "failed_replies.jsonl")))
    assert sum(not result.confidence for result in results) >= 0.94 * len(results) > 90


def test_audit_clean_and_a_bank_find_the_same_rows(starter, known, fault_pairs, tmp_path):
    expected = {"refusal-8": REFUSAL, "api-error-1": ERROR, "cut-off-1": CUT_OFF}
    failed = [(name, *fault_pairs[name], "Be brief.") for name in expected]
    columns = ["id", "original_text", "rewritten_text", "rewrite_prompt"]
    table = pl.concat([known[:8].select(columns), pl.DataFrame(failed, columns, orient="row")])
    found = audit(table, bank=starter)
    assert (found.left_out, found.pairs) == (expected, 8)
    cleaned = data.clean(table)
    assert cleaned.removed["reason"].to_list() == [REFUSAL, ERROR]
    assert cleaned.unfinished["id"].to_list() == cleaned.kept["id"][-1:].to_list() == ["cut-off-1"]
    assert bank.build(table, tmp_path / "b").left_out == {REFUSAL: 1, ERROR: 1}
