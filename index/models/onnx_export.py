"""Convert a model to the files that answering needs. Run by download.py."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from ..errors import first_line
from ..files import file_digest, flush
from .download import REVISIONS, SCORER
from .quantize import quantize

SCORER_TOKENS = 128
TABLE_WIDTH = 256


class SentenceEncoder(torch.nn.Module):
    """The whole model, pooling included, from token ids to a vector."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model, self.tokenizer = model, model.tokenizer

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        features = {"input_ids": input_ids, "attention_mask": attention_mask}
        return self.model(features)["sentence_embedding"]


def reference(name: str, device: str = "cpu", offline: bool = False) -> SentenceTransformer:
    """The model in float32: the scorer's checkpoint is float16, which overflows."""
    model = SentenceTransformer(
        name,
        device=device,
        revision=REVISIONS.get(name),
        local_files_only=offline,
        model_kwargs={"dtype": torch.float32},
    )
    return model.float().eval()


class SpanFinder(torch.nn.Module):
    """An extractive reader, from token ids to each token's start and end logits."""

    def __init__(self, name: str, offline: bool) -> None:
        super().__init__()
        self.model = AutoModelForQuestionAnswering.from_pretrained(
            name, dtype=torch.float32, local_files_only=offline
        )
        self.tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=offline)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask}
        if getattr(self.model.config, "type_vocab_size", 0) > 1:  # BERT marks the second text
            ends = (input_ids == self.tokenizer.sep_token_id).long()
            inputs["token_type_ids"] = (ends.cumsum(dim=1) - ends).clamp(max=1)
        output = self.model(**inputs)
        return torch.stack([output.start_logits, output.end_logits], dim=-1)


def network(name: str, kind: str, device: str = "cpu", offline: bool = False) -> Any:
    if kind == "reader":
        return SpanFinder(name, offline).to(device).eval()
    return SentenceEncoder(reference(name, device, offline)).eval()


def export(name: str, kind: str, folder: Path) -> None:
    model = network(name, kind)
    tokenizer = json.loads(model.tokenizer.backend_tokenizer.to_str())
    tokenizer.update(padding=None, truncation=None)
    if name == SCORER:
        _unspecial(tokenizer)
        np.save(folder / "tokens.npy", _token_table(model.model))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))

    ids = torch.ones(2, 8, dtype=torch.long)
    mask = torch.tensor([[1] * 8, [1] * 5 + [0] * 3])  # padded, or the trace drops the mask
    axes = {0: "batch", 1: "tokens"}
    outputs = axes if kind == "reader" else {0: "batch"}
    torch.onnx.export(
        model,
        (ids, mask),
        folder / "float32.onnx",
        input_names=["input_ids", "attention_mask"],
        output_names=["output"],
        dynamic_axes={"input_ids": axes, "attention_mask": axes, "output": outputs},
        opset_version=17,
        dynamo=False,
    )
    max_tokens = SCORER_TOKENS if name == SCORER else min(model.tokenizer.model_max_length, 512)
    del model
    quantize(folder / "float32.onnx", folder / "int8.onnx")

    for file in folder.iterdir():
        flush(file)
    card = {
        "revision": REVISIONS.get(name) or file_digest(folder / "int8.onnx"),
        "max_tokens": max_tokens,
        "sizes": {file.name: file.stat().st_size for file in folder.iterdir()},
    }
    (folder / "card.json").write_text(json.dumps(card))


def _unspecial(tokenizer: dict[str, Any]) -> None:
    """Make `</s>` and its kin ordinary characters, as they were to Kaggle's scorer."""
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokenizer["added_tokens"] = []
    for piece in tokenizer["model"]["vocab"]:
        if piece[0] in special:
            piece[0] = " " + piece[0]  # no word holds a space, so nothing can match it


def _token_table(model: SentenceTransformer) -> np.ndarray:
    """The model's input embeddings on their main axes: its fast, static form."""
    transformer: Any = model[0]
    table = transformer.auto_model.get_input_embeddings().weight.detach().numpy()
    table = table / np.linalg.norm(table, axis=1, keepdims=True)
    table -= table.mean(axis=0)
    axes = np.linalg.eigh(table.T @ table).eigenvectors[:, -TABLE_WIDTH:]
    return table @ axes


if __name__ == "__main__":
    try:
        export(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    except Exception as error:
        sys.exit(first_line(error))
