from hypothesis import given, settings
from hypothesis import strategies as st
from unprompt.index.text.words import TOKEN, WORD, tokens, words


@settings(max_examples=400)
@given(st.text("aB1 '’_-.\n\t\x1c—“", max_size=12))
def test_the_quick_way_to_split_english_is_the_patterns(text):
    straight = text.replace("’", "'")
    assert words(text) == WORD.findall(straight.lower())
    assert tokens(text) == TOKEN.findall(straight)
