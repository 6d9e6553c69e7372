import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.index.pair import EMPTY, UNCHANGED, Pair
from unprompt.index.replies.unwrapping import unwrap

ORIGINAL = "The ferry was late, so we missed our dinner."
REWRITE = "We missed dinner because of a delayed ferry."
OTHER = "Our dinner was missed because of a delayed ferry."

WRAPPINGS = [
    "<think>The ferry stays.</think>\n\n{}",
    "<|im_start|>assistant\n{}<|im_end|>",
    "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>{}",
    "Certainly! Here's a version you can use:\n\n> {}\n\nWant me to adjust the tone?",
    "You could say: “{}” That keeps your meaning intact.",
    "Got it:\n\n---\n\n{}\n\n---\n\nIf you tell me who it's for, I can tailor it further.",
    '```json\n{{"original": "ORIGINAL", "rewrite": "{}"}}\n```',
    "**Original:** ORIGINAL\n\n**Rewritten:** {}",
    "| Before | After |\n|---|---|\n| ORIGINAL | {} |",
    "Here are two options:\n\n1. {}\n2. OTHER",
    "**Option A**\n{}\n\n**Option B**\nOTHER",
    '"{}"\n\nOr, alternatively:\n\n"The ferry ate our evening."',
    "**Before**\n> ORIGINAL\n\n**After**\n> {}",
    "{}\n\nOr, if you prefer:\nOTHER",
    '{}\n\nI made the following changes:\n- Replaced "late"\n- Adjusted the structure',
    "ChatGPT said:\nThought for 6s\n\nHere is the updated passage.\n\n{}",
]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_the_rewrite_is_found_where_it_stands(wrapping):
    reply = wrapping.format(REWRITE).replace("ORIGINAL", ORIGINAL).replace("OTHER", OTHER)
    found = unwrap(ORIGINAL, reply)
    assert found.text == reply[found.start : found.end] == REWRITE


@pytest.mark.parametrize(
    "rewrite",
    [
        f"Hi Sam,\n\n{REWRITE}\n\nLet me know if you need anything else.\n\nBest regards,\nAl",
        f"**BRIEFING NOTE**\n\n{REWRITE}\n\n**Note:** The next ferry is at six.",
        "1. The ferry was late.\n2. We missed dinner.",
        "What is late and eats your dinner?\n\n**Answer:** A ferry.",
        f"**Subject:** Operation Supper\n\n**Message:**\n\n{REWRITE}",
        f"**Log**\n\n**Text:**\n\n{REWRITE}\n\n**For more information:**\n\nAsk us.",
        f"{REWRITE}\n\nI hope this helps.",
        '"The ferry was late," she said, "so we missed dinner."',
    ],
)
def test_a_rewrite_keeps_its_own_titles_lists_and_closings(rewrite):
    assert unwrap(ORIGINAL, rewrite).text == rewrite


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("wrapper-1", "Arr, the", "our grub!"),
        ("wrapper-3", "Le ferry", "notre dîner."),
        ("wrapper-6", "The council", "free shuttle."),
        ("wrapper-7", "She went", "her children."),
        ("wrapper-9", "I regret", "for you?"),
        ("wrapper-11", "Le ferry", "notre dîner."),
        ("wrapper-12", "Danke", "bei dir."),
        ("opening-1", "I regret", "for you?"),
        ("opening-3", "Here is the revised contract", "by Friday."),
        ("opening-4", "We were", "didn't come."),
        ("gemma4-channel-1", "La boulangerie", "à midi."),
        ("gemma4-channel-2", "He doesn't", "Mondays."),
        ("source-echoed-in-tags-1", "La boulangerie", "à midi."),
        ("json-other-key-1", "He doesn't", "Mondays."),
        ("terminal-codes-1", "He doesn't like the new schedule because it", "early on Mondays."),
        ("html-entities-1", "I can't find Mara's", "they are."),
        ("json-string-cell-1", "Мы уезжаем", "поезде."),
        ("json-string-cell-2", "- Tent\n- Warm", "\n- Torch"),
        ("refusal-1", "I cannot", "Monday."),
        ("refusal-2", "I'm sorry", "front desk."),
        ("refusal-3", "The text", "its meaning."),
    ],
)
def test_replies_that_were_once_misread(fault_pairs, name, start, end):
    pair = Pair.read(*fault_pairs[name])
    assert not pair.problem
    assert (pair.rewritten[: len(start)], pair.rewritten[-len(end) :]) == (start, end)


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        ("wrapper-4 wrapper-8 eval-prefix-1", UNCHANGED),
        ("wrapper-5 empty-1 empty-2", EMPTY),
    ],
)
def test_replies_that_hold_no_rewrite(fault_pairs, names, problem):
    assert {Pair.read(*fault_pairs[name]).problem for name in names.split()} == {problem}


def test_a_loop_is_read_once(fault_pairs):
    assert Pair.read(*fault_pairs["loop-1"]).rewritten.count("council") == 1


@pytest.mark.parametrize("rewrite", ['{"text": "Tom\'s in."}', "Tom&#39;s in."])
def test_an_encoding_that_is_the_only_change_stays(rewrite):
    assert Pair.read("Tom's in.", rewrite).rewritten == rewrite


def test_a_request_above_the_text_is_the_prompt_unless_it_was_rewritten_too(fault_pairs):
    pair = Pair.read(*fault_pairs["request-in-the-original-1"])
    assert (pair.echo[:26], pair.original[:7]) == ("Please correct any grammar", "He dont")
    note = "Please revise the budget draft:\nthe totals are off."
    assert (
        Pair.read(note, "Kindly revise the budget draft, as its totals are wrong.").original == note
    )


def test_an_echoed_prompt_is_kept(fault_pairs):
    assert Pair.read(*fault_pairs["wrapper-9"]).echo == "Make this more formal."


PIECES = [
    "\n",
    "\n\n",
    '"',
    "```",
    "> ",
    "**",
    "---",
    "1. ",
    "Here is the text:",
    REWRITE,
    ORIGINAL,
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_whatever_is_found_lies_inside_the_reply(reply):
    found = unwrap(ORIGINAL, reply)
    assert 0 <= found.start <= found.end <= len(reply)
    assert ">" in reply or reply[found.start : found.end] == found.text
