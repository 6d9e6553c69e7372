"""Tables that a program holds in memory."""

import datetime
import subprocess
import sys
import uuid

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from unprompt.retriever import InputError, audit, bank, compare, discover, recover

PROMPT, TEXTS = "rewrite_prompt", ["original_text", "rewritten_text"]
KINDS = {
    "pandas": lambda frame: pd.DataFrame(frame.to_dict(as_series=False)),
    "lazy": pl.DataFrame.lazy,
    "arrow": pl.DataFrame.to_arrow,
    "data set": lambda frame: datasets.Dataset.from_list(frame.to_dicts()),
    "dicts": pl.DataFrame.to_dicts,
    "pairs": pl.DataFrame.rows,
    "columns": lambda frame: frame.to_dict(as_series=False),
}


def prompts(answers):
    if isinstance(answers, list):
        return [row[PROMPT] for row in answers]
    cells = (answers.collect() if isinstance(answers, pl.LazyFrame) else answers)[PROMPT]
    return cells.to_pylist() if isinstance(cells, pa.ChunkedArray) else list(cells)


@pytest.fixture(scope="module")
def table(five):
    two = five.filter(pl.col(PROMPT).str.contains("pirate|bullet")).sort(PROMPT, "id")
    return pl.concat([two[:6], two[-6:]]).select(*TEXTS, PROMPT)


@pytest.fixture(scope="module")
def results(starter, table, tmp_path_factory):
    def of(make):
        folder = tmp_path_factory.mktemp("kind") / "bank"
        bank.build(make(table), folder, starter="none")
        pairs, first, second = (make(rows[TEXTS]) for rows in (table, table[:6], table[6:]))
        return [
            prompts(recover(pairs, bank=starter)),
            starter.recover_group(first).prompt,
            audit(first, bank=starter),
            discover(pairs, bank=starter).groups,
            compare(first, second, bank=starter),
            bank.export(folder).rows(),
        ]

    return of, of(lambda frame: frame)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_the_same_results_and_comes_back(kind, results, small, table):
    of, expected = results
    assert of(KINDS[kind]) == expected
    given = KINDS[kind](table[TEXTS])
    assert type(recover(given, bank=small)) is type(given)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([30, 10, 20]),
        pd.Index(["a", "a", "b"], name="ticket"),
        pd.MultiIndex.from_tuples([("x", 1), ("x", 2), ("y", 1)]),
        pd.date_range("2024-01-01", periods=3),
    ],
)
def test_pandas_keeps_its_index_and_a_missing_text_costs_only_its_row(small, table, index):
    frame = KINDS["pandas"](table[:3][TEXTS]).astype("string").set_axis(index)
    frame.iloc[1, 1], frame["odd"], frame[7] = pd.NA, [1, "two", np.arange(2)], pd.NaT
    answers = recover(frame, bank=small)
    assert answers.index.equals(index)
    assert (answers["confidence"] > 0).tolist() == [True, False, True]
    assert small.recover("Hello.", pd.NA).problem == "empty text"


def test_a_data_set_is_read_as_it_is_shuffled_or_filtered(small, table):
    chosen = KINDS["data set"](table).select([8, 1])
    assert prompts(recover(chosen, bank=small)) == table[PROMPT].gather([8, 1]).to_list()


def test_ids_and_kept_columns_come_back_as_they_were(small, table):
    frame = KINDS["pandas"](table[:2][TEXTS]).set_axis([5, 5])
    frame["id"] = [uuid.UUID(int=1), uuid.UUID(int=2)]
    frame["big"], frame["empty"] = pd.array([2**60 + 1, None], "Int64"), [{}, {}]
    frame["note"] = pd.Categorical(["b", "a"], ordered=True)
    answers = recover(frame, bank=small, keep_columns=["big", "empty", "note"])
    assert answers["id"].tolist() == list(map(str, frame["id"]))
    kept = answers[["big", "empty", "input_note"]].rename(columns={"input_note": "note"})
    assert kept.equals(frame[["big", "empty", "note"]])


