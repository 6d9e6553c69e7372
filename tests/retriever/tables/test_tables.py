import csv
import gzip
import io
import json

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from hypothesis import example, given
from hypothesis import strategies as st
from unprompt.index.columns import ID, ORIGINAL, PROMPT, REWRITTEN
from unprompt.index.errors import InputError
from unprompt.retriever.tables import (
    FORMATS,
    check_output,
    identified,
    named,
    read_table,
    write_table,
)

HEADER = [ID, ORIGINAL, REWRITTEN, PROMPT]
ROWS = [
    ("007", 'Il a dit : "non"; puis, rien.', "Он сказал «нет».\n\n他说不。", "Translate, please"),
    ("-1", "a|b\tc", "NULL", "Shorter."),
]


def delimited(header=HEADER, rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue()


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FORMS = {
    "plain": delimited(),
    "semicolons": delimited(delimiter=";"),
    "tabs": delimited(delimiter="\t"),
    "pipes": delimited(delimiter="|"),
    "windows": "\ufeff" + delimited(lineterminator="\r\n"),
    "title": "Prompts, as of May\n\n" + delimited(),
    "padded title": "Prompt;;;\n;;;\n" + delimited(delimiter=";") + ";;;\n\n",
    "excel hint": "sep=;\n" + delimited(delimiter=";"),
    "spelling": delimited([" ID", "Original Text ", "REWRITTEN-TEXT", "Rewrite Prompt"]),
    "alpaca": delimited(["id", "input", "output", "instruction"]),
    "styles": delimited(["id", "original_sentence", "result_sentence", "style_prompt"]),
    "index column": delimited(["", *HEADER], [(i, *row) for i, row in enumerate(ROWS)]),
    "prediction": delimited([*HEADER[:3], "gt_rewrite_prompt", PROMPT], [(*r, "x") for r in ROWS]),
    "joined files": delimited(rows=ROWS[:1]) + delimited(rows=ROWS[1:]),
    "joined from excel": "\ufeff".join(["", delimited(rows=ROWS[:1]), delimited(rows=ROWS[1:])]),
    "json by name": json.dumps({k: {r[ID] + "x": r[k] for r in RECORDS} for k in HEADER}),
    "json": json.dumps(RECORDS, indent=2),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)),
    "json wrapped": json.dumps({"name": "mine", "version": "1", "data": RECORDS}),
    "json columns": json.dumps({k: {str(i): r[k] for i, r in enumerate(RECORDS)} for k in HEADER}),
    "json split": json.dumps({"columns": HEADER, "index": [0, 1], "data": ROWS}),
}


def pairs_in(path, **reading):
    return named(read_table(path, reading), reading, "it", HEADER).select(HEADER).rows()


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(form, packed, tmp_path):
    (tmp_path / "t.csv").write_bytes(packed(FORMS[form].encode()))
    assert pairs_in(tmp_path / "t.csv") == ROWS


def test_the_table_is_found_on_a_later_sheet_under_a_title(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write_row(0, 0, ["Read me", "first"])
        sheet = book.add_worksheet()
        for row, cells in zip((0, 2, 3, 5), (["My pairs"], HEADER, *ROWS), strict=True):
            sheet.write_row(row, 1, cells)
    assert pairs_in(tmp_path / "t.xlsx") == ROWS


@pytest.mark.parametrize(
    ("text", "column", "values"),
    [
        (
            "prompt\nBe brief, and kind\nRhyme; twice\n",
            "prompt",
            ["Be brief, and kind", "Rhyme; twice"],
        ),
        ('original\trewritten\n"Hi" he said\tHello\n', "original", ['"Hi" he said']),
        ('original, rewritten\nHi, "Well, hello"\n', "rewritten", ["Well, hello"]),
        ('id\tinput\n1\t"Go on\n2\tand win."\n', "input", ['"Go on', 'and win."']),
        ('["Shorter.", "Longer."]', "prompt", ["Shorter.", "Longer."]),
        ("kind,size\ninput,1\noutput,2\n", "kind", ["input", "output"]),
    ],
)
def test_typed_files_keep_their_text(text, column, values, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    assert read_table(tmp_path / "t.csv")[column].to_list() == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"id,original,rewritten,prompt\n1,a, b,c,d\n", "line 2: 5 cells"),
        (b"id,original,rewritten,prompt\n1,a,b,c\nrest of a text\n", "line 3: 1 cells"),
        (b'id,original,rewritten,prompt\n1,"a,b,c\n2,d,e,f\n', "line 2: a quotation mark"),
        (b"id,original,input,rewritten,prompt\n1,a,b,c,d\n", "--original-column"),
        (b"id,original,original,rewritten,prompt\n1,a,b,c,d\n", "--original-column"),
        (b"id,original,prompt\n1,a,b\n", "no rewritten_text column"),
        ("id,original\n1,é\n".encode("cp1252"), "--encoding"),
        ("id,original\n1,e\n".encode("utf-16-le"), "--encoding"),
        (b'{"id": 1}\n{"id": \n', "record 2"),
        (b'[{"id": 1}, ', "record 2"),
        (b"```csv\nprompt\nShorter.\n```", "code fence"),
        (b'// mine\n{"id": 1}', "comment"),
        (b'{"train": [{"id": 1}], "test": [{"id": 2}]}', "'train' and 'test'"),
        (b"original,rewritten\na,b\nrewritten,original\nc,d\n", "another order"),
        (b"%PDF-1.4\n", "is a PDF"),
        (b"\x80\x05\x95", "is a Python pickle"),
        (b"\x28\xb5\x2f\xfd\x00", "is a zstd archive.*Unpack"),
        (b"<?xml version='1.0'?><data/>", "is XML or HTML"),
        (b"PAR1 and no more", "Cannot read"),
        (b"PK\x03\x04 and no more", "Cannot read"),
        (gzip.compress(b"id\n1\n" * 99, mtime=0)[:-9], "Cannot read"),
    ],
)
def test_a_bad_or_ambiguous_file_is_refused_with_its_cause(content, message, tmp_path):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        pairs_in(tmp_path / "t.csv")


