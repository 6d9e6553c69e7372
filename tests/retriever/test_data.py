import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.retriever import InputError, data
from unprompt.retriever.tables import read_table

PROMPT = "rewrite_prompt"
MESSY = pl.DataFrame(
    [
        ("It rains.", "Sure, here is a poem:\nRain, again.", "Make a poem."),
        ("It rains.", "Rain, again.", "Make a poem."),
        ("It rains.", "NaN", "Shorter."),
        (None, "Wet.", "Shorter."),
        ("It rains.", "It rains. ", "Shorter."),
        ("It rains.", "I cannot rewrite this text.", "Shorter."),
        ("It rains.", "Wet!", "Sh\ufffdrter <pad>"),
        ("It rains.", "Wet.", "Shorter."),
    ],
    ["Input", "Output", "Instruction"],
    orient="row",
)


def test_clean_accounts_for_every_row(tmp_path):
    cleaned = data.clean(MESSY, removed=tmp_path / "gone.csv")
    reasons = ["duplicate", "null", "null", "unchanged text", "refusal", "junk in prompt"]
    reasons.append("kept, with the reply's wrapping cut off")
    assert pl.read_csv(tmp_path / "gone.csv")["reason"].to_list() == reasons
    assert cleaned.kept["Output"].to_list() == ["Rain, again.", "Wet."]
    assert sum(cleaned.counts.values()) + len(cleaned.kept) == len(MESSY)


def test_clean_leaves_whole_the_rewrites_that_only_look_wrapped(faults):
    assert data.clean(faults / "clean_cuts.csv").kept.equals(read_table(faults / "clean_cuts.csv"))


def test_clean_cuts_only_the_opening_where_most_of_a_reply_would_go():
    options = "1. The ferry was late.\n2. We had a late ferry.\n3. The ferry came late."
    row = {"input": "Late ferry.", "output": f"Sure, here are three options:\n\n{options}"}
    assert data.clean(pl.DataFrame(row)).kept["output"][0] == options


def test_clean_can_drop_openings_and_short_prompts():
    counts = data.clean(MESSY, openings="drop", min_words=2).counts
    assert (counts["opening line"], counts["short prompt"]) == (1, 1)


def test_dedup_keeps_the_first_of_each_group_and_all_that_it_cannot_read():
    prompts = [
        "Make it rhyme.",
        "make it rhyme",
        "Use French.",
        "Make it rhyme.",
        "缩短",
        "扩写",
        None,
    ]
    result = data.dedup(
        pl.DataFrame({"prompt": prompts}), model="sentence-transformers/all-MiniLM-L6-v2"
    )
    assert result.kept["prompt"].to_list() == [
        "Make it rhyme.",
        "Use French.",
        "缩短",
        "扩写",
        None,
    ]
    assert result.removed["duplicate_of"].to_list() == ["Make it rhyme."] * 2


@given(
    st.lists(st.sampled_from(["a", "b", "c", None]), min_size=1), st.floats(0, 1), st.integers(0, 9)
)
def test_a_sample_is_exact_proportional_and_seeded(kinds, share, seed):
    frame, rows = pl.DataFrame({"kind": kinds}).with_row_index(), int(share * len(kinds))
    drawn = data.sample(frame, rows=rows, by="kind", seed=seed)
    assert drawn["index"].n_unique() == len(drawn) == rows
    for kind in set(kinds):
        assert abs(drawn["kind"].to_list().count(kind) - kinds.count(kind) * rows / len(kinds)) < 1
    assert drawn.equals(data.sample(frame, rows=rows, by="kind", seed=seed))


def test_sample_filters_by_value_and_then_by_mean_length():
    frame = pl.DataFrame({"n": [1, 1, 1, 2], "output": ["a", "bb", "ccc", "d" * 99]})
    filters = {"where": {"n": "1"}, "long_outputs": True}
    assert data.sample(frame, rows=2, **filters)["output"].to_list() == ["bb", "ccc"]
    with pytest.raises(InputError, match="Only 2 rows"):
        data.sample(frame, rows=3, **filters)


def test_convert_goes_to_instruction_json_and_back(fresh, tmp_path):
    there = data.convert(fresh, tmp_path / "t.json", to="instruction")
    assert there.columns == ["instruction", "input", "output", "id"]
    assert data.convert(tmp_path / "t.json", to="kaggle").select(fresh.columns).equals(fresh)


def test_pairs_under_unknown_names_are_not_taken_for_a_list_of_prompts(fresh):
    with pytest.raises(InputError, match="--original-column"):
        data.clean(fresh.rename({"original_text": "src", "rewritten_text": "tgt"}))
    assert len(data.clean(pl.DataFrame({"prompt": ["Rhyme.", "Sing."], "source": "web"})).kept) == 2


def test_a_misspelt_option_is_an_error():
    with pytest.raises(TypeError, match="min_word"):
        data.clean(MESSY, min_word=3)


def test_clean_keeps_the_rows_that_their_original_or_prompt_explains(faults):
    cleaned = data.clean(faults / "clean_loses.csv")
    assert cleaned.kept.equals(read_table(faults / "clean_loses.csv"))


def test_a_cleaned_chat_log_keeps_its_turns_beside_the_pair():
    turns = [{"role": "user", "content": "It rains."}, {"role": "assistant", "content": "Wet."}]
    kept = data.clean(pl.DataFrame({"messages": [turns, turns]})).kept
    assert kept.select("messages", "original_text", "rewritten_text").rows() == [
        (turns, "It rains.", "Wet.")
    ]
