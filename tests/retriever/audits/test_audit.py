import json
import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.retriever import InputError, audit, recover

PROMPT = "rewrite_prompt"


@pytest.fixture(scope="module")
def replies(root):
    return pl.read_csv(root / "examples/support-replies.csv")


def test_an_audit_counts_each_part_and_names_the_pairs_that_do_not_fit(starter, replies, five):
    stray = five[:1].select(replies.columns).with_columns(id=pl.lit("stray"))
    empty = replies[:1].with_columns(id=pl.lit("blank"), rewritten_text=pl.lit(""))
    found = audit(pl.concat([replies, stray, empty]), bank=starter)
    parts = {part.text: part for part in found.parts}
    opening = parts['Begin with "Thanks for reaching out!"']
    assert (opening.shown, opening.of) == (8, 9)
    assert opening.example[2].startswith("Thanks for reaching out!")
    assert 'end with "The Harbor Care Team"' in found.instruction
    assert (found.misfits, found.left_out, found.mixed) == (
        ["stray"],
        {"blank": "empty text"},
        False,
    )


def test_every_way_to_a_group_gives_the_same_instruction(starter, replies):
    instruction = audit(replies, bank=starter).instruction
    rows = pl.concat([replies, replies[:1].with_columns(rewritten_text=pl.lit(""))])
    grouped = recover(rows.with_columns(tool=pl.lit("a")), bank=starter, group_by="tool")
    assert (
        set(grouped[PROMPT]) == {starter.recover_group(replies.reverse()).prompt} == {instruction}
    )
    assert grouped["note"].to_list() == [""] * 8 + ["left out of its group: empty text"]


def test_each_group_is_audited_alone_and_two_together_look_mixed(starter, five):
    two = five.filter(pl.col(PROMPT).str.contains("pirate|bullet"))
    found = audit(two, bank=starter, group_by=PROMPT)
    for prompt, one in found.items():
        assert ("pirate" if "pirate" in prompt else "bullet") in one.instruction
        assert not one.mixed
    assert len(found) == 2
    assert audit(two, bank=starter).mixed


def test_a_table_larger_than_the_sample_is_counted_whole(starter, replies, monkeypatch):
    monkeypatch.setattr("unprompt.retriever.groups.SAMPLE", 5)
    assert max(part.of for part in audit(replies, bank=starter).parts) == 8


def test_pairs_that_show_nothing_give_no_instruction(small, replies):
    found = audit(replies.with_columns(rewritten_text="original_text"), bank=small)
    assert (found.instruction, found.confidence, len(found.left_out)) == ("", 0, 8)
    with pytest.raises(InputError, match="no rows"):
        audit(replies.clear(), bank=small)


def test_the_command_prints_the_instruction_first_or_json(starter, run, root):
    table = root / "examples/support-replies.csv"
    found = json.loads(run("audit", table, "--json").stdout)
    lines = run("audit", table).stdout.splitlines()
    assert lines[0] == found["instruction"]
    assert any("8 of 8" in line for line in lines)


