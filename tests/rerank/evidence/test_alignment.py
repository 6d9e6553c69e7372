import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.index.pair import Pair
from unprompt.rerank.evidence import alignment
from unprompt.rerank.evidence.alignment import Alignment
from unprompt.rerank.text_kind import kind_of

TEXTS = st.lists(st.sampled_from([*"abcde", ",", "\n"]), max_size=30).map(" ".join)


@pytest.mark.parametrize("cells", [20, 10**6])
@given(TEXTS, TEXTS)
def test_the_edits_turn_the_original_into_the_rewrite(cells, original, rewritten):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "_MOST_CELLS", cells)
        aligned = Alignment(original, rewritten)
    tokens = list(aligned.old.tokens)
    for edit in reversed(aligned.edits):
        tokens[edit.old] = aligned.new.tokens[edit.new]
    assert tokens == aligned.new.tokens


def test_a_long_text_is_aligned_in_parts_without_losing_its_place():
    text = " ".join(f"Item {number} was checked." for number in range(9000))
    aligned = Alignment(text, "A new first sentence stands here. " * 200 + text)
    assert (aligned.gone, aligned.moved) == ({}, 0)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("The shop shuts at five.", "sentence"),
        ("It rained. We left.", "text"),
        ("Hi Tom,\n\nThe report is late.\n\nMike", "email"),
        ("The tide is out\nThe gulls are low\nThe boats lie flat\nAnd off we go", "poem"),
        ("Preheat the oven. Whisk two eggs, stir in a cup of milk, and bake.", "recipe"),
    ],
)
def test_a_kind_is_named_only_where_it_is_plain(text, kind):
    assert kind_of(Pair(text, "")) == kind
