import html
import re

import polars as pl
import pytest
from playwright.sync_api import expect

PIRATE = "We leave at six.", "Arr, we set sail at six bells, matey!"


def press(page, name, **options):
    page.get_by_role("button", name=name).first.click(**options)


def fill(page, original, rewritten):
    page.get_by_role("textbox", name="Original").last.fill(original)
    page.get_by_role("textbox", name="Rewrite").last.fill(rewritten)


def enter(page, *texts):
    fill(page, *texts)
    press(page, "Recover the prompt")


def enter_several(page, pairs):
    press(page, "Audit several")
    press(page, "Remove pair 2")
    for place, pair in enumerate(pairs):
        if place:
            press(page, "Add a pair")
        fill(page, *pair)


def typed(page):
    return page.locator("textarea").evaluate_all("all => all.map((box) => box.value)")


def test_an_example_shows_the_whole_answer_and_says_what_its_figures_are(page):
    press(page, "Arr")
    expect(page.locator("#prompt")).to_contain_text("pirate")
    expect(page.locator("#confidence")).to_contain_text("% chance that it is usable")
    expect(page.locator("#alternatives li")).to_have_count(4)
    expect(page.locator("#neighbours li").first).to_contain_text("similarity 0.")


def test_an_answer_goes_when_its_texts_change_or_a_request_fails(page):
    enter(page, *PIRATE)
    expect(page.locator("#prompt")).to_be_visible()
    page.get_by_role("textbox", name="Rewrite").press("x")
    assert page.locator("#answer").count() == 0
    enter(page, *PIRATE)
    expect(page.locator("#prompt")).to_be_visible()
    page.route("**/api/recover", lambda route: route.abort())
    press(page, "Recover the prompt")
    expect(page.get_by_text("The server did not answer")).to_be_visible()
    assert page.locator("#answer").count() == 0


def test_a_late_reply_does_not_land_under_edited_texts(page):
    held = []
    page.route("**/api/recover", lambda route: held.append(route))
    enter(page, *PIRATE)
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    with page.expect_event("requestfailed"):
        fill(page, "It is cold.", "Es ist heute sehr kalt.")
    held[0].continue_()
    page.wait_for_timeout(300)
    assert page.locator("#answer, .failed, progress").count() == 0


def test_the_prompt_and_an_alternative_are_copied_by_keyboard_alone(page):
    expect(page.get_by_role("group", name="Examples").get_by_role("button")).to_have_count(4)
    for tabs, text in ((8, PIRATE[0]), (1, PIRATE[1])):
        for _ in range(tabs):
            page.keyboard.press("Tab")
        page.keyboard.insert_text(text)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#prompt")).to_contain_text("pirate")
    for tabs, prompt in ((3, "#prompt"), (2, "#alternatives .prompt")):
        for _ in range(tabs):
            page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator(":focus")).to_have_text("Copied")
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied == page.locator(prompt).first.inner_text()


def test_on_a_phone_the_answer_comes_into_view_and_fits(page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.emulate_media(color_scheme="dark")
    enter(page, "x" * 300, "y" * 300)
    expect(page.locator("#answer")).to_be_in_viewport(ratio=1)
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 23, 28)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_pair_that_shows_nothing_gets_a_sentence(page):
    enter(page, "It rains.", "It rains.")
    expect(page.locator("#answer")).to_contain_text("The rewrite is the same as the original.")
    assert page.locator("#prompt").count() == 0


def test_typed_texts_survive_examples_and_a_reload(page):
    fill(page, "mine", "my own")
    press(page, "Arr")
    press(page, "Die B")
    page.reload()
    press(page, "Undo")
    assert typed(page) == ["mine", "my own"]
    page.reload()
    assert typed(page) == ["mine", "my own"]


def test_a_double_click_removes_one_pair_and_its_answer_and_undo_brings_it_back(page):
    enter_several(page, [("a", "b"), ("c", "d"), ("e", "f")])
    press(page, "Audit the pairs")
    expect(page.locator("#answer")).to_be_visible()
    page.get_by_role("button", name="Remove pair 1").dblclick()
    assert (typed(page), page.locator("#answer").count()) == (list("cdef"), 0)
    press(page, "Undo")
    assert typed(page) == list("abcdef")


def test_undo_goes_back_through_every_state_and_redo_comes_forward_again(page):
    press(page, "Audit several")
    states = [typed(page)]
    for change in (
        lambda: press(page, "Five support replies"),
        lambda: press(page, "Add a pair"),
        lambda: page.get_by_role("textbox", name="Original").last.press_sequentially("mine"),
        lambda: press(page, "Remove pair 6"),
    ):
        change()
        states.append(typed(page))
    for name, expected in (("Undo", states[-2::-1]), ("Redo", states[1:])):
        for state in expected:
            press(page, name)
            assert typed(page) == state
        expect(page.get_by_role("button", name=name)).to_be_disabled()


def test_undo_in_the_first_tab_reaches_texts_before_the_last_two(page):
    for word in ("first", "second", "third"):
        page.get_by_role("textbox", name="Original").fill(word)
        press(page, "Arr")
    seen = []
    while page.get_by_role("button", name="Undo").is_enabled():
        press(page, "Undo")
        seen.append(typed(page)[0])
    assert seen[::2] == ["third", "second", "first"]


