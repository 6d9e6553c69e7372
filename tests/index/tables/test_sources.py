import json

import docx
import pandas as pd
import polars as pl
import pytest
from unprompt.index.errors import InputError
from unprompt.index.tables import (
    ID,
    ORIGINAL,
    PROMPT,
    REWRITTEN,
    check_output,
    read_named,
    read_table,
)
from unprompt.index.tables.documents import read_text


def rows_in(source, roles=(ORIGINAL, REWRITTEN), **reading):
    return read_named(source, reading, roles).select(ID, *roles).rows()


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def chat(*turns, role="role", content="content"):
    return [{role: speaker, content: text} for speaker, text in turns]


@pytest.mark.parametrize("kind", ["lines", "array", "csv"])
def test_a_chat_log_gives_its_last_exchange(kind, tmp_path):
    parts = [{"type": "text", "text": "Bye."}, {"type": "image_url"}]
    logs = [
        chat(("system", "Rewrite like a pirate."), ("user", "Hi."), ("assistant", "Ahoy.")),
        chat(
            ("system", "You are a helpful assistant."),
            *[("user", "One."), ("assistant", "Two."), ("user", parts), ("assistant", "Later!")],
            ("user", "Thanks."),
        ),
        chat(("human", "Sit."), ("gpt", "Be seated."), role="from", content="value"),
        chat(("user", "Anyone?")),
    ]
    table = pd.DataFrame({"messages": logs})
    if kind == "csv":
        table.to_csv(tmp_path / "log", index=False)
    else:
        table.to_json(tmp_path / "log", orient="records", lines=kind == "lines")
    assert rows_in(tmp_path / "log", (ORIGINAL, REWRITTEN, PROMPT)) == [
        (0, "Hi.", "Ahoy.", "Rewrite like a pirate."),
        (1, "Bye.", "Later!", None),
        (2, "Sit.", "Be seated.", None),
        (3, "Anyone?", None, None),
    ]


def test_a_log_of_one_chat_is_one_row(tmp_path):
    log = {"id": "c", "conversations": chat(("user", "Hi."), ("assistant", "Ahoy."))}
    assert rows_in(write(tmp_path / "log", json.dumps(log))) == [("c", "Hi.", "Ahoy.")]


@pytest.mark.parametrize("count", [1, 2])
def test_a_dotted_name_reaches_a_field(count, tmp_path):
    row = {"request": {"text": "Hi.", "n": 4}, "response": {"choices": [{"text": "Ahoy."}]}}
    log = write(tmp_path / "log", f"{json.dumps(row)}\n" * count)
    names = {"original_column": "Request.Text", "rewritten_column": "response.choices.0.text"}
    assert rows_in(log, id_column="request.n", **names) == [(4, "Hi.", "Ahoy.")] * count
    with pytest.raises(InputError, match=r"no field 'body'. Choose from: request\.text"):
        rows_in(log, **names | {"original_column": "request.body"})


def test_shards_are_read_in_order_whatever_their_format_and_names(tmp_path):
    write(tmp_path / "part-10.jsonl", '{"input": "c", "output": "C"}')
    write(tmp_path / "part-9.csv", "before,after\na,A\nb,B\n")
    for aside in ("README.md", "_SUCCESS", ".part-9.csv.crc"):
        write(tmp_path / aside, "x")
    assert rows_in(tmp_path) == [(0, "a", "A"), (1, "b", "B"), (2, "c", "C")]
    with pytest.raises(InputError, match="different columns"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="lies in the input"):
        check_output(tmp_path / "answers.csv", [tmp_path])


def test_a_saved_hugging_face_data_set_is_read_without_its_caches(tmp_path):
    write(tmp_path / "dataset_dict.json", '{"splits": ["train"]}')
    write(tmp_path / "train/state.json", '{"_data_files": [{"filename": "data-0.arrow"}]}')
    for name in ("data-0.arrow", "cache-1.arrow"):
        pl.DataFrame({"input": "a", "output": "A"}).write_ipc_stream(tmp_path / "train" / name)
    assert rows_in(tmp_path) == [(0, "a", "A")]


def test_two_folders_are_matched_by_file_name(tmp_path, notices):
    for name, text in {"before/a.txt": "a", "before/b.md": "b", "after/A.md": "A"}.items():
        write(tmp_path / name, text)
    expected = [("a.txt", "a", "A"), ("b.md", "b", None)]
    assert rows_in([tmp_path / "after", tmp_path / "before"]) == rows_in(tmp_path) == expected
    assert "no match for 1 of the files, such as b.md" in notices.text
    unnamed = [(tmp_path / "before").rename(tmp_path / "v2"), tmp_path / "after"]
    assert rows_in(unnamed) == expected
    with pytest.raises(InputError, match="give two folders"):
        rows_in(tmp_path / "v2")


def test_a_word_file_is_a_text(tmp_path):
    document = docx.Document()
    document.add_paragraph("Dear ").add_run("Åsa,\nwelcome.").bold = True
    for item in ("Milk", "Eggs"):
        document.add_paragraph(item, style="List Bullet")
    document.save(tmp_path / "a.docx")
    assert read_text(tmp_path / "a.docx") == "Dear Åsa,\nwelcome.\n- Milk\n- Eggs"
    with pytest.raises(InputError, match="is a Word file"):
        read_table(tmp_path / "a.docx")
    with pytest.raises(InputError, match="is a PDF"):
        read_text(write(tmp_path / "a.pdf", "%PDF-1.7"))
