"""reference.json holds what the prototype's torch code gave with the `seeded` weights."""

import json
import zlib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.bench.devices import within_half_floats
from unprompt.index.encoder import weights
from unprompt.index.encoder.inputs import FIRST_REWRITE_ROLE, MOST_TOKENS, pair_inputs
from unprompt.index.encoder.pair_encoder import PairEncoder
from unprompt.index.encoder.tokens import Splitter
from unprompt.index.intents.table import INTENTS
from unprompt.index.models import runtime
from unprompt.index.pair import Pair
from unprompt.index.vectors.arithmetic import sigmoid

PAGE = " ".join(f"Entry {number} of the ledger was checked." for number in range(120))


def seeded(path):
    """MiniLM as published, under new layers of seeded noise. They outlast any retraining."""
    from unprompt.index.encoder.network import Network

    values = Network().weights()
    for name, value in values.items():
        if not name.startswith("body."):
            noise = np.random.RandomState(zlib.crc32(name.encode())).normal(size=value.shape)
            values[name] = (0.05 * noise + (name == "norm.weight")).astype(np.float32)
    weights.write_weights(path, values)


@pytest.fixture(scope="module")
def encoder(starter):
    return starter.models.encoder


@pytest.fixture(scope="module")
def everyday(root, pairs_of):
    return [Pair(*texts) for texts in pairs_of(pl.read_ndjson(root / "bench/everyday.jsonl"))]


def test_inputs_and_outputs_are_those_of_the_reference(tmp_path, monkeypatch):
    seeded(tmp_path / "seeded.safetensors")
    monkeypatch.setenv("UNPROMPT_CACHE", str(tmp_path))
    encoder = PairEncoder("cpu", exact=True, path=tmp_path / "seeded.safetensors")
    for case in json.loads(Path(__file__).with_name("reference.json").read_text("utf-8")):
        inputs = pair_inputs(encoder.splitter, [case["pair"]])
        assert inputs.tokens[[0, 2, 3], 0, : inputs.lengths[0]].tolist() == case["tokens"]
        found = encoder.embed([Pair(*case["pair"])])
        for name in ("numbers", "hidden", "queries", "coordinates", "intent_logits"):
            assert getattr(found, name)[0, :10] == pytest.approx(case[name], abs=2e-4), name


def test_the_graph_computes_what_was_trained_also_with_padding(everyday):
    import torch
    from unprompt.index.encoder.network import Network

    network, exact = Network().eval(), PairEncoder("cpu", exact=True)
    network.load_weights(weights.read_weights(weights.SHIPPED))
    pairs = [*everyday[:4], Pair(PAGE, PAGE.upper())]
    given = pair_inputs(exact.splitter, [(pair.original, pair.rewritten) for pair in pairs])
    with torch.no_grad():
        expected = network(*map(torch.tensor, given.arrays(list(range(len(pairs))), MOST_TOKENS)))
    alone = exact.embed(pairs)
    exact.runtime.on_gpu, exact.runtime.batch_tokens = True, 4096  # which pads like lengths
    for found in (alone, exact.embed(pairs * 2).take(np.arange(len(pairs)))):
        np.testing.assert_allclose(found.queries, expected.query, atol=1e-4)
        np.testing.assert_allclose(found.coordinates, expected.coordinates, atol=1e-3)
        np.testing.assert_allclose(found.intent_logits, expected.intents, atol=1e-3)
        np.testing.assert_allclose(
            found.status("error"), expected.status.softmax(1)[:, 2], atol=1e-4
        )
    start, end, share = alone.prompt_words[0, 0]
    is_there = (given.spans[0] == (start, end)).all(axis=1)
    first_token = (is_there & (given.tokens[2, 0] >= FIRST_REWRITE_ROLE)).argmax()
    assert share == pytest.approx(float(expected.words[0, first_token].sigmoid()), abs=1e-4)


def test_int8_is_near_float32(encoder, everyday):
    quick, exact = encoder.embed(everyday), PairEncoder("cpu", exact=True).embed(everyday)
    assert np.vecdot(quick.queries, exact.queries).min() > 0.98
    assert np.abs(sigmoid(quick.intent_logits) - sigmoid(exact.intent_logits)).max() < 0.2


