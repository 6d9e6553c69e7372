import csv
import json
import zipfile

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from unprompt.index.columns import ID, ORIGINAL, REWRITTEN
from unprompt.index.errors import InputError
from unprompt.retriever.tables import read_named, read_table, write_table
from unprompt.retriever.tables.stacking import appended, stacked

ROLES = [ID, ORIGINAL, REWRITTEN]


def pairs_in(source, **reading):
    table = read_named(source, reading, [ORIGINAL, REWRITTEN])
    return table.select(pl.col(ROLES).cast(pl.String)).rows()


def with_csv(**dialect):
    def write(frame, path):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows([frame.columns, *frame.rows()])

    return write


def with_json(shape):
    return lambda frame, path: path.write_text(json.dumps(shape(frame)))


def with_pandas(index, method, **options):
    def write(frame, path):
        table = pd.DataFrame(frame.to_dict(as_series=False))
        table = table if index is False else table.set_index(ID).rename_axis(index)
        getattr(table, method)(path, **options)

    return write


WRITERS = {
    "csv": with_csv(),
    "csv, all quoted": with_csv(quoting=csv.QUOTE_ALL, delimiter=";"),
    "csv, tabs": with_csv(dialect="excel-tab"),
    "json rows": with_json(pl.DataFrame.to_dicts),
    "json lists": with_json(lambda frame: frame.to_dict(as_series=False)),
    "json under a key": with_json(lambda frame: {"input": "a.csv", "rows": frame.to_dicts()}),
    **{
        f"polars {kind}": getattr(pl.DataFrame, f"write_{kind}")
        for kind in ("csv", "json", "ndjson", "parquet", "ipc", "ipc_stream", "excel")
    },
    **{
        f"pandas {method}, index {index}": with_pandas(index, method)
        for method in ("to_csv", "to_parquet", "to_feather", "to_excel")
        for index in (False, None, ID, "row_id")
    },
    "pandas to_parquet, index key": with_pandas("key", "to_parquet"),
    **{
        f"pandas {orient}, index {index}": with_pandas(index, "to_json", orient=orient)
        for orient in ("columns", "index", "split", "table")
        for index in (False, None, ID)
    },
    "pandas lines": with_pandas(False, "to_json", orient="records", lines=True),
}
WORDS = st.sampled_from([*'",;|é他\n ', "text", "rewrite", "id", "null", "007", "Go on."])
TEXTS = st.lists(WORDS, max_size=4).map(lambda words: f"a{''.join(words)}z")
IDS = (
    st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5, unique=True)
    | st.builds(lambda a, b: list(range(a, a + 3 * b, b)), st.integers(0, 9), st.integers(1, 4))
    | st.lists(
        st.from_regex(r"[-@]?0?[a-c][0-9]", fullmatch=True), min_size=1, max_size=5, unique=True
    )
)


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=15)
@given(ids=IDS, data=st.data())
def test_every_row_and_id_comes_back(form, ids, data, tmp_path_factory):
    rows = [(key, data.draw(TEXTS), data.draw(TEXTS)) for key in ids]
    path = tmp_path_factory.getbasetemp() / ("t.xlsx" if "excel" in form else "t")
    WRITERS[form](pl.DataFrame(rows, ROLES, orient="row"), path)
    assert pairs_in(path) == [(str(key), *texts) for key, *texts in rows]


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("index_id.parquet", "1 2 3"),
        ("index_id.json", "1 2 3"),
        ("mixed_num.jsonl", "1 2.5 1234567890123456789"),
        ("nullrow.jsonl", "1 3"),
        ("cols_missing.json", "a1 a2 a3 row-3"),
        ("data_io.json", "a1 a2 a3 a4"),
        ("data_source.json", "a1 a2 a3 a4"),
        ("hidden.xlsx", "a1 a2 a3 a4"),
        ("stray_join_late.tsv", " ".join(f"r{n}" for n in range(250)) + " a1 a2 a3 a4"),
    ],
    ids=lambda value: value[:20],
)
def test_tables_that_once_lost_rows_or_ids(faults, name, ids):
    assert [row[0] for row in pairs_in(faults / name)] == ids.split()


def test_dates_and_times_are_ids_as_the_sheet_shows_them(faults):
    ids = [row[0] for row in pairs_in(faults / "date.xlsx")]
    assert ids == ["2024-01-02", "2024-01-03 04:05:00", "03:04:00", "true"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("continued.xlsx", "the sheet '.*' has no header"),
        ("header_words.csv", "'src', 'dst'.*--original-column"),
        ("nested_text.jsonl", "--rewritten-column rewritten_text.text"),
        ("trailing_shift.csv", "line 2"),
    ],
)
def test_tables_that_are_ambiguous(faults, name, message):
    with pytest.raises(InputError, match=message):
        pairs_in(faults / name)


