"""Export a model to ONNX with torch, and print its limit in tokens.

download.py runs this as a child process, for any model that published.py does not cover.
"""

import json
import sys
from pathlib import Path
from typing import Any

import onnx
import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from ..errors import first_line
from .quantize import quantize


class SentenceEncoder(torch.nn.Module):
    """The whole model, pooling included, from token ids to a vector."""

    def __init__(self, name: str) -> None:
        super().__init__()
        # Some checkpoints are in half floats, which overflow.
        self.model = SentenceTransformer(name, device="cpu", model_kwargs={"dtype": torch.float32})
        self.tokenizer = self.model.float().tokenizer

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        features = {"input_ids": input_ids, "attention_mask": attention_mask}
        return self.model(features)["sentence_embedding"]


class SpanFinder(torch.nn.Module):
    """An extractive reader, from token ids to each token's start and end logits."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = AutoModelForQuestionAnswering.from_pretrained(name, dtype=torch.float32)
        self.tokenizer = AutoTokenizer.from_pretrained(name)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask}
        if getattr(self.model.config, "type_vocab_size", 0) > 1:  # BERT marks the second text
            ends = (input_ids == self.tokenizer.sep_token_id).long()
            inputs["token_type_ids"] = (ends.cumsum(dim=1) - ends).clamp(max=1)
        output = self.model(**inputs)
        return torch.stack([output.start_logits, output.end_logits], dim=-1)


def network(name: str, kind: str) -> Any:
    return (SpanFinder if kind == "reader" else SentenceEncoder)(name).eval()


def export(name: str, kind: str, folder: Path) -> int:
    model = network(name, kind)
    tokenizer = json.loads(model.tokenizer.backend_tokenizer.to_str())
    tokenizer.update(padding=None, truncation=None)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))

    ids = torch.ones(2, 8, dtype=torch.long)
    # One row is padded, since the trace would otherwise drop the mask.
    mask = torch.tensor([[1] * 8, [1] * 5 + [0] * 3])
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
    max_tokens = min(model.tokenizer.model_max_length, 512)
    del model
    onnx.save(quantize(onnx.load(folder / "float32.onnx")), folder / "int8.onnx")
    return max_tokens


if __name__ == "__main__":
    try:
        print(export(sys.argv[1], sys.argv[2], Path(sys.argv[3])))
    except Exception as error:
        sys.exit(first_line(error))
