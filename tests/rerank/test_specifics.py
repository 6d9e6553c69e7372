import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.index.pairs import Pair
from unprompt.rerank.details import contradicts, with_details
from unprompt.rerank.evidence import changed_spans, measured_changes
from unprompt.rerank.slots import find_slot

TEXT = "The dog slept in the garden. A neighbour fed the dog at noon, and then it went home."


@pytest.mark.parametrize(
    ("rewritten", "prompt"),
    [
        ("De hond sliep in de tuin en een buurman gaf hem om twaalf uur te eten.", "into Dutch"),
        ("Le chien a dormi dans le jardin et un voisin l'a nourri à midi.", "into French"),
        ("Собака спала в саду. Сосед покормил её в полдень.", "into Russian"),
        ("犬は庭で寝ていました。隣人が昼に餌をあげました。", "into Japanese"),
        ("狗在花园里睡觉。邻居中午喂了它。", "into Chinese"),
        (TEXT.replace("dog", "walrus"), 'Replace "dog" with "walrus".'),
        (TEXT.replace("dog", "polar bear"), 'Replace "dog" with "polar bear".'),
        (TEXT.upper(), "capital letters"),
        (TEXT.lower(), "lowercase"),
        (TEXT.title(), "title case"),
        (TEXT.replace(". ", ".\n"), "each sentence on its own line"),
        (TEXT.replace(". ", ".\n\n"), "into paragraphs"),
        ('{"animal": "dog", "fed": "noon"}', "into JSON"),
        ("Sure, here is the text rewritten as a tax form:\nBox 1.", "this text as a tax form."),
        ("Sure, here's a more gloomy version of the text:\nAlas.", "to be more gloomy."),
        ("Sure, here's the converted epitaph:\nHere lies a dog.", "Rewrite this as an epitaph."),
    ],
)
def test_specifics_are_read_from_the_pair(rewritten, prompt):
    assert prompt in find_slot(Pair.read(TEXT, rewritten)).prompt


@pytest.mark.parametrize(
    "rewritten",
    [
        "Sure, here's the rewritten text:\nA hound napped outside.",
        "Sure, here is the result:\nA hound napped outside.",
        "Here's a possible rewrite:\nA hound napped outside.",
        "No go, amigo. No can do.",
        TEXT.replace("slept", "dozes"),
        TEXT.replace("neighbour", "neighbor"),
        TEXT.replace(" it ", " he "),
        "Yo, doggo snoozed, got lunch, bounced lol",
        "Arr, a scurvy hound be nappin' on deck, matey!",
    ],
)
def test_an_ordinary_rewrite_has_no_slot(rewritten):
    assert find_slot(Pair.read(TEXT, rewritten)) is None


@pytest.mark.parametrize(
    ("prompt", "rewritten", "detailed"),
    [
        ("Turn this into bullet points.", "- Dog slept\n- Was fed\n- Left", "three bullet points"),
        ("Teach this in five steps.", "1. Sleep\n2. Eat", "in two steps"),
        ("Sum up in one sentence.", "A dog slept. It ate.", "in two sentences"),
        ("Make this a poem.", "A dog\nA log\nA noon\nA spoon", "a four-line poem"),
        ("Make this a dialogue.", "Ada: Fed him?\nBo: Yes.\nAda: Good.", "between Ada and Bo"),
        ("Make this a letter.", "Dear Mayor Ruiz,\nThe dog ate.", "addressed to Mayor Ruiz"),
        ("Change the perspective.", "As a garden gnome, I saw it all.", "of a garden gnome"),
    ],
)
def test_details_come_from_the_rewrite(prompt, rewritten, detailed):
    assert detailed in with_details(prompt, Pair.read(TEXT, rewritten))


@given(*[st.lists(st.sampled_from([*"ab😀猫.\n\r ", "cat ", "é"])).map("".join)] * 2)
def test_spans_are_ordered_slices_of_their_text(original, rewritten):
    spans = changed_spans(original, rewritten)
    for side, text in (("original", original), ("rewritten", rewritten)):
        own = [span for span in spans if span.side == side]
        assert all(span.text == text[span.start : span.end] != "" for span in own)
        edges = [edge for span in own for edge in (span.start, span.end)]
        assert edges == sorted(edges)


def test_spans_mark_only_what_changed():
    spans = changed_spans("😀 猫 sat on the old mat.", "😀 猫 sat on the brand new mat.")
    assert [(span.start, span.text) for span in spans] == [(15, "old"), (15, "brand new")]


def test_changes_are_measured_in_words():
    changes = measured_changes(TEXT, "A dog lay\nall the day,\nthen was fed\nand so to bed.")
    assert changes[:2] == ["40% shorter", "prose to rhyming lines"]


def test_a_prompt_that_the_rewrite_contradicts_is_known():
    pair = Pair.read(TEXT, "The dog had a nap and a snack.")
    assert not contradicts("Say it in French.", Pair.read("Thanks a lot.", "Merci beaucoup."))
    prompts = ["Put this into English.", "Say it in French.", "Add emojis.", "Use plain English."]
    assert [contradicts(prompt, pair) for prompt in prompts] == [True, True, True, False]


def test_one_new_paragraph_break_in_a_long_text_is_found():
    text = " ".join(f"Item {number} was checked." for number in range(900))
    slot = find_slot(Pair.read(text, text.replace(" Item 700 ", "\n\nItem 700 ")))
    assert slot.prompt == "Split this text into paragraphs."


@pytest.mark.parametrize(
    ("prompt", "rewritten"),
    [
        ("Use the first person.", "As a cook, I left early."),
        ("Change the perspective.", "As a result, I left early."),
        ("Sum up in one sentence.", "Dr. Smith left the U.S. Navy."),
    ],
)
def test_a_right_prompt_is_left_alone(prompt, rewritten):
    assert with_details(prompt, Pair.read(TEXT, rewritten)) == prompt
