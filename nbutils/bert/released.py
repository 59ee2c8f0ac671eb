"""Google's pre-trained weights, read into this course's classes."""

import json
import re
from collections.abc import Callable

import safetensors.torch
import torch

from nbutils.bert.model import Bert, BertSettings
from nbutils.bert.wordpiece import WordPiece, word_pieces
from nbutils.corpora.models import damaged_model, fetch_model
from nbutils.readers.text_files import read_text, split_lines
from nbutils.training import load_weights


def our_name(released: str) -> str:
    """Where one of Google's tensors goes in `Bert`. The rules are applied in turn."""
    rules = {
        r"gamma$": "weight",
        r"beta$": "bias",
        r"^bert\.embeddings\.word_embeddings": "embedding.tokens",
        r"^bert\.embeddings\.position_embeddings": "embedding.positions",
        r"^bert\.embeddings\.token_type_embeddings": "embedding.segments",
        r"^bert\.embeddings\.LayerNorm": "embedding.norm",
        r"^bert\.encoder\.layer": "layers",
        r"attention\.self": "self_attention",
        r"attention\.output\.dense": "self_attention.output",
        r"attention\.output\.LayerNorm": "residuals.0.norm",
        r"intermediate\.dense": "feed_forward.widen",
        r"output\.dense": "feed_forward.narrow",
        r"output\.LayerNorm": "residuals.1.norm",
        r"^bert\.pooler\.dense": "pooler",
        r"^cls\.predictions\.transform\.dense": "word_head.layers.0",
        r"^cls\.predictions\.transform\.LayerNorm": "word_head.layers.2",
        r"^cls\.predictions": "word_head",
        r"^cls\.seq_relationship": "sentence_head",
    }
    for theirs, ours in rules.items():
        released = re.sub(theirs, ours, released)
    return released


def load_released(
    name: str,
    device: torch.device | str = "cpu",
    build: Callable[[int, BertSettings], Bert] = Bert,
    spell: Callable = word_pieces,
    rename: Callable[[str], str] = our_name,
) -> tuple[Bert, WordPiece]:
    """`name` is bert-base-uncased or bert-base-chinese: about 400 MB each, downloaded once."""
    files = fetch_model(name)
    try:
        config, casing = (json.loads(files[file].read_bytes()) for file in ("config.json", "tokenizer_config.json"))
        settings = BertSettings(
            width=config["hidden_size"],
            heads=config["num_attention_heads"],
            feed_forward=config["intermediate_size"],
            encoder_layers=config["num_hidden_layers"],
            max_length=config["max_position_embeddings"],
        )
        # Not str.splitlines: the Chinese vocabulary has U+2028 as a token.
        tokenizer = WordPiece(split_lines(read_text(files["vocab.txt"], "utf-8")), casing["do_lower_case"], spell)
        weights = safetensors.torch.load_file(files["model.safetensors"])
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise damaged_model(name, files["config.json"]) from error
    with torch.device("meta"):  # no time is spent on random weights that are about to be replaced
        model = build(len(tokenizer), settings)
    load_weights(model.to_empty(device=device), {rename(key): tensor for key, tensor in weights.items()})
    return model.eval(), tokenizer
