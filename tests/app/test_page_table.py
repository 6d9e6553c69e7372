import polars as pl
from playwright.sync_api import expect
from unprompt.retriever import audit, discover


def choose(page, content):
    page.get_by_role("button", name="A table", exact=True).click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a table").click()
    chooser.value.set_files({"name": "my log.csv", "mimeType": "text/csv", "buffer": content})


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.path()


def test_a_dropped_table_shows_its_groups_rows_and_downloads(page, five):
    same = pl.DataFrame({"id": ["<b>odd"], "original_text": ["Hi."], "rewritten_text": ["Hi."]})
    table = pl.concat([five[same.columns].cast(pl.String), same]).rename(
        {"original_text": "before"}
    )
    make = (
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 't.csv')); return d }"
    )
    page.dispatch_event(
        "main", "drop", {"dataTransfer": page.evaluate_handle(make, table.write_csv())}
    )
    expect(page.locator("#summary")).to_have_text("201 rows, 5 prompts")
    expect(page.locator("#file-name")).to_have_text("t.csv")
    expect(page.get_by_label("Original column").locator(":checked")).to_have_text("before (found)")

    groups = pl.read_csv(downloaded(page, "its group's prompt"), infer_schema=False)
    answers = pl.read_csv(downloaded(page, "taken alone"), infer_schema=False)
    for frame in (groups, answers):
        assert frame["id"].equals(table["id"])
        assert [name for name in frame.columns if "prompt" in name] == ["rewrite_prompt"]
    assert "The prompts behind t.csv" in downloaded(page, "The report").read_text()

    page.locator("button.group").first.click()
    ids = [f"Row {row}" for row in groups.filter(group="1")["id"]]
    expect(page.locator("#rows h3")).to_have_text(ids[:10])
    expect(page.locator("#rows mark").first).to_be_visible()
    page.get_by_role("button", name="Later rows").click()
    expect(page.locator("#rows h3")).to_have_text(ids[10:20])
    page.get_by_role("button", name="Unexplained").click()
    expect(page.locator("#rows")).to_contain_text("Row <b>oddThe rewrite is the same")


def test_columns_and_the_number_of_prompts_can_be_chosen(page, fresh):
    choose(page, fresh.select(a="original_text", b="rewritten_text").write_csv().encode())
    failed = page.locator(".failed")
    expect(failed).to_contain_text("name the column with “Original column”")
    page.get_by_label("Original column").select_option("a")
    expect(failed).to_contain_text("“Rewrite column”")
    page.get_by_label("Rewrite column").select_option("b")
    expect(page.locator("#summary")).to_contain_text("28 rows")
    page.get_by_label("Number of prompts").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator("#summary")).to_have_text("28 rows, 2 prompts")


def test_an_encoding_can_be_chosen(page):
    choose(page, "original,rewritten\nThe café is shut.,THE CAFÉ IS SHUT.".encode("cp1252"))
    expect(page.locator(".failed")).to_contain_text("“Encoding” cp1252")
    page.get_by_label("Encoding").select_option("cp1252")
    expect(page.locator("#summary")).to_contain_text("1 row")


def test_long_work_shows_progress_and_is_cancelled_and_a_file_can_be_chosen_again(
    page, five, tmp_path
):
    file = tmp_path / "t.csv"
    pl.concat([five] * 90).drop("id").write_csv(file)
    page.get_by_role("button", name="A table", exact=True).click()
    page.locator("[type=file]").set_input_files(file)
    expect(page.locator("progress[value]")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Start again")).to_be_visible()
    five[:4].write_csv(file)
    page.locator("[type=file]").set_input_files(file)
    expect(page.locator("#summary")).to_contain_text("4 rows")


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
