"""What the starter bank answers, on model-written pairs that it does not hold."""

import re

import polars as pl
import pytest
from unprompt.index.intents.asked import about, asked
from unprompt.index.intents.table import FAMILY, INTENTS
from unprompt.rerank.readable.proposals import composed
from unprompt.retriever import Recoverer, bank, recover

TEXT = "The dog slept in the garden. A neighbour fed the dog at noon, and then it went home."


def families(prompt):
    return [INTENTS[FAMILY[intent]].name for intent in asked(prompt).intents]


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        ("wrapper-1", "pirate"),
        ("wrapper-2 wrapper-7 opening-4 claim-3 claim-4", "corrected"),
        ("wrapper-3 wrapper-11 wrapper-12 refusal-2 language-1 language-2", "translated"),
        ("wrapper-6 wrapper-10", "shorter"),
        ("wrapper-9 opening-1 opening-2 refusal-3 language-3 language-4 claim-11", "formal"),
        ("opening-3", "formal|polite"),
        ("refusal-1", "first person"),
        ("claim-1 claim-2", "reworded|shorter"),
        ("claim-5", "active voice"),
        ("claim-6", "reported speech"),
        ("claim-7", "no swearing"),
        ("claim-8", "no dashes"),
        ("claim-9", "opposite"),
        ("claim-10", "no emoji"),
    ],
)
def test_pairs_that_once_got_a_wrong_prompt(starter, fault_pairs, names, wanted):
    for name in names.split():
        prompt = starter.recover(*fault_pairs[name]).prompt
        assert families(prompt)[0] in wanted.split("|"), (name, prompt)
        assert "tense" not in prompt


@pytest.mark.parametrize(
    ("rewritten", "part"),
    [
        ("Le chien a dormi dans le jardin et un voisin l'a nourri à midi.", "into French"),
        (TEXT.replace("dog", "walrus"), 'Replace "dog" with "walrus".'),
        (TEXT.replace("noon", "Monday"), 'Replace "noon" with "Monday".'),
        (TEXT[::-1], "backwards"),
        (TEXT.upper(), "capital letters"),
        (TEXT.lower(), "lowercase"),
        (TEXT.title(), "title case"),
        (TEXT.replace(". ", ".\n"), " line"),
        (TEXT.replace(". ", ".\n\n"), "into paragraphs"),
        ('{"animal": "dog", "fed": "noon"}', "to JSON"),
        ("Sure, here is the text rewritten as a tax form:\nBox 1: dog.", "as a tax form."),
    ],
)
def test_what_a_pair_proves_is_its_answer(starter, rewritten, part):
    assert part in starter.recover(TEXT, rewritten).prompt


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("claim-12", "curly"),
        ("claim-13", "Remove .*(HTML|tags)"),
        ("claim-14", "[Cc]ontinue|[Ff]inish|comes next"),
        ("specific-1", "gangster|mobster|mafia|mob boss"),
        ("specific-2", "(to|for) (an )?alien"),
        ("specific-3", "Viking"),
        ("stated-1", "to be professionally worded, in a way that tells a more touching story"),
        ("request-in-the-original-1", "correct any grammar mistakes"),
    ],
)
def test_an_answer_is_as_specific_as_its_pair(starter, fault_pairs, name, wanted):
    assert re.search(wanted, prompt := starter.recover(*fault_pairs[name]).prompt), prompt


@pytest.mark.parametrize(
    ("title", "form"),
    [
        ("**Beekeeper's Safety Briefing**", "a beekeeper's safety briefing"),
        ("## Insurance Claim Form: The Dog", "an insurance claim form"),
        ("**Boarding Kennel Guidelines:**", "boarding kennel guidelines"),
    ],
)
def test_a_title_that_names_the_form_is_the_answer(starter, title, form):
    body = "- The dog slept in the garden.\n- It was fed at noon by a neighbour.\n- It went home."
    assert starter.recover(TEXT, f"{title}\n\n{body}").prompt.endswith(f" {form}.")


