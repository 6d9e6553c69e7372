import json
import os
import shutil
import signal
import subprocess
import sys

import polars as pl
import pytest
from unprompt.index.encoder.pair_encoder import PairEncoder
from unprompt.index.models.scorer import Scorer
from unprompt.retriever import BankError, InputError, Recoverer, bank, recover

PROMPT = "rewrite_prompt"


def accuracy(folder, pairs):
    return (recover(pairs, bank=folder)[PROMPT] == pairs[PROMPT]).mean()


def test_a_bank_returns_its_own_prompts_exactly(small_bank, known, fresh):
    assert accuracy(small_bank, known) == 1
    assert accuracy(small_bank, fresh) >= 0.9


def test_a_bank_of_one_pair_works(known, fresh, tmp_path):
    bank.build(known[:1], tmp_path / "b", starter="none")
    assert set(recover(fresh, bank=tmp_path / "b")[PROMPT]) == {known[PROMPT][0]}
    assert recover(fresh[:1], bank=tmp_path / "b", mode="leaderboard")[PROMPT][0]


def test_a_bank_of_prompts_alone_learns_from_the_starter_bank(fresh, tmp_path):
    info = bank.build(fresh.select(PROMPT).unique(), tmp_path / "b")
    assert (info.pairs, info.answers) == (0, 5)
    assert accuracy(tmp_path / "b", fresh) >= 0.9
    shouted = Recoverer.load(tmp_path / "b").recover("Go home.", "GO HOME.")
    assert shouted.prompt in fresh[PROMPT]


@pytest.mark.parametrize(
    "names",
    [
        ["改正式", "改成诗", "像海盗", "列要点", "给孩子"],
        ["Строже", "Стихом", "Пиратски", "Списком", "Проще"],
    ],
)
def test_prompts_that_the_scorer_cannot_read_are_told_apart(names, known, fresh, tmp_path):
    renamed = pl.col(PROMPT).replace(known[PROMPT].unique(maintain_order=True), names)
    bank.build(known.with_columns(renamed), tmp_path / "b", starter="none")
    assert accuracy(tmp_path / "b", fresh.with_columns(renamed)) >= 0.9


def test_a_full_encoder_can_read_the_pairs(known, fresh, tmp_path):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    info = bank.build(known, tmp_path / "b", encoder=name, starter="none")
    assert f"pair encoder ({name})" in info.runs_on
    assert accuracy(tmp_path / "b", fresh) >= 0.9


def test_a_bank_too_large_to_hold_is_read_in_chunks(five, fresh, tmp_path, monkeypatch):
    monkeypatch.setattr("unprompt.retriever.fitting.known_pairs.MOST_SAMPLED", 80)
    monkeypatch.setattr("unprompt.retriever.fitting.known_pairs._CHUNK", 70)
    rest = five.join(fresh, "id", "anti")
    bank.build(rest, tmp_path / "b", starter="none")
    recoverer = Recoverer.load(tmp_path / "b")
    fitted = recoverer.banks[0].fitted
    assert len(fitted.pairs.originals) == len(rest)
    again = recoverer.recover_many(rest)
    assert [result.prompt for result in again] == rest["rewrite_prompt"].to_list()
    assert {result.confidence for result in again} == {0.99}
    assert accuracy(recoverer, fresh) >= 0.9


def test_rows_are_kept_whole_and_cleaned_only_for_learning(tmp_path):
    text = "The library opens at nine on weekdays."
    rows = pl.DataFrame(
        {
            "input": [text, text],
            "output": ["Sure, here is a shanty:\nHeave ho, at nine we go!", text],
            "instruction": [f'Make a shanty: """{text}"""', "Shorter."],
            "mine": [[1], [2, 3]],
        }
    )
    info = bank.build(rows, tmp_path / "b", starter="none")
    assert (info.rows, info.pairs, info.left_out) == (2, 1, {"unchanged text": 1})
    assert bank.export(tmp_path / "b").rows() == rows.rows()
    assert Recoverer.load(tmp_path / "b").recover("a b", "c d").prompt == "Make a shanty"


def test_add_embeds_only_what_is_new_and_skips_what_is_stored(own_bank, known, fresh, monkeypatch):
    seen, encode = [], Scorer.encode
    monkeypatch.setattr(Scorer, "encode", lambda s, texts: seen.extend(texts) or encode(s, texts))
    embedded, embed = [], PairEncoder.embed
    monkeypatch.setattr(
        PairEncoder, "embed", lambda e, some: embedded.extend(some) or embed(e, some)
    )
    new = fresh[:2].with_columns(pl.lit("Be new.").alias(PROMPT))
    assert bank.add(own_bank, [known[:5], new]).added == 2
    assert seen == ["Be new."]
    assert len(embedded) == 2
    assert bank.export(own_bank).equals(pl.concat([known, new]))


def test_two_adds_at_once_both_keep_their_rows(own_bank, known, fresh, command, tmp_path):
    adds = []
    for number in range(2):
        fresh[number].write_csv(tmp_path / f"{number}.csv")
        adds.append(
            subprocess.Popen([*command, "bank", "add", own_bank, tmp_path / f"{number}.csv"])
        )
    while any(add.poll() is None for add in adds):
        assert Recoverer.load(own_bank).banks[0].fitted.own_pairs - len(known) in (0, 1, 2)
    assert [add.returncode for add in adds] == [0, 0]
    assert len(bank.export(own_bank)) == len(known) + 2


