"""Nothing that a bank stores is changed, lost or given away."""

import json
import shutil
import sqlite3

import numpy as np
import polars as pl
import pytest
from unprompt.retriever import InputError, Recoverer, bank, data, recover


def test_adding_a_column_of_another_type_changes_no_stored_row(faults, tmp_path):
    bank.build(faults / "bigid.parquet", tmp_path / "b", starter="none")
    before = bank.export(tmp_path / "b")
    assert bank.add(tmp_path / "b", faults / "floatid.parquet").added
    assert bank.export(tmp_path / "b")[: len(before)].select(before.columns).equals(before)
    assert not bank.add(tmp_path / "b", faults / "floatid.parquet").added


@pytest.mark.parametrize("name", ["bank.json", "BANK.JSON", "rows-*.parquet", "derived/*/*.json"])
def test_no_output_overwrites_a_file_of_a_bank(own_bank, fresh, name):
    with pytest.raises(InputError, match="a file of a bank"):
        data.convert(fresh, next(own_bank.glob(name), own_bank / name))


def test_a_flipped_bit_in_the_stored_vectors_changes_no_answer(own_bank, small, fresh):
    [cache] = own_bank.glob("derived/vectors-*.sqlite")
    with sqlite3.connect(cache) as store:
        [vector] = store.execute("SELECT vector FROM checked").fetchone()
    content = bytearray(cache.read_bytes())
    content[content.index(vector[:40]) + 3] ^= 0x40
    cache.write_bytes(content)
    shutil.rmtree(Recoverer.load(own_bank).banks[0].folder)
    vectors = Recoverer.load(own_bank).banks[0].fitted.prompts.vectors
    assert np.allclose(vectors, small.banks[0].fitted.prompts.vectors, atol=1e-6)


def test_a_changed_setting_in_the_derived_part_is_fitted_again(own_bank, small, fresh):
    [values] = own_bank.glob("derived/*/values.json")
    values.write_text(values.read_text().replace('"fusion.open": false', '"fusion.open": true '))
    assert not Recoverer.load(own_bank).banks[0].fitted.fusion.open


def test_a_bank_of_a_hundred_chinese_prompts_builds(tmp_path):
    prompts = [
        f"请改写成{a}{b}的风格" for a in "古今东西南北春夏秋冬" for b in "诗歌文书信话剧报词曲"
    ]
    assert bank.build(pl.DataFrame({"prompt": prompts}), tmp_path / "b").answers == 100


@pytest.mark.parametrize(
    "reply",
    ["Der Laden schließt um fünf, und das ist früh.", "Sure, here is a poem:\nShut at five."],
)
def test_a_stored_pair_is_known_again(known, reply, tmp_path):
    row = {"original_text": "The shop shuts at five.", "rewritten_text": reply}
    odd = pl.DataFrame(row | {"rewrite_prompt": "Use house style 7."})
    bank.build([known, odd], tmp_path / "b", starter="none")
    assert recover(odd, bank=tmp_path / "b")["rewrite_prompt"][0] == "Use house style 7."


def test_building_again_leaves_alone_the_files_that_a_server_has_mapped(own_bank, known):
    def files():
        return {file: file.stat().st_mtime_ns for file in own_bank.glob("derived/*/*.npy")}

    before = files()
    bank.build(known, own_bank, starter="none", force=True)
    assert files() == before != {}


def test_a_bank_remembers_its_id_column_and_says_what_it_removed(faults, tmp_path, notices):
    bank.build(faults / "remove_id_column.csv", tmp_path / "b", id_column="ticket")
    bank.remove(tmp_path / "b", id="3")
    assert bank.export(tmp_path / "b")["ticket"].to_list() == ["2", "1", "0"]
    assert "Removed the row 3, of the prompt 'Talk like a pirate.'" in notices.text


def test_a_repeated_id_does_not_turn_ids_into_row_numbers(faults, tmp_path):
    bank.build(faults / "remove_ticket_id.csv", tmp_path / "b")
    bank.add(tmp_path / "b", faults / "remove_ticket_fix.csv")
    bank.remove(tmp_path / "b", id="3")
    assert bank.export(tmp_path / "b")["ticket_id"].to_list() == ["2", "1", "0", "2"]


def test_a_bank_that_does_not_name_its_id_column_asks_where_an_id_is_ambiguous(faults, tmp_path):
    bank.build(faults / "remove_id_column.csv", folder := tmp_path / "b", id_column="ticket")
    manifest = json.loads((folder / "bank.json").read_text())
    del manifest["id_columns"]
    (folder / "bank.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="--id-column ticket, or --id row-3"):
        bank.remove(folder, id="3")
    bank.remove(folder, id="row-3")
    bank.remove(folder, id="3", id_column="ticket")
    assert bank.export(folder)["ticket"].to_list() == ["2", "1"]


def test_adding_rows_keeps_a_private_bank_private(own_bank, fresh):
    for file in (*own_bank.glob("rows-*"), own_bank / "bank.json"):
        file.chmod(0o600)
    bank.add(own_bank, fresh[:1])
    for path in (*own_bank.glob("rows-*"), own_bank / "bank.json", own_bank / "derived"):
        assert not path.stat().st_mode & 0o077, path