def test_a_title_that_is_no_noun_phrase_or_is_rare_in_its_group_is_not_offered(starter, five):
    body = "The dog slept out in the garden, and at noon a kind neighbour came to feed it."
    found = starter.recover(TEXT, f"Refining the above passage:\n{body}")
    assert not [c for c in found.candidates if "as a refining" in c.prompt]
    pairs = [row[1:3] for row in five.rows() if "formal" in row[3]]
    pairs.append((TEXT, f"**Beekeeper's Safety Briefing**\n\n{body}"))
    assert not [c for c in starter.recover_group(pairs).candidates if "briefing" in c.prompt]


@pytest.mark.parametrize(
    ("prompt", "fitted"),
    [
        (
            "Rewrite this history article in a casual style.",
            "Rewrite this email in a casual style.",
        ),
        ("Simplify the sentence.", "Simplify this email."),
        ("Merge these sentences.", "Merge these sentences."),
        ("Turn it into a news article.", "Turn it into a news article."),
    ],
)
def test_a_starter_prompt_names_the_text_at_hand(prompt, fitted):
    assert about(prompt, "email") == fitted


def test_one_new_paragraph_break_in_a_long_text_is_found(starter):
    text = " ".join(f"Item {number} was checked." for number in range(900))
    broken = text.replace(" Item 700 ", "\n\nItem 700 ")
    assert "into paragraphs" in starter.recover(text, broken).prompt


def test_one_pair_of_two_does_not_give_both_its_specifics(starter):
    pairs = [(TEXT, TEXT.replace("dog", animal)) for animal in ("walrus", "heron")]
    prompt = starter.recover_group(pairs).prompt
    assert "walrus" not in prompt and "heron" not in prompt
    assert (
        "walrus" in starter.recover_group([*pairs, (f"{TEXT} Bye.", f"{pairs[0][1]} Bye.")]).prompt
    )


def test_unrelated_texts_are_called_that(starter, fault_pairs, root):
    result = starter.recover(*fault_pairs["unrelated-1"])
    assert result.note.startswith("unrelated")
    assert 0 < result.confidence < 0.1
    true = pl.read_ndjson(root / "bench/everyday.jsonl")
    shuffled = true.with_columns(pl.col("rewritten_text").shuffle(0))
    flagged = [
        recover(t, bank=starter)["note"].str.starts_with("unrelated") for t in (true, shuffled)
    ]
    assert flagged[0].mean() <= 0.03
    assert flagged[1].mean() >= 0.7


def test_the_known_pairs_shown_share_an_intent_with_the_answer(starter, fresh, pairs_of):
    results = starter.recover_many(pairs_of(fresh))
    shown = [(r.prompt, known.prompt) for r in results for known in r.evidence.neighbours]
    assert len(shown) > len(results)
    assert all(a == b or set(families(a)) & set(families(b)) for a, b in shown)


def test_a_closed_bank_tells_languages_apart_by_their_check(fault_pairs, tmp_path):
    prompts = ["Put it in German.", "Put it in French.", "Make it sad."]
    bank.build(pl.DataFrame({"prompt": prompts}), tmp_path / "b")
    results = Recoverer.load(tmp_path / "b").recover_many(
        [fault_pairs["wrapper-12"], fault_pairs["wrapper-3"]]
    )
    assert [result.prompt for result in results] == prompts[:2]


def test_a_table_has_the_expected_score_on_request(small, fresh, pairs_of):
    column = recover(fresh, bank=small, expected_score=True)["expected_score"]
    assert column.to_list() == [r.expected_score for r in small.recover_many(pairs_of(fresh))]


@pytest.mark.parametrize(
    ("wordings", "whole"),
    [
        (["Make {} shorter", "Make {} funny"], "Make {} shorter and funny"),
        (["Summarize {}", "Rewrite {} as a tweet"], "Summarize {} and rewrite it as a tweet"),
        (["Make {} sad", "Make {} rude", "Negate {}"], "Make {} sad and rude, and negate it"),
    ],
)
def test_intents_compose_into_one_prompt(wordings, whole):
    assert composed(tuple(wordings)) == whole