def test_names_are_found_in_tuples_an_index_and_a_data_set_s_labels(small, table, tmp_path):
    frame, expected = KINDS["pandas"](table.select(PROMPT, *TEXTS)), table[PROMPT].to_list()
    assert prompts(recover(list(frame.itertuples(index=False)), bank=small)) == expected
    assert prompts(recover({name: frame[name] for name in TEXTS}, bank=small)) == expected
    assert prompts(recover(table.to_arrow().to_batches()[0], bank=small))[0] == expected[0]
    indexed = frame.assign(n=range(12)).set_index([PROMPT, "n"])
    assert set(audit(indexed, group_by=PROMPT, bank=small)) == set(expected)
    bank.build(KINDS["data set"](table).class_encode_column(PROMPT), tmp_path / "b")
    assert bank.export(tmp_path / "b")[PROMPT].to_list() == expected
    with pytest.raises(InputError, match="no column"):
        audit(frame, group_by=[PROMPT, "n"], bank=small)


def test_a_forked_process_gets_a_message_and_does_not_hang(small_bank):
    program = f"""
import os
from unprompt.retriever import InputError, Recoverer, recover
from unprompt.retriever.tables import frames
frames._STUCK_SECONDS, recoverer = 1, Recoverer.load({str(small_bank)!r})
recover([("We leave.", "We sail.")], bank=recoverer)
if not os.fork():
    try:
        print(recoverer({{"original": ["We leave."], "rewritten": ["We sail."]}}), flush=True)
    except InputError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120)
    assert "num_proc" in printed or PROMPT in printed


def test_dates_in_memory_order_a_log(small, table):
    days = [datetime.datetime(2024, 1, day) for day in (3, 1, 2)]
    rows = table[:3].with_columns(day=pl.Series(days))
    for kind in ("pandas", "dicts"):
        [period] = audit(KINDS[kind](rows), over="day", bank=small).periods
        assert (period.first_id, period.last_id) == ("1", "0")


@pytest.mark.parametrize(
    "wrong",
    [7, None, pd.Series(["a"]), np.zeros((2, 2)), iter([("a", "b")]), [7], datasets.DatasetDict()],
)
def test_anything_else_is_refused_with_the_kinds_that_are_taken(wrong):
    with pytest.raises(InputError, match="pandas, polars or Arrow"):
        recover(wrong, bank="no such bank")


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ([("a", "b"), ("a",)], "is no row"),
        ({"original": ["a"], "rewritten": []}, "Cannot read"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), "its own name"),
    ],
)
def test_a_misshapen_table_is_refused(wrong, message):
    with pytest.raises(InputError, match=message):
        recover(wrong, bank="no such bank")


@pytest.mark.parametrize("kind", ["columns", "pandas", "arrow"])
def test_a_batch_has_its_columns_found_and_loses_none(small, table, kind):
    batch = table.select(before=TEXTS[0], after=TEXTS[1], rewrite_prompt=pl.lit("mine"))
    answered = small(given := KINDS[kind](batch))
    assert type(answered) is type(given)
    assert prompts(answered) == table[PROMPT].to_list()
    assert set(map(str, answered[f"input_{PROMPT}"])) == {"mine"}


@pytest.mark.parametrize("batched", [True, False])
def test_a_data_set_maps_a_recoverer(small, table, batched):
    mapped = KINDS["data set"](table[TEXTS]).map(small, batched=batched)
    assert mapped.column_names == [*TEXTS, PROMPT, "confidence", "note"]
    assert prompts(mapped) == table[PROMPT].to_list()


def test_a_single_row_of_a_chat_log_is_no_batch(small, table):
    original, rewritten, prompt = table.row(0)
    turns = [{"role": "user", "content": original}, {"role": "assistant", "content": rewritten}]
    assert small({"messages": turns})[PROMPT] == small({"messages": [turns]})[PROMPT][0] == prompt


def test_results_show_themselves_in_a_notebook_with_texts_as_text(starter, table):
    rows = table.with_columns(pl.col(TEXTS[1]) + " <img src=x>", tool=pl.col(PROMPT) + "<img>")
    answer, audited = starter.recover(*rows.row(0)[:2]), audit(rows[:6], bank=starter)
    assert answer.prompt
    assert 0 < audited.confidence < 1
    others = compare(rows, by="tool", bank=starter), discover(rows, bank=starter)
    for result in (answer, audited, *others):
        assert "&lt;img" in result._repr_html_()
        assert "<img" not in result._repr_html_()
