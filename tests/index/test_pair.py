from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.index.pair import EMPTY, MAX_CHARACTERS, TOO_LONG, UNCHANGED, Pair
from unprompt.index.text.sentences import sentences
from unprompt.index.text.windows import windows

TEXT = "The bridge closes at noon."


@pytest.mark.parametrize(
    ("original", "rewritten", "problem"),
    [
        (TEXT, " \n", EMPTY),
        (None, TEXT, EMPTY),
        ("a\xa0b\r\ncafe\u0301", "a b\ncafé ", UNCHANGED),
        (TEXT, f"Sure, here is the rewritten text:\n\n{TEXT}", UNCHANGED),
        (TEXT, "x" * (MAX_CHARACTERS + 1), TOO_LONG),
        ("Not one of them.", "None", ""),
    ],
    ids=range(6),
)
def test_a_pair_that_shows_nothing_says_why(original, rewritten, problem):
    assert Pair.read(original, rewritten).problem == problem


@pytest.mark.parametrize(
    ("rewritten", "request_", "rest"),
    [
        ("Sure, here's the text as a poem:\n\nNoon.", "the text as a poem", "Noon."),
        ("**Sure, here is a haiku:**\nNoon.", "a haiku", "Noon."),
        ("Sure, here is your shanty: Heave!", "your shanty", "Heave!"),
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


@given(st.text())
def test_sentences_join_to_the_text(text):
    assert "".join(sentences(text)) == text


@given(st.integers(0, 500), st.integers(1, 60), st.integers(0, 20))
def test_windows_cover_everything_and_overlap_as_asked(length, step, overlap):
    bounds = list(windows(length, step + overlap, overlap))
    assert bounds[0][0] == 0
    assert bounds[-1][1] >= length
    assert all(end < length for _, end in bounds[:-1])
    assert all(end - start == overlap for (_, end), (start, _) in pairwise(bounds))
