"""GPT-2 and BERT as CoG's encoders, in this course's classes."""

import json
import re
from typing import cast

import safetensors.torch
import torch
from torch import Tensor, nn

from nbutils.bert import Bert, WordPiece, load_released
from nbutils.bert.data import join_segments
from nbutils.cog.model import CoG, CogSettings, PhraseEncoder, PrefixEncoder
from nbutils.cog.tokenizer import ByteTokenizer
from nbutils.corpora.models import damaged_model, fetch_model
from nbutils.training import load_weights
from nbutils.transformer import EncoderLayer, Roles, TransformerSettings, block_roles

_NAMES = {
    r"^(transformer\.)?": "encoder.",
    r"\.wte": ".embedding.tokens",
    r"\.wpe\.weight": ".embedding.positions",
    r"\.h\.": ".layers.",
    r"ln_1": "residuals.0.norm",
    r"ln_2": "residuals.1.norm",
    r"ln_f": "norm",
    r"attn\.c_proj": "self_attention.output",
    r"mlp\.c_fc": "feed_forward.widen",
    r"mlp\.c_proj": "feed_forward.narrow",
}


def _our_weights(released: dict[str, Tensor]) -> dict[str, Tensor]:
    weights = {}
    for name, tensor in released.items():
        if name.endswith((".attn.bias", ".masked_bias")) or name.startswith("lm_head"):  # its mask; a tied copy
            continue
        tensor = tensor.T if ".c_" in name and tensor.dim() == 2 else tensor  # stored as [in, out]
        for theirs, ours in _NAMES.items():
            name = re.sub(theirs, ours, name, count=1)
        if "attn.c_attn" in name:
            for part, third in zip(("query", "key", "value"), tensor.chunk(3), strict=True):
                weights[name.replace("attn.c_attn", f"self_attention.{part}")] = third
        else:
            weights[name] = tensor
    # GPT-2's last token marks the edge of a text, which is what PAD means before a prefix. UNK starts as it too.
    tokens = weights["encoder.embedding.tokens.weight"]
    return weights | {"encoder.embedding.tokens.weight": torch.cat([tokens[-1:], tokens[-1:], tokens])}


def released_tokenizer(name: str) -> ByteTokenizer:
    path = fetch_model(name)["tokenizer.json"]
    try:
        return ByteTokenizer(json.loads(path.read_bytes()))
    except Exception as error:  # the library raises a bare Exception
        raise damaged_model(name, path) from error


def load_gpt2(name: str, device: torch.device | str = "cpu") -> tuple[PrefixEncoder, ByteTokenizer]:
    """`name` is distilgpt2 (350 MB) or gpt2 (550 MB), downloaded once."""
    files, tokenizer = fetch_model(name), released_tokenizer(name)
    try:
        config = json.loads(files["config.json"].read_bytes())
        settings = TransformerSettings(
            width=config["n_embd"],
            heads=config["n_head"],
            feed_forward=4 * config["n_embd"],
            encoder_layers=config["n_layer"],
            max_length=config["n_positions"],
            norm="pre",
        )
        weights = _our_weights(safetensors.torch.load_file(files["model.safetensors"]))
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise damaged_model(name, files["config.json"]) from error
    prefix = PrefixEncoder(len(tokenizer), settings, hint=False)
    prefix.encoder.embedding.scale = 1.0
    for layer in cast(list[EncoderLayer], prefix.encoder.layers):
        layer.feed_forward.activation = nn.GELU(approximate="tanh")
    load_weights(prefix, weights)
    return prefix.to(device).eval(), tokenizer


class BertReader(nn.Module):
    """BERT on chunks of GPT-2's tokens: [chunks, size] -> [chunks, size, width].

    The two spell a word differently. A word's first token gets the state of its first piece, and the rest of its last.
    """

    def __init__(self, bert: Bert, pieces: WordPiece, tokenizer: ByteTokenizer) -> None:
        super().__init__()
        self.bert, self.pieces, self.tokenizer = bert, pieces, tokenizer
        self.starts_word = tokenizer.starts_word.tolist()

    def align(self, chunk: list[int]) -> tuple[list[int], list[int]]:
        """BERT's pieces for a chunk, and for each token the place of its piece, [CLS] being 0."""
        words: list[list[int]] = []
        for token in chunk:
            if self.starts_word[token] or not words:
                words.append([])
            words[-1].append(token)
        pieces: list[int] = []
        places: list[int] = []
        for word in words:
            spelt = self.pieces.encode(self.tokenizer.decode(word))
            spelt = spelt if len(spelt) <= 2 * len(word) else [spelt[0], spelt[-1]]  # so that a chunk fits in BERT
            places += [len(pieces) + bool(spelt)] + [len(pieces) + len(spelt)] * (len(word) - 1)
            pieces += spelt
        return pieces, places

    def forward(self, chunks: Tensor, bias: Tensor) -> Tensor:
        pieces, places = zip(*map(self.align, chunks.tolist()), strict=True)
        tokens, segments = (part.to(chunks.device) for part in join_segments([[p] for p in pieces], self.pieces))
        rows = torch.arange(len(chunks), device=chunks.device)[:, None]
        return self.bert(tokens, segments)[rows, torch.tensor(places, device=chunks.device)]


class ReleasedCoG(CoG):
    """The same parts, with pre-trained weights in them. BERT is given no attention bias."""

    def __init__(self, settings: CogSettings, tokenizer: ByteTokenizer, gpt2: str, bert: str) -> None:
        nn.Module.__init__(self)  # CoG's own would draw two large encoders, only to drop them
        self.settings, self.prefix = settings, load_gpt2(gpt2)[0]
        if settings.phrase:
            self.phrase = PhraseEncoder(BertReader(*load_released(bert), tokenizer), settings.phrase)

    def weight_roles(self) -> Roles:
        return block_roles(self, *(part.word_head for part in self.modules() if isinstance(part, Bert)))
