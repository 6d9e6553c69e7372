import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score
from unprompt.retriever import InputError, ask, data, discover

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
    assert pl.read_csv(tmp_path / "gone.csv")["reason"].to_list() == reasons
    assert cleaned.kept["Output"].to_list() == ["Rain, again.", "Wet."]
    assert sum(cleaned.counts.values()) + len(cleaned.kept) == len(MESSY)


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


def test_discover_finds_and_names_five_prompts(starter, five):
    mixed = five.sample(fraction=1, shuffle=True, seed=0)
    mixed[0, "rewritten_text"] = ""
    found = discover(mixed, bank=starter)
    assert adjusted_rand_score(mixed[PROMPT], found.assignments["group"].fill_null(0)) >= 0.8
    assert len(found.groups) == 5
    names = " ".join(group.prompt for group in found.groups)
    assert all(word in names for word in ("pirate", "bullet", "formal", "rhym"))
    assert found.assignments.row(0)[1:] == (None, None, "empty text")
    assert sum(group.rows for group in found.groups) + found.unexplained == len(mixed)


@pytest.mark.parametrize(("rows", "groups"), [(0, 0), (1, 1), (2, 1), (40, 1)])
def test_discover_does_not_split_one_prompt(starter, five, rows, groups):
    pairs = five.filter(pl.col(PROMPT).str.contains("pirate")).head(rows)
    assert len(discover(pairs, bank=starter).groups) == groups


def test_ask_finds_an_answer_deep_in_one_file_with_its_offsets(five, tmp_path):
    filler = "\r\n".join(five["original_text"])
    planted = f"😀 {filler} The observatory's telescope was built by Ilse Varga in 1908. {filler}"
    for name, text in (("a.txt", filler), ("b.txt", planted)):
        (tmp_path / name).write_bytes(text.encode())
    files = sorted(tmp_path.iterdir())
    best = ask("Who built the observatory's telescope?", files)[0]
    assert (best.file, best.answer) == (str(files[1]), "Ilse Varga")
    assert planted[best.start : best.end] == "Ilse Varga"
    assert ask("Who discovered the moons of Neptune?", files) == []


def test_ask_reads_a_table_of_pairs():
    letter = "Dear Captain Moreau,\nI write to say that the cargo is late.\nYours, the clerk"
    table = pl.DataFrame({"id": ["x"], "original": ["The cargo is late."], "rewritten": [letter]})
    best = ask("Who does the rewrite address?", table)[0]
    assert "Captain Moreau" in best.answer
    assert best.file.endswith("id x, rewritten_text")


def test_pairs_under_unknown_names_are_not_taken_for_a_list_of_prompts(fresh):
    with pytest.raises(InputError, match="--original-column"):
        data.clean(fresh.rename({"original_text": "src", "rewritten_text": "tgt"}))
    assert len(data.clean(pl.DataFrame({"prompt": ["Rhyme.", "Sing."], "source": "web"})).kept) == 2


def test_a_misspelt_option_is_an_error():
    with pytest.raises(TypeError, match="min_word"):
        data.clean(MESSY, min_word=3)


def test_ask_reads_every_text_column_of_an_ordinary_table():
    table = pl.DataFrame({"source": ["wiki"], "body": ["The mill was built by Ines Roca."]})
    assert ask("Who built the mill?", table)[0].answer == "Ines Roca"