@pytest.mark.parametrize(
    ("columns", "ids"),
    [
        ({"pair_id": ["p", "p"], "user_id": [7, 8]}, ["p", "p"]),
        ({"ticketId": ["t", "u"], "user_id": [7, 7]}, ["t", "u"]),
        ({"user_id": [7, 7], "valid": [1, 2]}, ["0", "1"]),
    ],
)
def test_a_lone_id_column_is_the_id(columns, ids):
    frame = pl.DataFrame(columns | {"input": "Hi.", "output": "Yo."})
    assert [row[0] for row in pairs_in(frame)] == ids


def test_labels_under_a_weak_name_are_no_texts_and_other_names_are_told(notices):
    frame = pl.DataFrame({"original": "Hi.", "revised": "Yo.", "result": ["pass", "pass", "fail"]})
    assert pairs_in(frame)[0] == ("0", "Hi.", "Yo.")
    assert "'original' as original_text, 'revised' as rewritten_text" in notices.text
    with pytest.raises(InputError, match="'result' holds labels"):
        pairs_in(frame.drop("revised"))


def test_only_a_plain_id_goes_unmarked(tmp_path, notices):
    cells = ["-aB3x", "@bob", "@SUM(1)", "-a|b"]
    write_table(frame := pl.DataFrame({ID: cells, "note": cells}), tmp_path / "t.csv")
    lines = ["-aB3x,'-aB3x", "@bob,'@bob", "'@SUM(1),'@SUM(1)", "'-a|b,'-a|b"]
    assert (tmp_path / "t.csv").read_text().splitlines()[1:] == lines
    assert "in front: 6." in notices.text
    assert read_table(tmp_path / "t.csv").equals(frame)


VALUES = [[2**60 + 1], [1], [2.5], ["007"], ["7"], [True], [[1]], [{"a": 1}], [None]]


@pytest.mark.parametrize("stored", VALUES, ids=str)
def test_appending_changes_no_stored_row_and_drops_no_value(stored):
    for new in VALUES:
        both = appended(old := pl.DataFrame({"x": stored}), pl.DataFrame({"x": new}))
        assert repr(both["x"].to_list()[0]) == repr(old["x"].to_list()[0])
        assert sum(value is not None for value in both.row(1)) == (new != [None])


def test_whole_numbers_join_fractions_only_where_nothing_is_lost():
    frames = [
        pl.DataFrame({ID: [1], "n": [1], "big": [2**60 + 1]}),
        pl.DataFrame({ID: [2.5], "n": [2.5], "big": [2.5]}),
    ]
    assert stacked(frames).row(0) == ("1", 1.0, str(2**60 + 1))


@pytest.mark.parametrize("count", [1, 2])
def test_rows_keep_their_numbers_past_blank_ones(faults, count, notices):
    table = read_named([faults / "blank_pair.csv"] * count, {}, [ORIGINAL, REWRITTEN])
    assert table[ID].to_list() == [0, 2, 3, 4, 6, 7][: 3 * count]
    assert notices.text.count("its rows are numbered from 0") == 1


@pytest.mark.parametrize("name", ["bin.parquet", "regex_header.csv"])
def test_bytes_and_names_like_patterns_are_read(faults, name):
    assert read_named(faults / name, {}, [ORIGINAL, REWRITTEN])[ORIGINAL][0].startswith("We ")


@pytest.mark.parametrize(
    ("name", "reading", "message"),
    [
        ("stray_cell_far.xlsx", {}, "row 1,048,576 and column 16,384"),
        ("split_500.json", {}, "must be a list"),
        ("blank_pair.csv", {"encoding": "\0"}, "Unknown encoding"),
    ],
)
def test_files_that_once_crashed_get_a_message(faults, name, reading, message):
    with pytest.raises(InputError, match=message):
        read_table(faults / name, reading)


def test_a_stray_cell_in_an_open_document_sheet_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "far.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr(
            "content.xml",
            '<table:table><table:table-row table:number-rows-repeated="900000"/><table:table-row>'
            '<table:table-cell table:number-columns-repeated="9000"/>'
            '<table:table-cell office:value-type="string"/></table:table-row></table:table>',
        )
    with pytest.raises(InputError, match="row 900,001 and column 9,001"):
        read_table(tmp_path / "far.ods")


def test_more_columns_than_a_sheet_holds_are_refused(tmp_path):
    with pytest.raises(InputError, match="16,384 columns"):
        write_table(pl.DataFrame({str(n): [n] for n in range(16_385)}), tmp_path / "wide.xlsx")
    assert not (tmp_path / "wide.xlsx").exists()
