"""The models that need no torch, and how their published files become tokenizers and graphs."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .hub import fetch

if TYPE_CHECKING:
    from onnx import ModelProto

SCORER = "sentence-transformers/sentence-t5-base"
READER = "deepset/roberta-base-squad2"
MXBAI = "mixedbread-ai/mxbai-embed-large-v1"
MINI_LM = "sentence-transformers/all-MiniLM-L6-v2"

_WEIGHTS = "model.safetensors"


@dataclass(frozen=True)
class Published:
    name: str
    revision: str
    head: Literal["mean", "first", "spans"]
    max_tokens: int

    def write_vocabulary(self, folder: Path) -> None:
        (folder / "tokenizer.json").write_text(json.dumps(self._tokenizer()))

    def config(self) -> dict[str, Any]:
        return json.loads(self._file("config.json").read_text("utf-8"))

    def graph(self, precision: str) -> "ModelProto":
        from . import graphs
        from .quantize import quantize

        config = self.config()
        build = graphs.t5 if config["model_type"] == "t5" else graphs.bert
        model = build(config, self.weight, self.head)
        return quantize(model) if precision == "int8" else model

    def _file(self, name: str) -> Path:
        return fetch(self.name, name, self.revision)

    def weight(self, name: str) -> np.ndarray:
        from safetensors import safe_open

        file = f"2_Dense/{_WEIGHTS}" if name == "linear.weight" else _WEIGHTS
        with safe_open(self._file(file), "numpy") as weights:
            return weights.get_tensor(name)

    def _tokenizer(self) -> dict[str, Any]:
        if self.head == "spans":  # RoBERTa's tokenizer was published in an older format
            from tokenizers import ByteLevelBPETokenizer, processors

            files = (str(self._file(name)) for name in ("vocab.json", "merges.txt"))
            pieces: Any = ByteLevelBPETokenizer.from_file(*files)
            pieces.post_processor = processors.RobertaProcessing(
                ("</s>", 2), ("<s>", 0), True, False
            )
            return json.loads(pieces.to_str())
        tokenizer = json.loads(self._file("tokenizer.json").read_text("utf-8"))
        if self.name == SCORER:
            _unspecial(tokenizer)
        return tokenizer | {"padding": None, "truncation": None}


PUBLISHED = {
    model.name: model
    for model in (
        Published(SCORER, "fc5d4628481afbbaaacd7af6bb07cf9d3865f781", "mean", 128),
        Published(READER, "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4", "spans", 512),
        Published(MXBAI, "b33106f585b9ce46904ad7443a3b52b7a63e231c", "first", 512),
        Published(MINI_LM, "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", "mean", 256),
    )
}


def _unspecial(tokenizer: dict[str, Any]) -> None:
    """Make special tokens such as `</s>` read as ordinary text, as they did in Kaggle's scorer."""
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokenizer["added_tokens"] = []
    for piece in tokenizer["model"]["vocab"]:
        if piece[0] in special:
            piece[0] = " " + piece[0]  # no word holds a space, so nothing can match it
