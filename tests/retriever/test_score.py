import polars as pl
import pytest
from unprompt.retriever import InputError, score

PROMPT = "rewrite_prompt"


TRUTH = pl.DataFrame({"id": [1, 2], PROMPT: ["Make it rhyme.", "Shorter."]})


def test_score_joins_on_id_and_cubes_the_cosine(scorer):
    guesses = pl.DataFrame({"id": ["2", "1"], PROMPT: "Shorter.", "gt_rewrite_prompt": "x"})
    first, second = scorer.encode(TRUTH[PROMPT].to_list())
    expected = [(first @ second) ** 3, 1]
    assert score(guesses, TRUTH).rows["score"].to_list() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("ids", "prompts", "message"),
    [
        ([1], ["a"], "lacks the id '2'"),
        ([1, 2, 3], ["a"] * 3, "truth lacks the id '3'"),
        ([1, 1, 2], ["a"] * 3, "repeats the id '1'"),
        ([1, 2], ["a", " "], "blank prompt"),
    ],
)
def test_score_refuses_missing_repeated_and_blank_rows(ids, prompts, message):
    with pytest.raises(InputError, match=message):
        score(pl.DataFrame({"id": ids, PROMPT: prompts}), TRUTH)


def test_score_warns_of_prompts_that_it_cannot_read(caplog):
    score(pl.DataFrame({PROMPT: ["缩短"]}), pl.DataFrame({PROMPT: ["扩写"]}))
    assert "cannot read" in caplog.text