@pytest.mark.parametrize(("name", "message"), [("r.csv", ".html"), ("no/r.html", "folder")])
def test_a_bad_report_path_is_refused_before_any_work(replies, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        audit(replies, bank="no such bank", report=tmp_path / name)


def test_a_repeated_pair_is_no_more_evidence_and_lowercase_names_are_still_there(starter, replies):
    once, often = (audit(pl.concat([replies[:1]] * n), bank=starter) for n in (1, 20))
    assert (often.instruction, often.confidence) == (once.instruction, once.confidence)
    named = replies.with_columns(original_text="Ask Zoltan. " + pl.col("original_text"))
    lower = named.with_columns(rewritten_text=pl.col("original_text").str.to_lowercase())
    assert "names" not in audit(lower, bank=starter).instruction


def test_three_pairs_share_no_phrase_or_trait_but_by_chance(starter):
    texts = ["The shop shuts at five.", "My bus was late again.", "Our dog ate the cake."]
    pairs = [(text, f"{text[:9]}, a tapestry of wonder, {text[9:]}") for text in texts]
    assert "tapestry" not in starter.recover_group(pairs).prompt


def test_a_few_pairs_of_two_instructions_are_called_mixed(starter, five):
    some = five.group_by("rewrite_prompt", maintain_order=True).head(3)
    both = some.filter(pl.col("rewrite_prompt").str.contains("pirate|poem"))
    assert len(both) == 6
    found = audit(both, bank=starter)
    assert found.mixed
    assert found.confidence < 0.5
    assert not audit(both[:3], bank=starter).mixed


def test_a_tone_is_read_under_a_layout_that_drowns_it_out(starter, five):
    pirate = five.filter(pl.col(PROMPT).str.contains("pirate"))[:8]
    items = pl.col("rewritten_text").str.replace_all(r"([.!,]) ", "$1\n- ")
    laid_out = pirate.with_columns(
        rewritten_text="Notes:\n- " + items + "\n\nFiled by the front desk."
    )
    assert "pirate" in audit(laid_out, bank=starter).instruction


ASIDES = [
    "We ship it free, anywhere.",
    "It arrives by courier in two days.",
    "Postage is on us.",
    "Orders are dispatched the same day.",
    "Next-day delivery is included.",
    "It comes in a tracked parcel.",
]


def test_a_subject_that_is_always_left_out_is_named_whatever_its_words(starter, five):
    texts = five["original_text"].unique(maintain_order=True)[:6]
    cut = [(f"{text} {aside}", text) for text, aside in zip(texts, ASIDES, strict=True)]
    assert "leave out shipping and delivery" in starter.recover_group(cut).prompt.lower()
    kept = [(before, before.upper()) for before, _ in cut]
    assert "leave out" not in starter.recover_group(kept).prompt.lower()


def test_unlike_texts_that_get_the_same_edit_are_no_near_copies(starter, five):
    texts = five["original_text"].unique(maintain_order=True)[:8]
    pairs = [
        (f"{text} Cheers, Bob Zed, Sales.", f"{text} Warm wishes, Acme Helpdesk.") for text in texts
    ]
    assert 'with "Warm wishes, Acme Helpdesk."' in starter.recover_group(pairs).prompt


BITS = [
    "- ",
    "1. ",
    "# ",
    "**",
    "Note:",
    "[A]",
    "\n",
    "\n\n",
    " ",
    ".",
    "?",
    "⭐",
    "#x",
    "`",
    "下雨",
    "Hi",
    "we go",
]
ODD_TEXT = st.lists(st.sampled_from(BITS), max_size=8).map("".join)


@given(ODD_TEXT, st.lists(st.tuples(ODD_TEXT, ODD_TEXT), min_size=5, max_size=7), ODD_TEXT)
def test_any_layout_gets_an_audit_whose_counts_add_up(starter, opening, pairs, closing):
    rows = [(f"{'x' * n} {old}", opening + new + closing) for n, (old, new) in enumerate(pairs, 1)]
    found = audit(pl.DataFrame(rows, ["original", "rewritten"], orient="row"), bank=starter)
    assert found.pairs + len(found.left_out) == len(rows)
    assert all(part.shown <= part.of <= found.pairs for part in found.parts)


def test_what_the_originals_held_already_is_not_stated(starter, faults):
    found = audit(faults / "polished_emails.csv", bank=starter)
    assert all(re.match("Improve|(Fix|Correct) the", part.text) for part in found.parts)
    assert found.degree.meaning == "kept"


def test_the_degree_is_measured_and_orders_a_light_and_a_heavy_edit(starter, root):
    found = audit(root / "examples/editor-log.csv", group_by="version", bank=starter)
    light, heavy = found["v1"].degree, found["v2"].degree
    assert light.wording_changed < 0.2 < 0.4 < heavy.wording_changed
    assert light.text.startswith("A light edit")

    things = "apples brooms chairs drills easels fences".split()
    texts = [f"We sent 12 {x} to Anna in May, and then more {x[::-1]} to Oslo." for x in things]
    halved = audit([(text, text[:25]) for text in texts], bank=starter).degree
    assert (halved.length_ratio, halved.numbers_kept) == (pytest.approx(0.4, abs=0.02), 1)
    assert halved.names_kept == pytest.approx(1 / 3, abs=0.01)


def test_one_pair_is_audited_as_it_is_answered(starter, replies):
    found, [answer] = audit(replies[:1], bank=starter), starter.recover_many(replies[:1])
    assert (found.prompt, found.confidence) == (answer.prompt, round(answer.confidence, 2))


@pytest.mark.parametrize("count", [3, 5, 32])
def test_what_is_only_observed_is_not_called_probable(starter, root, count):
    found = audit(pl.read_csv(root / "examples/editor-log.csv")[:count], bank=starter)
    assert all(part.confidence <= 0.6 for part in found.also_observed)


def test_a_form_is_named_and_what_follows_from_it_is_only_observed(starter, five):
    poems = five.filter(pl.col(PROMPT).str.contains("poem")).head(30)
    verse = "\nO hear the tale that moon and starlight tell,\nAnd silver rivers murmur in the dell"
    titled = "**Evening Verses**\n\n" + pl.col("rewritten_text") + verse + "\n"
    found = audit(poems.with_columns(rewritten_text=titled + pl.col("id")), bank=starter)
    assert re.search("poem|verse", found.parts[0].text)
    assert not any("Evening Verses" in part.text for part in found.parts)
    assert any("Evening Verses" in part.text for part in found.also_observed)