@pytest.mark.parametrize("count", [1, 8])
def test_the_screen_and_the_report_give_one_instruction_and_confidence(page, root, pairs_of, count):
    enter_several(page, pairs_of(pl.read_csv(root / "examples/support-replies.csv"))[:count])
    press(page, "Audit the pairs")
    expect(page.locator("#degree")).to_contain_text("of the wording changes")
    with page.expect_download() as download:
        press(page, "Download the report")
    report, percent = download.value.path().read_text(), page.locator("#confidence").inner_text()
    assert f"<h2>{html.escape(page.locator('#prompt').inner_text())}</h2>" in report
    assert f"confidence {int(percent.partition('%')[0]) / 100:.2f}" in report


def test_a_long_text_is_folded_and_its_changes_are_stepped_through(page):
    lines = [f"Entry {n} was checked and filed by the clerk." for n in range(400)]
    changed = [
        line.replace("clerk", f"pirate{n}") if n % 30 == 29 else line
        for n, line in enumerate(lines)
    ]
    enter(page, "\n".join(lines), "\n".join(changed))
    expect(page.locator(".step")).to_have_text("13 changes")
    assert len(page.locator(".text.rewritten").inner_text()) < 4000
    press(page, "Next change")
    expect(page.locator("mark.current")).to_have_text(["clerk", "pirate29"])
    press(page, "Previous change")
    expect(page.locator(".step")).to_have_text("Change 13 of 13")
    expect(page.locator(".rewritten mark.current")).to_be_in_viewport()
    page.locator(".rewritten .fold").first.click()
    expect(page.locator(".text.rewritten")).to_contain_text("Entry 15 was")


def test_choosing_a_part_shows_its_evidence(page):
    enter(
        page,
        "She buyed three apples for the childs at noon.",
        "She bought three apples for the children at midday.",
    )
    page.locator("button.part").first.click()
    expect(page.locator("#findings")).to_contain_text('"buyed" to "bought"')
    expect(page.locator(".rewritten mark:not(.aside)")).to_have_text(["bought", "children"])


def test_evidence_is_marked_rightly_after_emoji_and_chinese(page):
    start = "👩‍🚀😀 你好𠀀 we saw the"
    enter(page, f"{start} old mat today.", f"{start} purple mat today.")
    expect(page.locator(".original mark")).to_have_text(["old"])
    expect(page.locator(".rewritten mark")).to_have_text(["purple"])


def test_markup_shows_as_text(page):
    markup = "Sure, here is the text as a <b>bold</b> note:\n<img src=x onerror=boom()> "
    markup += "We meet at the pool on Friday, so bring a towel."
    enter(page, "Bring a towel on Friday, because we meet at the pool.", markup)
    expect(page.locator(".text.rewritten")).to_have_text(markup)
    expect(page.locator("#prompt")).to_contain_text("<b>bold</b>")
    expect(page.locator("#result img, #result b")).to_have_count(0)


def test_an_audit_counts_its_parts_and_names_the_odd_pairs(page, root, pairs_of):
    pairs = pairs_of(pl.read_csv(root / "examples/support-replies.csv"))
    odd = "I think the shop is shut.", "I think the damn shop's shut lol."
    enter_several(page, [*pairs, ("Same.", "Same."), odd])
    press(page, "Audit the pairs")
    expect(page.locator("#answer tr", has_text="Thanks for reaching out")).to_contain_text("8 of 9")
    expect(page.locator("#audited h3").nth(8)).to_have_text("Pair 9Left out: unchanged text")
    expect(page.locator("#audited h3").nth(9)).to_have_text("Pair 10Does not fit")
    page.locator("button.part", has_text="Thanks for reaching out").click()
    expect(page.get_by_text("Shows this part")).to_have_count(8)
    with page.expect_download() as download:
        press(page, "Download the report")
    assert "8 of 9" in download.value.path().read_text()


def test_the_audit_s_example_shows_its_closing(page):
    press(page, "Audit several")
    press(page, "Five support replies")
    expect(page.locator("#prompt")).to_contain_text("Thank you for your patience")


@pytest.mark.parametrize("edited", ["Rewrite", "Ask about the texts"])
def test_a_question_s_answer_is_marked_and_goes_with_any_edit(page, edited):
    fill(
        page,
        "The cargo is late.",
        "😀 Dear Captain Moreau,\nI write to say that the cargo is late.",
    )
    page.get_by_label("Ask about the texts").fill("Who does the rewrite address?")
    page.keyboard.press("Enter")
    expect(page.locator("#passages mark")).to_have_text(re.compile("^(Dear )?Captain Moreau$"))
    expect(page.locator("#passages")).to_contain_text("Dear Captain Moreau, I write")
    expect(page.locator("#passages")).not_to_contain_text("%")
    page.get_by_role("textbox", name=edited).press("x")
    assert page.locator("#passages li").count() == 0


def test_a_wrong_token_is_called_wrong(page, serving, small_bank):
    page.set_viewport_size({"width": 360, "height": 640})
    with serving("--token", "sésame", "--bank", small_bank) as url:
        page.goto(url)
        box = page.get_by_label("This server needs its token")
        assert box.bounding_box()["width"] > 180
        for token in ("barley", "“sésame”"):
            box.fill(token)
            expect(page.get_by_role("alert")).to_be_empty()
            press(page, "Unlock")
            expect(page.get_by_role("alert")).to_contain_text("That token is wrong")
        box.fill("sésame")
        press(page, "Unlock")
        press(page, "Arr")
        expect(page.locator("#prompt")).to_contain_text("pirate")
        expect(box).to_have_count(0)
