import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.index.pair import Pair
from unprompt.rerank.evidence.checks import NAMES, Edits, disproves, run_checks

TEXT = "The dog slept in the garden. A neighbour fed the dog at noon, and then it went home."

# A check, and a pair that shows it. The same pair backwards must not.
SHOWN = {
    "past": ("She walks home and is tired.", "She walked home and was tired."),
    "present": ("He took the bus.", "He takes the bus."),
    "future": ("We paint the shed.", "We will paint the shed."),
    "passive": ("The cat chased the moth.", "The moth was chased by the cat."),
    "active": ("The tap was mended by Ana.", "Ana mended the tap."),
    "first_person": ("She lost her keys.", "I lost my keys."),
    "second_person": ("She lost her keys.", "You lost your keys."),
    "third_person": ("I lost my keys.", "He lost his keys."),
    "negated": ("The gate is open.", "The gate is not open."),
    "question": ("The gate is open.", "Is the gate open?"),
    "reported": ('"I am cold," said Bo.', "Bo said that he was cold."),
    "plural": ("The child has a pear.", "The children have pears."),
    "joined": ("It rained. We left.", "It rained, so we left."),
    "split": ("It rained and we left.", "It rained. We left."),
    "respelled": ("We recieve the mail.", "We receive the mail."),
    "british": ("The color of the theater.", "The colour of the theatre."),
    "american": ("We organise a favour.", "We organize a favor."),
    "contracted": ("I do not know.", "I don't know."),
    "uncontracted": ("We're late.", "We are late."),
    "digits": ("I have twelve hens.", "I have 12 hens."),
    "swearing_removed": ("The damn lift broke.", "The lift broke."),
    "hedges_removed": ("It is perhaps late.", "It is late."),
    "emoji_removed": ("Well done 🎉", "Well done"),
    "ungendered": ("Ask the chairman.", "Ask the chairperson."),
    "masked": ("Ana left on 3 May.", "[NAME] left on [DATE]."),
    "dashes_removed": ("It broke — again.", "It broke, again."),
    "uppercase": (TEXT, TEXT.upper()),
    "lowercase": (TEXT, TEXT.lower()),
    "title_case": (TEXT, TEXT.title()),
    "own_lines": (TEXT, TEXT.replace(". ", ".\n")),
    "bullets": (TEXT, "- The dog slept\n- It was fed"),
    "as_json": (TEXT, '{"animal": "dog"}'),
    "much_shorter": (TEXT, "A dog slept."),
    "longer": ("A dog slept.", TEXT),
}


def finding(name, original, rewritten):
    return run_checks(Edits(original, rewritten))[NAMES.index(name)]


@pytest.mark.parametrize("name", SHOWN)
def test_a_check_knows_its_change_and_its_direction(name):
    assert finding(name, *SHOWN[name]).strength > 0.5
    assert finding(name, *SHOWN[name][::-1]).strength <= 0


@pytest.mark.parametrize(
    ("original", "rewritten"),
    [
        ("It was not safe.", "It was unsafe."),
        ("He said so.", "He stated so."),
        ("Work out the sum.", "Find the sum."),
        ("Him walked home.", "He walked home."),
        ("She come at six.", "She came at six."),
    ],
)
def test_a_pair_disproves_a_tense_voice_or_person_that_did_not_change(original, rewritten):
    names = ("past", "present", "future", "passive", "active", "first_person", "third_person")
    assert {finding(name, original, rewritten).strength for name in names} == {-1}


def test_english_grammar_is_not_judged_in_another_language():
    pair = "Ich gehe heute nach Hause und koche.", "Ich ging heute nach Hause und kochte."
    assert (finding("past", *pair).strength, finding("translated", *pair).strength) == (0, -1)


@pytest.mark.parametrize(
    ("name", "rewritten", "ending"),
    [
        ("translated", "De hond sliep in de tuin en een buurman gaf hem te eten.", "into Dutch"),
        ("translated", "Собака спала в саду. Сосед покормил её в полдень.", "into Russian"),
        ("translated", "犬は庭で寝ていました。隣人が昼に餌をあげました。", "into Japanese"),
        ("replaced", TEXT.replace("dog", "polar bear"), '"dog" with "polar bear"'),
        ("bullets", "- Dog slept\n- Was fed\n- Left", "three bullet points"),
        ("dialogue", "Ada: Fed him?\nBo: Yes.\nAda: Good.", "between Ada and Bo"),
        ("narrator", "As a garden gnome, I saw it all.", "of a garden gnome"),
    ],
)
def test_a_check_reads_specifics_off_the_pair(name, rewritten, ending):
    assert finding(name, TEXT, rewritten).wording.endswith(ending)


@pytest.mark.parametrize(
    "rewritten",
    [
        "No go, amigo. No can do.",
        TEXT.replace("neighbour", "neighbor"),
        TEXT.replace(" it ", " he "),
        "Yo, doggo snoozed, got lunch, bounced lol",
        "Arr, a scurvy hound be nappin' on deck, matey!",
        "As a result, I left early.",
    ],
)
def test_an_ordinary_rewrite_has_no_specifics(rewritten):
    names = ("translated", "replaced", "narrator")
    assert {finding(name, TEXT, rewritten).wording for name in names} == {""}


def test_a_prompt_that_the_pair_disproves_is_known():
    pair = Pair.read(TEXT, "The dog had a nap and a snack.")
    prompts = ["Say it in French.", "Add emojis.", "Use plain English."]
    assert [disproves(pair, prompt) for prompt in prompts] == [True, True, False]


PIECES = st.sampled_from([*"{}[]\"'?.—\n é猫😀", "was ", "I ", "- ", "Bo: ", "not ", "walked "])


@given(*[st.lists(PIECES, min_size=1, max_size=9).map(lambda p: "a" + "".join(p))] * 2)
def test_every_strength_lies_between_disproved_and_shown(original, rewritten):
    assert all(-1 <= found.strength <= 1 for found in run_checks(Edits(original, rewritten)))
