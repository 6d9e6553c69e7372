from pathlib import Path

import polars as pl
import pytest
from unprompt.retriever import ask
from unprompt.retriever.audits.answer_kinds import can_answer


def test_ask_finds_an_answer_deep_in_one_file_with_its_offsets(five, tmp_path):
    filler = "\r\n".join(five["original_text"])
    planted = f"😀 {filler} The observatory's telescope was built by Ilse Varga in 1908. {filler}"
    for name, text in (("a.txt", filler), ("b.txt", planted)):
        (tmp_path / name).write_bytes(text.encode())
    files = sorted(tmp_path.iterdir())
    best = ask("Who built the observatory's telescope?", files)[0]
    assert (best.file, best.answer) == (str(files[1]), "Ilse Varga")
    assert planted[best.start : best.end] == "Ilse Varga"
    assert ask("Who discovered the moons of Neptune?", files) == []


def test_ask_reads_a_table_of_pairs():
    letter = "Dear Captain Moreau,\nI write to say that the cargo is late.\nYours, the clerk"
    table = pl.DataFrame({"id": ["x"], "original": ["The cargo is late."], "rewritten": [letter]})
    best = ask("Who does the rewrite address?", table)[0]
    assert "Captain Moreau" in best.answer
    assert best.file.endswith("id x, rewritten_text")


def test_ask_reads_every_text_column_of_an_ordinary_table():
    table = pl.DataFrame({"source": ["wiki"], "body": ["The mill was built by Ines Roca."]})
    assert ask("Who built the mill?", table)[0].answer == "Ines Roca"


def test_a_question_needs_no_word_of_the_text_and_may_have_no_answer():
    letter = {
        "a": "Dear Ms Okafor,\nYour order comes to £240, less 5%. Please pay by 3 March.\nTom"
    }
    assert ask("When is the deadline?", letter)[0].answer.endswith("3 March")
    assert ask("What is the invoice number?", letter) == []


def test_the_command_marks_the_answer_where_it_stands(run, tmp_path):
    (tmp_path / "a.txt").write_text("The mill was built by Ines Roca in spring.")
    assert "built by [[Ines Roca]] in" in run("ask", "Who built it?", tmp_path / "a.txt").stdout


@pytest.mark.parametrize(
    ("question", "fitting", "unfitting"),
    [
        ("How much does it cost?", "40 EUR", "22 litres"),
        ("How much is the room?", "1,200", "two nights"),
        ("What does the bag weigh?", "1.2kg", "£30"),
        ("What is her email address?", "ann@example.org", "Ann Lee"),
        ("Which company fixed it?", "Lee & Sons", "contractors"),
    ],
)
def test_an_answer_must_be_of_the_kind_that_was_asked_for(question, fitting, unfitting):
    assert (can_answer(question, fitting), can_answer(question, unfitting)) == (True, False)
    assert can_answer("What happened?", unfitting)


def test_most_questions_are_answered_or_declined_rightly():
    """The questions are model-written. docs/benchmarks.md has the figures for all fifty texts."""
    answered, declined = [], []
    for row in pl.read_ndjson(Path(__file__).with_name("questions.jsonl"))[:10].to_dicts():
        declined += [not ask(question, {"a": row["text"]}) for question in row["unanswerable"]]
        for case in row["answerable"]:
            found = [passage.answer for passage in ask(case["question"], {"a": row["text"]})]
            answered.append(any(a in b or b in a for a in found for b in case["answers"]))
    assert min(sum(answered), sum(declined)) >= 23  # of 30; int8 rounds differently on each CPU
