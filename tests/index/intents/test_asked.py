import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.index.intents.asked import asked
from unprompt.index.intents.stated import stated_prompt
from unprompt.index.intents.table import FAMILY, INTENTS
from unprompt.index.pair import Pair


@pytest.mark.parametrize(
    ("prompt", "names"),
    [
        ("Make this less formal.", ["casual"]),
        ("Make this formal email shorter.", ["shorter"]),
        ("Turn this poem into a tweet.", ["tweet"]),
        ("Change from the active to the passive voice.", ["passive voice"]),
        ("Get rid of the passive voice.", ["active voice"]),
        ("Make it passive-aggressive.", ["passive-aggressive"]),
        ("Remove the emojis.", ["no emoji"]),
        ("Simplify it, keeping the formal tone.", ["simpler"]),
        ("Improve the flow.", ["flow"]),
        ("Summarize this in French.", ["summary", "translated"]),
        ("Rewrite this sentence.", ["reworded"]),
        ("Rewrite this as Gollum.", []),
        ("改正式", []),
    ],
)
def test_a_prompt_is_read_as_its_intents(prompt, names):
    assert [INTENTS[intent].name for intent in asked(prompt).intents] == names


def test_every_wording_asks_for_its_own_family_alone():
    wrong = [
        wording
        for intent in INTENTS
        for wording in intent.wordings
        if {FAMILY[i] for i in asked(wording.format("this text")).intents} != {intent.family}
    ]
    assert wrong == []


def test_words_that_no_intent_explains_are_details():
    assert asked("Rewrite this as a poem.").details == 0
    assert asked("Rewrite this as a poem about autumn harvests.").details == 2


@given(st.text())
def test_any_text_can_be_read(prompt):
    assert len(asked(prompt).intents) <= 3


@pytest.mark.parametrize(
    ("opening", "prompt"),
    [
        ("here is the text rewritten as a tax form", "Rewrite this text as a tax form."),
        ("here's a more gloomy version of the text", "Rewrite this text to be more gloomy."),
        ("here's the converted epitaph", "Rewrite this as an epitaph."),
        ("here's the rewritten text", ""),
        ("here is the result", ""),
        ("here's a reworked version", ""),
        ("here's the revised email", ""),
        ("here are a few ways to put it, depending on the context", ""),
    ],
)
def test_an_opening_line_states_a_prompt_only_if_it_names_a_change(opening, prompt):
    pair = Pair.read("The dog slept in the garden.", f"Sure, {opening}:\n\nA hound napped outside.")
    assert stated_prompt(pair) == prompt
