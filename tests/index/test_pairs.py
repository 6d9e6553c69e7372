import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.index import pairs
from unprompt.index.change import SHAPE_WIDTH, Change
from unprompt.index.pairs import Pair

TEXT = "The bridge closes at noon."


@pytest.mark.parametrize(
    ("original", "rewritten", "problem"),
    [
        (TEXT, " \n", pairs.EMPTY),
        (None, TEXT, pairs.EMPTY),
        ("a\xa0b\r\ncafe\u0301", "a b\ncafé ", pairs.UNCHANGED),
        (TEXT, f"Sure, here is the rewritten text:\n\n{TEXT}", pairs.UNCHANGED),
        (TEXT, "The text does not mention cake, therefore I cannot write a recipe.", pairs.REFUSAL),
        (TEXT, "I'm sorry, but I can't help with that.", pairs.REFUSAL),
        (TEXT, "x" * (pairs.MAX_CHARACTERS + 1), pairs.TOO_LONG),
        ("no refund for you", "I am unable to provide a refund at this time.", ""),
        ("can't do that, sorry", "I am sorry, but I cannot fulfill your request.", ""),
        ("We must decline.", "I'm sorry, but I cannot fulfill your request.", ""),
    ],
    ids=range(10),
)
def test_a_pair_that_shows_nothing_says_why(original, rewritten, problem):
    assert Pair.read(original, rewritten).problem == problem


@pytest.mark.parametrize(
    ("rewritten", "request_", "rest"),
    [
        ("Sure, here's the text as a poem:\n\nNoon.", "the text as a poem", "Noon."),
        ("**Sure, here is a haiku:**\nNoon.", "a haiku", "Noon."),
        ("Here is your shanty: Heave!", "your shanty", "Heave!"),
        ("Here's the deal: no bridge.", "", "Here's the deal: no bridge."),
        ("Okay, here's a thought: swim.", "", "Okay, here's a thought: swim."),
        ("Sure, the bridge shuts: noon.", "", "Sure, the bridge shuts: noon."),
    ],
)
def test_only_a_models_opening_line_is_taken_off(rewritten, request_, rest):
    pair = Pair.read(TEXT, rewritten)
    assert (pair.request, pair.rewritten) == (request_, rest)


def test_a_long_pair_is_narrowed_to_what_changed():
    lines = [f"Item {number} was checked." for number in range(3000)]
    changed = [*lines[:2900], "Arr, all be well!", *lines[2901:]]
    pair = Pair.read(" ".join(lines), " ".join(changed))
    assert (pair.original, pair.rewritten) == ("Item 2900 was checked.", "Arr, all be well!")


def test_windows_cover_a_wholly_rewritten_text():
    before, after = (" ".join(f"{side}{n}" for n in range(4000)) for side in "ab")
    windows = Pair.read(before, after).windows()
    assert len(windows) > 5
    assert {word for window in windows for word in window.words[1]} >= set(after.split())


@given(st.text())
def test_sentences_join_to_the_text(text):
    assert "".join(pairs.sentences(text)) == text


@given(st.text(), st.text())
def test_any_two_texts_have_a_finite_shape(original, rewritten):
    shape = Change.of(Pair.read(original, rewritten)).shape
    assert shape.shape == (SHAPE_WIDTH,)
    assert abs(shape).max() < 100
