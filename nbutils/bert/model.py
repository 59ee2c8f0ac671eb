"""BERT (Devlin et al., 2019): its settings, the encoder, and the two heads that pre-train it.

Two attention biases tell a small BERT where to look first. The real BERT has none.
"""

from dataclasses import dataclass
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nbutils.bert.wordpiece import SPECIALS
from nbutils.errors import CourseError
from nbutils.settings import Count, Whole
from nbutils.transformer import (
    EncoderLayer,
    Roles,
    TransformerSettings,
    block_roles,
    distance_penalty,
    padding_mask,
)


@dataclass(frozen=True, kw_only=True)
class BertSettings(TransformerSettings):
    """The defaults are BERT-base's. The two attention biases are this course's, for small models."""

    width: Count = 768
    heads: Count = 12
    feed_forward: Whole = 3072
    encoder_layers: Whole = 12
    activation: Literal["relu", "gelu"] = "gelu"
    positions: Literal["learned"] = "learned"
    max_length: Count = 512
    near_hint: bool = False  # the distance bias
    shared_hint: bool = False  # the token-overlap bias


BASE = BertSettings()
LARGE = BASE.but(width=1024, heads=16, feed_forward=4096, encoder_layers=24)


def shared_tokens(tokens: Tensor, segments: Tensor) -> Tensor:
    """True at each ordinary token that also stands in the other segment.

    [batch, length]
    """
    same_token = tokens[:, :, None] == tokens[:, None, :]  # [batch, length, length]
    other_segment = segments[:, :, None] != segments[:, None, :]
    shared = (same_token & other_segment).any(dim=-1)  # [batch, length]
    return shared & (tokens >= len(SPECIALS))  # both segments hold a [SEP], for one


def soft_mask(tokens: Tensor, segments: Tensor, settings: BertSettings) -> Tensor:
    """The attention bias, which is added to the scores: [batch, heads, query, key]."""
    batch, length = tokens.shape
    bias = torch.zeros(batch, settings.heads, length, length, device=tokens.device)
    if settings.near_hint:  # the distance bias
        bias += distance_penalty(length, settings.heads, tokens.device)
    if settings.shared_hint:  # the token-overlap bias
        # In the last head, [CLS] favours the shared tokens, and itself in case there
        # are none.
        bias[:, -1, 0] += 8.0 * shared_tokens(tokens, segments)
        bias[:, -1, 0, 0] += 8.0
    # Padding gets the lowest number there is, and so an attention weight of 0.
    return bias.masked_fill_(~padding_mask(tokens), torch.finfo(bias.dtype).min)


class BertEmbedding(nn.Module):
    """Token + position + segment, normalised.

    [batch, length] -> [batch, length, d_model]
    """

    def __init__(self, vocabulary_size: int, settings: BertSettings) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary_size, settings.width)
        self.positions = nn.Embedding(settings.max_length, settings.width)
        self.segments = nn.Embedding(2, settings.width)
        self.norm = nn.LayerNorm(settings.width)
        self.dropout = nn.Dropout(settings.embedding_dropout)

    def forward(self, tokens: Tensor, segments: Tensor) -> Tensor:
        length, limit = tokens.size(1), self.positions.num_embeddings
        if length > limit:
            raise CourseError(
                f"The input has {length} tokens, but this model's limit is {limit}."
            )
        x = self.tokens(tokens)  # what it is: [batch, length, d_model]
        x = x + self.positions.weight[:length]  # where it stands, alike in every row
        x = x + self.segments(segments)  # whether it is in A or in B
        return self.dropout(self.norm(x))


class MaskedWordHead(nn.Module):
    """The MLM head: dense, GELU, LayerNorm, then a score against each embedding.

    [..., d_model] -> [..., vocabulary]
    """

    def __init__(self, vocabulary_size: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width)
        )
        self.bias = nn.Parameter(torch.zeros(vocabulary_size))

    def forward(self, states: Tensor, embeddings: Tensor) -> Tensor:
        h = self.layers(states)  # [..., d_model]
        return F.linear(h, embeddings, self.bias)  # a dot product with each row


class Bert(nn.Module):
    """One vector for each token: [batch, length] -> [batch, length, d_model].

    The heads are called on the result.
    """

    def __init__(self, vocabulary_size: int, settings: BertSettings) -> None:
        super().__init__()
        self.settings = settings
        self.embedding = BertEmbedding(vocabulary_size, settings)
        self.layers = nn.ModuleList(
            EncoderLayer(settings) for _ in range(settings.encoder_layers)
        )
        pre_norm = settings.norm == "pre"  # such a stack ends with one more LayerNorm
        self.norm = nn.LayerNorm(settings.width) if pre_norm else nn.Identity()
        self.pooler = nn.Linear(settings.width, settings.width)
        self.word_head = MaskedWordHead(vocabulary_size, settings.width)
        self.sentence_head = nn.Linear(settings.width, 2)
        for module in self.modules():
            if isinstance(module, nn.LayerNorm):
                # Google's weights were trained with this, not with PyTorch's 1e-5.
                module.eps = 1e-12

    def forward(self, tokens: Tensor, segments: Tensor) -> Tensor:
        x = self.embedding(tokens, segments)  # [batch, length, d_model]
        # No causal mask: every token attends in both directions.
        if self.settings.near_hint or self.settings.shared_hint:
            mask = soft_mask(tokens, segments, self.settings)  # an attention bias
        else:
            mask = padding_mask(tokens)
        for layer in self.layers:
            x = layer(x, mask)
        return self.norm(x)

    def pool(self, states: Tensor) -> Tensor:
        """One vector for the whole input, from [CLS]: [batch, d_model]."""
        return self.pooler(states[:, 0]).tanh()

    def word_logits(self, states: Tensor) -> Tensor:
        return self.word_head(states, self.embedding.tokens.weight)  # [..., vocabulary]

    def sentence_logits(self, states: Tensor) -> Tensor:
        # [batch, 2]; 0 means "B follows A"
        return self.sentence_head(self.pool(states))

    def weight_roles(self) -> Roles:
        return block_roles(self, self.word_head)


@torch.no_grad()
def bert_initialise(model: nn.Module) -> None:
    """The paper's initialisation: every matrix drawn with a deviation of 0.02, and no biases."""
    for module in model.modules():
        if isinstance(module, nn.Linear | nn.Embedding):
            nn.init.trunc_normal_(module.weight, std=0.02, a=-0.04, b=0.04)
        if isinstance(module, nn.Linear):
            module.bias.zero_()
