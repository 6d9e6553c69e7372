import pytest
from unprompt.index.text.pair import Pair
from unprompt.rerank.readable.details import contradicts, with_details
from unprompt.rerank.readable.slots import find_slot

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