def test_the_graph_in_half_floats_is_near_float32(everyday):
    """The CPU runs it, in the padded batches that a GPU would get."""
    half = PairEncoder("cpu")
    half.runtime.on_gpu, half.runtime.batch_tokens = True, 4096
    half.runtime._forward = runtime._forward(
        runtime._session(half.model, "float16", "CPUExecutionProvider", 1)
    )
    found = (one.embed(everyday[:30]).values for one in (half, PairEncoder("cpu", exact=True)))
    assert within_half_floats(*found) == 1


def test_a_pair_is_embedded_alike_alone_and_on_a_core_of_its_own(monkeypatch, everyday):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    encoder, pairs = PairEncoder("cpu"), [*everyday[:9], Pair(PAGE, PAGE.upper())]
    alone = [encoder.embed([pair]).values[0] for pair in pairs]
    np.testing.assert_array_equal(alone, encoder.embed(pairs).values)


TEXT = st.text() | st.text("ab A.\n\t\x00é猫'")


@given(st.lists(TEXT, min_size=1, max_size=5))
def test_tokens_from_chunks_are_the_tokenizer_s_own(encoder, texts):
    for splitter in (Splitter(encoder.tokenizer), encoder.splitter):
        tokens = splitter.split(texts)
        for number, text in enumerate(texts):
            expected = encoder.tokenizer.encode(text, add_special_tokens=False)
            assert tokens.ids[tokens.texts == number].tolist() == expected.ids
            spans = tokens.spans[tokens.texts == number].tolist()
            assert spans == [list(expected.word_to_chars(word)) for word in expected.word_ids]


@given(st.lists(st.tuples(TEXT, TEXT, st.integers(0, 60)), min_size=1, max_size=4))
def test_any_texts_give_the_same_bounded_input_in_any_batch(encoder, drawn):
    pairs = [(original * repeats, rewritten * repeats) for original, rewritten, repeats in drawn]
    inputs = pair_inputs(encoder.splitter, pairs)
    assert np.isfinite(inputs.numbers).all()
    assert (inputs.tokens[1].sum(axis=1) == inputs.lengths).all()
    for row, pair in enumerate(pairs):
        alone = pair_inputs(encoder.splitter, [pair]).arrays([0], MOST_TOKENS)
        assert all(map(np.array_equal, alone, inputs.arrays([row], MOST_TOKENS)))


@pytest.mark.parametrize(
    ("rewritten", "seen"),
    [
        (PAGE.replace("Entry 111 of the ledger", "Entry 111 of the walrus"), "walrus"),
        (PAGE.replace("Entry 97 of", "Entry 97 OF"), "OF"),
        (PAGE.replace(" Entry 88 ", "\n\nEntry 88 "), "88"),
        (PAGE.replace("was checked", "got a look") + " Yours, Zelda", "Zelda"),
    ],
    ids=["a word", "letter case", "a line break", "an ending"],
)
def test_a_late_change_is_among_the_tokens_that_are_read(encoder, rewritten, seen):
    inputs = pair_inputs(encoder.splitter, [(PAGE, rewritten)])
    spans = inputs.spans[inputs.tokens[2] >= FIRST_REWRITE_ROLE]
    assert seen in [rewritten[start:end] for start, end in spans]


def test_the_likeliest_prompt_words_are_those_of_the_title(encoder):
    pair = Pair(
        "The footbridge is closed until May.",
        "**Press Release**\n\nThe council announced today that the footbridge is closed until May.",
    )
    found = encoder.embed([pair]).prompt_words[0, :2].astype(int)
    assert {pair.rewritten[start:end] for start, end, _ in found} == {"Press", "Release"}


def test_weights_keep_their_intents_when_the_table_changes(monkeypatch):
    before = weights.read_weights(weights.SHIPPED)["intents.bias"]
    added = type(INTENTS[0])("brand new", 0, (), (), "")
    monkeypatch.setattr(weights, "INTENTS", [added, *INTENTS[::-1]])
    after = weights.read_weights(weights.SHIPPED)["intents.bias"]
    assert after[0] < -8
    assert (after[1:] == before[::-1]).all()
