"""SmolLM2's pre-trained weights and tokenizer, read into this course's classes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import safetensors.torch
import tokenizers
import torch

from nbutils.corpora.models import damaged_model, fetch_model
from nbutils.errors import CourseError
from nbutils.llama.model import Llama, LlamaSettings
from nbutils.training import load_weights

_NAMES = {
    "model.": "",
    "embed_tokens": "tokens",
    "input_layernorm": "attention_norm",
    "post_attention_layernorm": "feed_forward_norm",
    "self_attn.q_proj": "attention.query",
    "self_attn.k_proj": "attention.key",
    "self_attn.v_proj": "attention.value",
    "self_attn.o_proj": "attention.output",
    "mlp.gate_proj": "feed_forward.gate",
    "mlp.up_proj": "feed_forward.widen",
    "mlp.down_proj": "feed_forward.narrow",
}


class BpeTokens:
    """A pre-trained model's tokenizer. It adds no token of its own, as SmolLM2's does not."""

    def __init__(self, path: Path) -> None:
        self._bpe = tokenizers.Tokenizer.from_str(path.read_text("utf-8"))

    def encode(self, text: str) -> list[int]:
        return self._bpe.encode(text.encode(errors="replace").decode()).ids

    def decode(self, ids: list[int]) -> str:
        return self._bpe.decode(ids, skip_special_tokens=False)


def our_name(name: str) -> str:
    for theirs, ours in _NAMES.items():
        name = name.replace(theirs, ours)
    return name


def settings_of(config: dict[str, Any]) -> LlamaSettings:
    return LlamaSettings(
        width=config["hidden_size"],
        heads=config["num_attention_heads"],
        kv_heads=config["num_key_value_heads"],
        feed_forward=config["intermediate_size"],
        layers=config["num_hidden_layers"],
        rotary_base=config["rope_theta"],
    )


def load_llama(
    name: str = "SmolLM2-135M", device: torch.device | str = "cpu", build: Callable[[int, LlamaSettings], Llama] = Llama
) -> tuple[Llama, BpeTokens]:
    """270 MB, downloaded once. Its 16-bit weights become float32, which a CPU computes with faster."""
    if name != "SmolLM2-135M":
        raise CourseError(f"{name!r} is not a model that fits these classes: choose SmolLM2-135M.")
    files = fetch_model(name)
    try:
        config = json.loads(files["config.json"].read_bytes())
        size, settings = config["vocab_size"], settings_of(config)
        weights = safetensors.torch.load_file(files["model.safetensors"])
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise damaged_model(name, files["config.json"]) from error
    with torch.device("meta"):  # no time is spent on random weights that are about to be replaced
        model = build(size, settings)
    for matrix in (weight for weight in model.parameters() if weight.dim() == 2):
        # The same numbers, laid out by columns: a CPU multiplies one token's vector by that faster.
        matrix.data = matrix.data.T.contiguous().T
    load_weights(model.to_empty(device=device), {our_name(key): tensor for key, tensor in weights.items()})
    return model.eval(), BpeTokens(files["tokenizer.json"])
