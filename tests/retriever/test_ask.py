import polars as pl
from unprompt.retriever import ask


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