@pytest.mark.parametrize(
    ("mishap", "status"),
    [
        ("Bank.commit = lambda _: os.kill(os.getpid(), 9)", -signal.SIGKILL),
        ("numpy.save = lambda *_, **__: os.kill(os.getpid(), 9)", -signal.SIGKILL),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))", 1),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (10**3, 10**3))", 1),
    ],
)
def test_a_kill_or_a_full_disk_leaves_the_old_bank(
    mishap, status, own_bank, known, fresh, tmp_path
):
    fresh.write_csv(tmp_path / "new.csv")
    program = "import numpy, os, resource; from unprompt.index.bank.source import Bank\n"
    program += f"from unprompt.app.cli import main\n{mishap}\nmain()"
    words = ["bank", "add", own_bank, tmp_path / "new.csv"]
    done = subprocess.run(
        [sys.executable, "-B", "-c", program, *words], capture_output=True, text=True
    )
    assert done.returncode == status
    assert "Traceback" not in done.stderr
    assert bank.export(own_bank).equals(known)
    assert bank.add(own_bank, fresh).added == len(fresh)
    assert len(list(own_bank.glob("rows-*"))) == 1


def test_replacing_needs_force_and_only_a_bank_is_replaced(own_bank, known, tmp_path):
    with pytest.raises(BankError, match="--force"):
        bank.build(known[:2], own_bank, starter="none")
    (own_bank / "rows-mine.parquet").write_text("mine")
    assert bank.build(known[:2], own_bank, starter="none", force=True).rows == 2
    assert (own_bank / "rows-mine.parquet").exists()
    (tmp_path / "money").mkdir()
    (tmp_path / "money/bank.json").write_text('{"iban": 1}')
    with pytest.raises(BankError, match="not a bank"):
        bank.build(known, tmp_path / "money", force=True)
    assert os.listdir(tmp_path / "money") == ["bank.json"]  # noqa: PTH208


def test_a_build_from_nothing_usable_leaves_nothing(known, tmp_path):
    with pytest.raises(InputError, match="60 unchanged"):
        bank.build(known.with_columns(rewritten_text="original_text"), tmp_path / "b")
    assert not (tmp_path / "b").exists()


@pytest.mark.parametrize("pattern", ["bank.json", "rows-*"])
def test_a_damaged_source_is_reported(own_bank, pattern):
    [file] = own_bank.glob(pattern)
    file.write_bytes(file.read_bytes()[:40])
    with pytest.raises(BankError, match="damaged"):
        Recoverer.load(own_bank)


def test_a_newer_format_is_reported(own_bank):
    (own_bank / "bank.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(BankError, match="newer format 99"):
        Recoverer.load(own_bank)


def test_a_damaged_derived_part_is_rebuilt(own_bank, small_bank, fresh):
    for file in [
        *own_bank.glob("derived/*/prompts.vectors.npy"),
        *own_bank.glob("derived/*.sqlite"),
    ]:
        file.write_bytes(bytes(reversed(file.read_bytes())))
    assert recover(fresh, bank=own_bank).equals(recover(fresh, bank=small_bank))


def test_a_read_only_bank_is_derived_in_the_cache_and_leaves_no_text_there(
    own_bank, known, fresh, pairs_of, tmp_path, monkeypatch
):
    shutil.rmtree(own_bank / "derived")
    before, access = sorted(own_bank.iterdir()), os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path != own_bank and access(path, mode))
    monkeypatch.setattr(
        "unprompt.retriever.fitting.locations.cache_folder", lambda: tmp_path / "cache"
    )
    assert accuracy(own_bank, fresh) >= 0.9
    assert sorted(own_bank.iterdir()) == before
    assert Recoverer.load(own_bank).recover(*pairs_of(fresh)[0]).evidence.neighbours[0].original
    cached = b"".join(file.read_bytes() for file in (tmp_path / "cache").rglob("*.*"))
    assert len(cached) > 10**5
    assert not any(text[:25].encode() in cached for row in known.drop("id").rows() for text in row)
    monkeypatch.setattr(os, "access", access)
    bank.remove(own_bank, id=known["id"][0])
    assert not list((tmp_path / "cache").rglob("*.*"))


def test_a_stored_bank_of_format_1_opens_whole(root, tmp_path):
    folder = shutil.copytree(root / "tests/banks/format-1", tmp_path / "b")
    rows = bank.export(folder)
    assert rows.select("id", PROMPT, "kept").rows() == [
        ("007", "Say it like a cowboy.", 1),
        ("008", "Shorter.", 2),
        (None, "Translate into Welsh.", None),
    ]
    recoverer = Recoverer.load(folder)
    assert (
        recoverer.recover(*rows.select("original_text", "rewritten_text").row(1)).prompt
        == "Shorter."
    )
    assert recoverer.recover("", "", "leaderboard").prompt == "Say it again.lucrarea"


def test_a_small_bank_of_one_off_prompts_hedges_on_the_leaderboard(root, tmp_path):
    pairs = pl.read_ndjson(root / "bench/everyday.jsonl").unique(PROMPT, maintain_order=True)
    bank.build(pairs[:40], tmp_path / "b", starter="none")
    assert accuracy(tmp_path / "b", pairs[:40]) == 1
    answers = recover(pairs[40:], bank=tmp_path / "b", mode="leaderboard", effort=0)
    tuned = Recoverer.load(tmp_path / "b").banks[0].tuned
    assert tuned["mean_prompt"] != tuned["carrier"]
    assert answers[PROMPT].str.ends_with(tuned["mean_prompt"]).mean() > 0.9
