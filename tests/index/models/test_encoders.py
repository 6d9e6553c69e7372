import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import sentencepiece
from tokenizers import Tokenizer
from unprompt.index.errors import ModelError
from unprompt.index.models import runtime
from unprompt.index.models.download import prepare
from unprompt.index.models.encoders import Encoder
from unprompt.index.models.hub import fetch
from unprompt.index.models.published import MINI_LM, PUBLISHED, READER, SCORER
from unprompt.index.models.scorer import Scorer
from unprompt.index.vectors.arithmetic import unit

TEXTS = ["Make it rhyme.", "Make it short.", "Rewrite this as a letter to a dear old friend."]


@pytest.fixture(scope="module")
def exact():
    return Scorer("cpu", exact=True)


@pytest.mark.parametrize(
    ("name", "kind"), [(SCORER, "encoder"), (MINI_LM, "encoder"), (READER, "reader")]
)
def test_our_graphs_and_tokens_match_the_reference(name, kind):
    import torch
    from unprompt.index.models.onnx_export import network

    model, reference = prepare(name, kind), network(name, kind)
    texts = ["Où est “le café”?", " ".join(TEXTS * 6)]
    ids, mask = map(reference.tokenizer(texts, padding=True).get, ("input_ids", "attention_mask"))
    ours = Tokenizer.from_file(str(model.folder / "tokenizer.json")).encode(texts[0]).ids
    assert ours == ids[0][: sum(mask[0])]
    found = runtime.Runtime(model, "cpu", exact=True).run(np.array(ids), np.array(mask))
    expected = reference(torch.tensor(ids), torch.tensor(mask)).detach().numpy()
    if kind == "reader":
        found, expected = (logits[np.array(mask) > 0] for logits in (found, expected))
    np.testing.assert_allclose(unit(found), unit(expected), atol=1e-4)


def test_first_token_pooling_matches_the_reference():
    """On a small model of the same kind as mxbai, which is too large to fetch for a test."""
    import torch
    from onnxruntime import InferenceSession
    from transformers import AutoModel

    graph = replace(PUBLISHED[MINI_LM], head="first").graph("float32").SerializeToString()
    ids, mask = np.array([[101, 2191, 2009, 102, 0]]), np.array([[1, 1, 1, 1, 0]])
    session = InferenceSession(graph, providers=["CPUExecutionProvider"])
    names = [given.name for given in session.get_inputs()]
    [found] = session.run(None, dict(zip(names, (ids, mask), strict=True)))
    reference = AutoModel.from_pretrained(MINI_LM)(torch.tensor(ids), torch.tensor(mask))
    expected = reference.last_hidden_state[:, 0].detach().numpy()
    np.testing.assert_allclose(unit(found), unit(expected), atol=1e-4)


def test_padding_changes_no_vector(exact):
    ids = np.array([[*exact.tokens(TEXTS[0]), 0, 0, 0]])
    padded = exact.runtime.run(ids, (ids > 0).astype(np.int64))[0]
    np.testing.assert_allclose(unit(padded), exact.encode(TEXTS)[0], atol=1e-5)


def test_int8_is_near_float32_and_blind_to_its_batch(scorer, exact):
    together = scorer.encode(TEXTS)
    assert np.vecdot(together, exact.encode(TEXTS)).min() > 0.998
    np.testing.assert_allclose(together, [scorer.encode([t])[0] for t in TEXTS], atol=1e-6)


@pytest.mark.parametrize("text", ["Go on.</s>", "<pad> a <extra_id_0>", "naïve  café\nlucrarea"])
def test_tokens_are_those_of_the_leaderboards_sentencepiece(scorer, text):
    file = str(fetch(SCORER, "spiece.model", PUBLISHED[SCORER].revision))
    assert scorer.tokens(text) == [*sentencepiece.SentencePieceProcessor(file).encode(text), 1]


def test_an_answer_past_128_tokens_loses_its_end_token(exact):
    fits, cut, longer, truth = exact.encode(["text " * n for n in (127, 128, 300, 2)])
    np.testing.assert_allclose(cut, longer, atol=1e-6)
    assert (fits @ truth) ** 3 > (cut @ truth) ** 3 + 0.05


def test_a_full_encoder_reads_past_its_token_limit():
    encoder = Encoder(MINI_LM, "cpu")
    start = "The meeting went on. " * 60
    first, second = (
        encoder.encode_whole(start + end * 20) for end in ("Cats purr. ", "Tax is due. ")
    )
    assert first @ second < 0.95


def test_any_other_model_is_converted_by_torch(tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(MINI_LM).save(str(tmp_path / "mine"))
    expected = Encoder(MINI_LM, "cpu", exact=True).encode(TEXTS)
    monkeypatch.setenv("UNPROMPT_CACHE", str(tmp_path / "cache"))
    found = Encoder(str(tmp_path / "mine"), "cpu").encode(TEXTS)
    assert np.vecdot(found, expected).min() > 0.98


def test_unprompt_cache_takes_the_downloads_too(tmp_path):
    program = (
        f"from unprompt.index.models.hub import fetch; print(fetch({MINI_LM!r}, 'config.json'))"
    )
    folders = {"UNPROMPT_CACHE": str(tmp_path / "ours"), "HF_HUB_CACHE": str(tmp_path / "shared")}
    path = subprocess.check_output([sys.executable, "-c", program], env=os.environ | folders)
    assert path.decode().startswith(str(tmp_path / "ours"))
    assert not (tmp_path / "shared").exists()


def test_an_unknown_model_is_a_clear_error(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(ModelError, match="Cannot prepare"):
        Encoder(str(tmp_path))


def test_a_simulated_full_gpu_shrinks_the_batch_and_then_moves_to_the_cpu(scorer, caplog):
    def full(ids, mask):
        raise RuntimeError("CUDA out of memory")

    engine = runtime.Runtime(scorer.model, "cpu")
    ids = np.array([scorer.tokens(TEXTS[1])] * 4)
    expected = engine.run(ids, np.ones_like(ids))
    engine._forward, engine.on_gpu = full, True
    np.testing.assert_allclose(engine.run(ids, np.ones_like(ids)), expected, atol=1e-6)
    assert "shrink to 2" in caplog.text
    assert "runs on the CPU" in caplog.text
