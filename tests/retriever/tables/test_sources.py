import json

import docx
import pandas as pd
import polars as pl
import pytest
from unprompt.index.columns import ID, ORIGINAL, PROMPT, REWRITTEN
from unprompt.index.errors import InputError
from unprompt.index.pair import Pair
from unprompt.retriever.tables import check_output, read_named, read_table
from unprompt.retriever.tables.documents import read_text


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


PIRATE = "We leave at six, so pack early.", "Arr, we set sail at six bells, matey!"
MENDED = (
    "He dont like the new shedule because it start too early on mondays.",
    "He doesn't like the new schedule because it starts too early on Mondays.",
)


@pytest.mark.parametrize(
    ("names", "pair"),
    [
        ("anthropic_doc.jsonl anthropic_prefill.jsonl chat_pd.csv langfuse.jsonl", PIRATE),
        ("langfuse_mixed.csv langsmith.jsonl litellm.jsonl litellm_fewshot.jsonl", PIRATE),
        ("datasets_to_csv.csv fewshot_plus_output.jsonl messages_plus_output.jsonl", MENDED),
        ("parts.jsonl reasoning_part.jsonl sharegpt_bard.jsonl thanks_after.jsonl", MENDED),
        ("two_system.jsonl batch_out.jsonl+batch_in.jsonl", MENDED),
    ],
)
def test_logs_that_were_once_misread(faults, names, pair):
    for name in names.split():
        rows = rows_in([faults / "logs" / file for file in name.split("+")])
        read = [Pair.read(*texts) for _, *texts in rows]
        assert (read[0].original, read[0].rewritten) == pair, name
        assert not any(pair.problem for pair in read), name


@pytest.mark.parametrize("name", ["refusal_field.jsonl", "last_failed.jsonl"])
def test_a_last_reply_that_failed_is_not_replaced_by_an_earlier_one(faults, name):
    assert {rewritten for _, _, rewritten in rows_in(faults / "logs" / name)} == {None}


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("langsmith_ds.csv", "--original-column input.question"),
        ("batch_in.jsonl", "the results too"),
    ],
)
def test_a_log_that_cannot_be_read_names_the_remedy(faults, name, remedy):
    with pytest.raises(InputError, match=remedy):
        rows_in(faults / "logs" / name)


ASK, (TEXT, REPLY) = "Rewrite it like a pirate.", PIRATE
USER, MODEL = chat(("user", TEXT), ("assistant", REPLY))


def part(text, kind="text"):
    return [{"type": kind, "text": text}]


def lang_chain(kind, text):
    return {"lc": 1, "type": "constructor", "kwargs": {"type": kind, "content": text}}


FORMS = {
    "OpenAI Responses": {
        "request": {"instructions": ASK, "input": [USER | {"content": part(TEXT, "input_text")}]},
        "response": {
            "error": None,
            "output": [
                {"type": "reasoning", "content": part("Hm.", "reasoning_text")},
                {"type": "message", "role": "assistant", "content": part(REPLY, "output_text")},
            ],
        },
    },
    "Gemini": {
        "request": {
            "systemInstruction": {"parts": [{"text": ASK}]},
            "contents": [{"parts": [{"text": TEXT}]}],
        },
        "response": {
            "candidates": [
                {"content": {"parts": [{"text": "Hm.", "thought": True}, {"text": REPLY}]}}
            ]
        },
    },
    "LangChain": {
        "inputs": {"messages": [[lang_chain("system", ASK), lang_chain("human", TEXT)]]},
        "outputs": {"generations": [[{"message": lang_chain("ai", REPLY)}]]},
    },
    "a request above the text": {"messages": [USER | {"content": f"{ASK}\n\n{TEXT}"}, MODEL]},
    "a follow-up": {
        "messages": [*chat(("user", "Hi."), ("assistant", TEXT), ("user", ASK)), MODEL]
    },
    "two system turns": {
        "messages": [*chat(("system", ASK), ("developer", "Be safe.")), USER, MODEL]
    },
    "a tool call": {
        "system": ASK,
        "messages": [
            USER,
            MODEL | {"content": [{"type": "tool_use", "input": {"text": "x"}}]},
            USER | {"content": [{"type": "tool_result", "content": "ok"}]},
            MODEL,
        ],
    },
}


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_log_gives_the_same_row(form, count, tmp_path):
    log = write(tmp_path / "log", f"{json.dumps(FORMS[form])}\n" * count)
    assert rows_in(log, (ORIGINAL, REWRITTEN, PROMPT))[-1] == (count - 1, TEXT, REPLY, ASK)


def test_anthropic_s_batch_files_are_joined_and_a_failed_request_has_no_reply(tmp_path):
    requests = [{"custom_id": name, "params": {"messages": [USER]}} for name in "abc"]
    results = [
        {"custom_id": "b", "result": {"type": "errored", "error": {"message": "Overloaded"}}},
        {"custom_id": "a", "result": {"type": "succeeded", "message": MODEL}},
    ]
    for name, rows in (("in.jsonl", requests), ("out.jsonl", results)):
        write(tmp_path / name, "\n".join(map(json.dumps, rows)))
    assert rows_in(tmp_path) == [("a", TEXT, REPLY), ("b", TEXT, None), ("c", TEXT, None)]


def test_a_last_turn_without_a_reply_gets_none(tmp_path):
    log = {"messages": [USER, MODEL, USER | {"content": "The shop is shut."}]}
    assert rows_in(write(tmp_path / "log", json.dumps(log))) == [(0, "The shop is shut.", None)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("online", "The survey was done in 2019 by two students."),
        ("table", "| Fruit | Price | Origin |\n| --- | --- | --- |\n| Apples | 2 euros | Spain |"),
        ("numbered", "1. Rinse the rice\n2. Boil the water\n3. Add the rice"),
        ("numid0", "The survey was done in 2019 by two students.\n\nThe lift will be serviced"),
        ("joined", "The lift will be serviced on Monday. Please use the stairs until noon."),
        ("deleted_item", "- Rinse the rice\n- Simmer for ten minutes"),
        ("footnote", "The lift will be serviced on Monday.\n\n1. The survey was done in 2019"),
    ],
)
def test_word_files_that_were_once_misread(faults, name, text):
    assert read_text(faults / f"word/{name}-after.docx").startswith(text)


def test_hidden_text_is_not_read(faults):
    before, after = (read_text(faults / f"word/hidden-{side}.docx") for side in ("before", "after"))
    assert before == after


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
    assert read_text(tmp_path / "a.docx") == "Dear Åsa,\nwelcome.\n\n- Milk\n- Eggs"
    with pytest.raises(InputError, match="is a Word file"):
        read_table(tmp_path / "a.docx")
    with pytest.raises(InputError, match="is a PDF"):
        read_text(write(tmp_path / "a.pdf", "%PDF-1.7"))
