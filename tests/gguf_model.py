"""Turn a SmolLM2 checkpoint into a GGUF file: python tests/gguf_model.py NAME OUT"""

import json
import sys
from pathlib import Path


def convert(name, out):
    import gguf
    from huggingface_hub import snapshot_download
    from safetensors.torch import load_file

    folder = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))
    config, tokenizer, chat = (
        json.loads((folder / f"{part}.json").read_text("utf-8"))
        for part in ("config", "tokenizer", "tokenizer_config")
    )
    heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(out, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(shared_heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for key, tensor in load_file(folder / "model.safetensors").items():
        weights = (tensor.half() if tensor.ndim > 1 else tensor.float()).numpy()
        count = heads if "q_proj" in key else shared_heads if "k_proj" in key else 0
        if count:  # llama.cpp rotates neighbouring dimensions, where the checkpoint pairs halves
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(key, try_suffixes=[".weight"]), weights)
    finish(writer)


def toy_phi_2(tokenizer_file, out, width=32):
    """One layer of zeros, in the form of Phi-2's files of 2023."""
    import gguf
    import numpy as np

    model = json.loads(Path(tokenizer_file).read_text("utf-8"))["model"]
    tokens, writer = sorted(model["vocab"], key=model["vocab"].get), gguf.GGUFWriter(out, "phi2")
    writer.add_context_length(2048)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(width)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_eps(1e-5)
    writer.add_rope_dimension_count(width)
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(tokens)
    writer.add_token_merges(model["merges"])
    writer.add_add_bos_token(False)
    writer.add_tensor("token_embd.weight", np.zeros((len(tokens), width), np.float32))
    heights = dict.fromkeys(("blk.0.attn_output", "blk.0.ffn_up", "blk.0.ffn_down"), width)
    heights |= {"blk.0.attn_qkv": 3 * width, "output": len(tokens)}
    shapes = {name: (height, width) for name, height in heights.items()}
    for name, shape in (
        shapes | dict.fromkeys(("output_norm", "blk.0.attn_norm"), (width,))
    ).items():
        writer.add_tensor(f"{name}.weight", np.zeros(shape, np.float32))
        writer.add_tensor(f"{name}.bias", np.zeros(shape[0], np.float32))
    finish(writer)


def toy_mamba(tokenizer_file, out, width=16):
    """One recurrent layer of seeded noise."""
    import gguf
    import numpy as np

    model = json.loads(Path(tokenizer_file).read_text("utf-8"))["model"]
    tokens, writer = sorted(model["vocab"], key=model["vocab"].get), gguf.GGUFWriter(out, "mamba")
    inner, state, rank, kernel = 2 * width, 16, 1, 4
    writer.add_context_length(2048)
    writer.add_embedding_length(width)
    writer.add_block_count(1)
    writer.add_ssm_conv_kernel(kernel)
    writer.add_ssm_inner_size(inner)
    writer.add_ssm_state_size(state)
    writer.add_ssm_time_step_rank(rank)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_merges(model["merges"])
    shapes = {
        "token_embd.weight": (len(tokens), width),
        "output_norm.weight": (width,),
        "blk.0.attn_norm.weight": (width,),
        "blk.0.ssm_in.weight": (2 * inner, width),
        "blk.0.ssm_conv1d.weight": (inner, kernel),
        "blk.0.ssm_conv1d.bias": (inner,),
        "blk.0.ssm_x.weight": (rank + 2 * state, inner),
        "blk.0.ssm_dt.weight": (inner, rank),
        "blk.0.ssm_dt.bias": (inner,),
        "blk.0.ssm_a": (inner, state),
        "blk.0.ssm_d": (inner,),
        "blk.0.ssm_out.weight": (width, inner),
    }
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        noise = random.normal(size=shape).astype(np.float32)
        writer.add_tensor(name, -np.abs(noise) / 100 if name.endswith("ssm_a") else noise)
    finish(writer)


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])
