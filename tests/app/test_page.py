import shutil

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from unprompt.retriever import audit, discover

expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def browser(need):
    path = shutil.which("chromium")
    need(path, "Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, url):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda r: r.url.removeprefix("blob:").startswith(url) or faults.append(r.url)
    )
    page.goto(url)
    yield page
    page.close()
    assert faults == []


def enter(page, original, rewritten):
    page.get_by_label("Original").last.fill(original)
    page.get_by_label("Rewrite").last.fill(rewritten)
    page.get_by_role("button", name="Recover the prompt").click()


def test_an_example_shows_the_whole_answer(page):
    page.get_by_role("button", name="Arr").click()
    expect(page.locator("#prompt")).to_contain_text("pirate")
    expect(page.locator("#confidence")).to_contain_text("likely right")
    expect(page.locator("#alternatives li")).to_have_count(4)
    expect(page.locator("#neighbours li")).to_have_count(3)


def test_evidence_is_marked_rightly_after_emoji_and_chinese(page):
    enter(
        page,
        "👩‍🚀😀 你好𠀀 we saw the old mat today.",
        "👩‍🚀😀 你好𠀀 we saw the purple mat today.",
    )
    expect(page.locator(".original mark")).to_have_text(["old"])
    expect(page.locator(".rewritten mark")).to_have_text(["purple"])


def test_markup_shows_as_text(page):
    markup = "Sure, here is the text as a <b>bold</b> note:\n<img src=x onerror=boom()> hello"
    enter(page, "hello there", markup)
    expect(page.locator(".text.rewritten")).to_have_text(markup)
    expect(page.locator("#prompt")).to_contain_text("<b>bold</b>")
    expect(page.locator("#result img, #result b")).to_have_count(0)


def test_more_pairs_of_one_prompt_by_keyboard_alone(page, five, pairs_of):
    first, second = pairs_of(five.filter(pl.col("rewrite_prompt").str.contains("pirate")))[:2]
    expect(page.locator("#examples button")).to_have_count(4)
    for tabs, text in ((5, first[0]), (1, first[1]), (2, None), (0, second[0]), (1, second[1])):
        for _ in range(tabs):
            page.keyboard.press("Tab")
        page.keyboard.insert_text(text) if text else page.keyboard.press("Enter")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#prompt")).to_contain_text("pirate")
    expect(page.locator(".text.rewritten")).to_have_text([first[1], second[1]])


def test_a_question_about_the_texts(page):
    enter(
        page, "The cargo is late.", "Dear Captain Moreau,\nI write to say that the cargo is late."
    )
    page.get_by_label("Ask about the texts").fill("Who does the rewrite address?")
    page.keyboard.press("Enter")
    expect(page.locator("#passages li").first).to_contain_text("Captain Moreau")


def test_a_dropped_table_shows_its_prompts_and_downloads(page, five):
    make = (
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 't.csv')); return d }"
    )
    page.dispatch_event(
        "#table", "drop", {"dataTransfer": page.evaluate_handle(make, five.write_csv())}
    )
    expect(page.locator("#groups li")).to_have_count(5)
    with page.expect_download() as download:
        page.get_by_text("Download the answers").click()
    assert pl.read_csv(download.value.path())["id"].equals(five["id"])


def test_a_bad_table_says_why(page):
    page.locator("#file").set_input_files(
        {"name": "t", "mimeType": "text/csv", "buffer": b"a,b\n1,2"}
    )
    expect(page.locator("#table .status")).to_contain_text("The table has no original_text column")


def test_it_fits_a_phone_in_dark_mode(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    enter(page, "x" * 300, "y" * 300)
    expect(page.locator("#result")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 23, 28)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_report_shows_marked_examples_and_keeps_text_as_text(browser, starter, root, tmp_path):
    markup = "<img src=x onerror=boom()><b>"
    pairs = pl.read_csv(root / "examples/support-replies.csv").with_columns(
        pl.col("id") + markup, pl.col("rewritten_text") + f"\n{markup}"
    )
    for make in (audit, discover):
        make(pairs, bank=starter, report=tmp_path / "r.html")
        page, requests = browser.new_page(), []
        page.on("request", requests.append)
        page.goto((tmp_path / "r.html").as_uri())
        expect(page.locator("h2").first).to_contain_text(markup)
        expect(page.locator("table").last).to_contain_text("8 of 8")
        assert page.locator("ins").count() > 3
        assert page.locator("svg rect").count() > 3
        assert (page.locator("img, script").count(), len(requests)) == (0, 1)
        page.close()
