import io
import os

import polars as pl
import xlsxwriter
from playwright.sync_api import expect
from unprompt.retriever import audit, discover


def choose(page, content, name="my log.csv"):
    page.get_by_role("button", name="A table", exact=True).click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a table").click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})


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
    assert downloaded(page, "taken alone").read_bytes().startswith("\ufeffid,".encode())
    assert page.locator("#numbered").count() == 0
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
    choose(page, "original,rewritten\nThe café is shut.,THE CAFÉ IS SHUT.".encode())
    expect(page.get_by_label("Encoding").locator(":checked")).to_have_text("utf-8")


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


def test_a_file_with_no_header_keeps_its_first_row_and_says_that_it_numbered_them(page, fresh):
    rows = fresh[:6].select("original_text", "rewritten_text")
    choose(page, rows.write_csv(include_header=False).encode())
    page.get_by_label("Original column").select_option("column_1")
    page.get_by_label("Rewrite column").select_option("column_2")
    expect(page.locator("#summary")).to_contain_text("6 rows")
    expect(page.get_by_label("First row").locator(":checked")).to_have_text("A pair (found)")
    expect(page.locator("#numbered")).to_contain_text("numbered from 0")


def test_a_first_row_that_could_be_either_is_pointed_out_and_can_be_kept(page):
    choose(page, b"hi there,Good morning\nthx,Thank you\ncya,Farewell")
    page.get_by_label("Original column").select_option("hi there")
    page.get_by_label("Rewrite column").select_option("Good morning")
    expect(page.locator("#header")).to_contain_text("taken for column names")
    page.get_by_label("First row").select_option("A pair")
    expect(page.locator("#summary")).to_contain_text("3 rows")


def test_a_header_of_long_questions_is_no_pair(page, fresh):
    names = "What was the text that you gave it?", "What did the assistant make of it?"
    rows = fresh[:6].select(pl.lit("2024-05-01").alias("When"), "original_text", "rewritten_text")
    rows.columns = ["When", *names]
    choose(page, rows.write_csv().encode())
    page.get_by_label("Original column").select_option(names[0])
    page.get_by_label("Rewrite column").select_option(names[1])
    expect(page.locator("#summary")).to_contain_text("6 rows")


def test_a_sheet_can_be_chosen(page, fresh):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for title, rows in (("May", fresh[:3]), ("June", fresh[:5])):
            rows.write_excel(book, title)
    choose(page, file.getvalue(), "months.xlsx")
    expect(page.locator(".failed")).to_contain_text("Choose with “Sheet”")
    for title, count in (("June", 5), ("May", 3)):
        page.get_by_label("Sheet").select_option(title)
        expect(page.locator("#summary")).to_contain_text(f"{count} rows")


def test_several_dropped_files_are_refused_and_a_reload_asks_before_it_loses_a_result(page, fresh):
    choose(page, fresh[:3].write_csv().encode())
    expect(page.locator("#summary")).to_be_visible()
    make = """() => {
        const dropped = new DataTransfer();
        for (const name of ['a.csv', 'b.csv']) dropped.items.add(new File(['x'], name));
        return dropped;
    }"""
    page.dispatch_event("main", "drop", {"dataTransfer": page.evaluate_handle(make)})
    expect(page.locator(".failed")).to_contain_text("one file at a time")
    with page.expect_event("dialog") as dialog:
        page.close(run_before_unload=True)
    assert dialog.value.type == "beforeunload"
    dialog.value.dismiss()
    expect(page.locator("#summary")).to_contain_text("3 rows")


def test_chosen_columns_outlast_an_error_an_unlock_and_a_change_on_disk(page, fresh, tmp_path):
    file, rows = tmp_path / "t.csv", fresh.select(a="original_text", b="rewritten_text")
    rows[:4].write_csv(file)
    page.get_by_role("button", name="A table", exact=True).click()
    page.locator("[type=file]").set_input_files(file)
    page.get_by_label("Original column").select_option("a")
    expect(page.locator(".failed")).to_contain_text("“Rewrite column”")
    page.route("**/api/table*", lambda route: route.abort(), times=1)
    page.get_by_label("Rewrite column").select_option("b")
    expect(page.locator(".failed")).to_contain_text("The server did not answer")
    page.route("**/api/table*", lambda route: route.fulfill(status=401), times=1)
    page.get_by_role("button", name="Try again").click()
    page.get_by_label("This server needs its token").fill("any")
    page.get_by_role("button", name="Unlock").click()
    expect(page.locator("#summary")).to_contain_text("4 rows")

    rows[:5].write_csv(file)
    os.utime(file, (0, 0))
    page.get_by_label("Encoding").select_option("cp1252")
    expect(page.locator(".failed")).to_contain_text("The file has changed")
    page.locator("[type=file]").set_input_files(file)
    expect(page.locator("#summary")).to_contain_text("5 rows")


def test_groups_of_rows_are_compared_by_a_column(page, five):
    rows = five.gather_every(4).rename({"rewrite_prompt": "tool"})
    choose(page, rows.write_csv().encode())
    page.get_by_label("Compare by").select_option("tool")
    expect(page.locator("#verdict")).to_contain_text("were rewritten differently")
    pirate = rows.filter(pl.col("tool").str.contains("pirate"))["tool"][0]
    page.get_by_label("Second group").select_option(pirate)
    expect(page.locator("#comparison .prompt").last).to_contain_text("pirate")
    page.get_by_label("Compare by").select_option("id")
    expect(page.locator("#comparison .failed")).to_contain_text("Give at least 5")


def test_a_report_shows_each_part_in_a_long_text_and_fits_a_phone(browser, starter, five, tmp_path):
    texts = five["original_text"].unique(maintain_order=True)
    starts, ends = (
        [" ".join(texts.sample(12, seed=seed + n)) for n in range(6)] for seed in (0, 10)
    )
    pairs = [
        (f"Hey. {start} {end}", f"{start} Zebras adore marmalade. {end} Warm wishes from Acme.")
        for start, end in zip(starts, ends, strict=True)
    ]
    found = audit(pairs, bank=starter, report=tmp_path / "r.html")
    page = browser.new_page(viewport={"width": 360, "height": 640})
    page.goto((tmp_path / "r.html").as_uri())
    quoting = [part.text for part in found.parts if '"' in part.text]
    assert len(quoting) >= 2
    for text in quoting:
        example = page.locator("h3", has_text=text).locator("+ .pair")
        expect(example).to_contain_text(text.split('"')[1])
        assert len(example.inner_text()) < 2500
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("td").first.bounding_box()["width"] > 130
    page.close()