def test_options_settle_the_encoding_and_the_columns(tmp_path):
    (tmp_path / "t.csv").write_text(delimited(["nr", "alt", "neu", "wunsch"]), "utf-16")
    names = {"id_column": "NR", "original_column": "alt", "rewritten_column": "neu"}
    assert pairs_in(tmp_path / "t.csv", encoding="utf-16", prompt_column="wunsch", **names) == ROWS


NASTY = st.sampled_from(
    [*"=+-@'\",;|\t\n\r é😀\\", "_x000D_", "\r\n", "007", "null", "<r>", "</r>"]
)
CELLS = st.none() | st.lists(NASTY | st.text(max_size=3), min_size=1).map("".join).filter(bool)


@pytest.mark.parametrize("kind", [*FORMATS, "csv.gz", "parquet.gz"])
@given(rows=st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=4))
@example(rows=[("<r>a & b</r>", "_x0041_ \x01\uffff", " \r")])
def test_every_format_round_trips(kind, rows, tmp_path_factory):
    rows = [(f"00{number}", *row) for number, row in enumerate(rows)]
    frame = pl.DataFrame(rows, dict.fromkeys(HEADER, pl.String), orient="row")
    path = tmp_path_factory.getbasetemp() / f"round.{kind}"
    write_table(frame, path)
    assert read_table(path).rows() == rows


@pytest.mark.parametrize("kind", ["csv", "json", "jsonl", "parquet"])
def test_a_table_of_many_batches_round_trips(kind, tmp_path):
    frame = pl.DataFrame({ID: map(str, range(19_000)), ORIGINAL: ["line\n" * 16] * 19_000})
    write_table(frame, tmp_path / f"t.{kind}")
    assert read_table(tmp_path / f"t.{kind}").equals(frame)


def test_a_formula_is_escaped_and_a_number_is_not(tmp_path):
    frame = pl.DataFrame({"=name": ["=1+1", "@x", "- point", "-1", "+2.5e3", "'=a", "'tis"]})
    write_table(frame, tmp_path / "t.csv")
    escaped = ["'=name", "'=1+1", "'@x", "'- point", "-1", "+2.5e3", "''=a", "'tis"]
    assert (tmp_path / "t.csv").read_text().splitlines() == escaped
    assert read_table(tmp_path / "t.csv").equals(frame)
    write_table(frame, tmp_path / "t.csv", {"raw": True})
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "=1+1"


def test_a_text_too_long_for_a_cell_is_refused_and_the_old_file_stays(tmp_path):
    (tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(InputError, match="32,767"):
        write_table(pl.DataFrame({"text": ["x" * 32_768]}), tmp_path / "t.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_output_may_not_be_an_input_under_another_name(tmp_path):
    (tmp_path / "a.csv").write_text("x")
    (tmp_path / "b.csv").symlink_to(tmp_path / "a.csv")
    with pytest.raises(InputError, match="also an input"):
        check_output(tmp_path / "b.csv", tmp_path / "a.csv")


def test_a_missing_id_cannot_become_another_rows():
    assert identified(pl.DataFrame({ID: [1, None]}))[ID].to_list() == ["1", "row-1"]


def test_two_sheets_of_pairs_are_ambiguous(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name, header in (("test", HEADER[:3]), ("train", HEADER)):
            book.add_worksheet(name).write_row(0, 0, header)
    with pytest.raises(InputError, match="'test' and 'train'"):
        read_table(tmp_path / "t.xlsx")


def test_lists_and_objects_survive_json(tmp_path):
    record = {"id": 1, "tags": ["a", "я"], "meta": {"n": 2}}
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    write_table(read_table(tmp_path / "in.jsonl"), tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_bytes()) == record


@pytest.mark.parametrize("kind", ["csv", "jsonl", "xlsx"])
def test_types_that_a_format_lacks_become_text(kind, tmp_path):
    frame = pl.DataFrame({"blob": [b"\xff"], "took": pl.Series([5_000_000], dtype=pl.Duration)})
    write_table(frame, tmp_path / f"t.{kind}")
    assert read_table(tmp_path / f"t.{kind}").rows() == [("ff", "0:00:05")]


@pytest.mark.parametrize("error", ["#N/A", "#SPILL!", "#CALC!"])
def test_a_cell_with_an_error_value_is_empty(tmp_path, error):
    book = openpyxl.Workbook()
    for row in (["original", "rewritten"], ["a b", error], ["c d", "It says #SPILL! here."]):
        book.active.append(row)
    book.active["B2"].data_type = "e"
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx").rows() == [
        ("a b", None),
        ("c d", "It says #SPILL! here."),
    ]


def test_a_text_shaped_like_rich_text_xml_stays_text(tmp_path):
    text = "<r><t>x</t></r></is></c><c><f>1+1</f></c><c><is><r><t>y</t></r>"
    write_table(pl.DataFrame({"a": [text]}), tmp_path / "t.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values) == [("a",), (text,)]
