"""BERT (Devlin et al., 2019): the encoder, and the two heads that pre-train it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nbutils.bert.hints import soft_mask
from nbutils.bert.settings import BertSettings
from nbutils.errors import CourseError
from nbutils.transformer import EncoderLayer, Roles, block_roles, padding_mask


class BertEmbedding(nn.Module):
    """Token + position + segment, normalised: [batch, length] -> [batch, length, width]."""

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
            raise CourseError(f"The input has {length} tokens, but this model's limit is {limit}.")
        return self.dropout(self.norm(self.tokens(tokens) + self.positions.weight[:length] + self.segments(segments)))


class MaskedWordHead(nn.Module):
    """Dense, GELU, LayerNorm, then a score against each token's own embedding: [..., width] -> [..., vocabulary]."""

    def __init__(self, vocabulary_size: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width))
        self.bias = nn.Parameter(torch.zeros(vocabulary_size))

    def forward(self, states: Tensor, embeddings: Tensor) -> Tensor:
        return F.linear(self.layers(states), embeddings, self.bias)


class Bert(nn.Module):
    """One vector for each token: [batch, length] -> [batch, length, width]. The heads are called on the result."""

    def __init__(self, vocabulary_size: int, settings: BertSettings) -> None:
        super().__init__()
        self.settings = settings
        self.embedding = BertEmbedding(vocabulary_size, settings)
        self.layers = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.encoder_layers))
        self.norm = nn.LayerNorm(settings.width) if settings.norm == "pre" else nn.Identity()
        self.pooler = nn.Linear(settings.width, settings.width)
        self.word_head = MaskedWordHead(vocabulary_size, settings.width)
        self.sentence_head = nn.Linear(settings.width, 2)
        for module in self.modules():
            if isinstance(module, nn.LayerNorm):
                module.eps = 1e-12  # the released weights were trained with this, not with PyTorch's 1e-5

    def forward(self, tokens: Tensor, segments: Tensor) -> Tensor:
        x = self.embedding(tokens, segments)
        hinted = self.settings.near_hint or self.settings.shared_hint
        mask = soft_mask(tokens, segments, self.settings) if hinted else padding_mask(tokens)
        for layer in self.layers:
            x = layer(x, mask)
        return self.norm(x)

    def pool(self, states: Tensor) -> Tensor:
        """One vector for the whole input, from [CLS]: [batch, width]."""
        return self.pooler(states[:, 0]).tanh()

    def word_logits(self, states: Tensor) -> Tensor:
        return self.word_head(states, self.embedding.tokens.weight)  # [..., vocabulary]

    def sentence_logits(self, states: Tensor) -> Tensor:
        return self.sentence_head(self.pool(states))  # [batch, 2]; 0 means "B follows A"

    def weight_roles(self) -> Roles:
        return block_roles(self, self.word_head)


@torch.no_grad()
def bert_initialise(model: nn.Module) -> None:
    """The paper's start: every matrix drawn with a deviation of 0.02, and no biases."""
    for module in model.modules():
        if isinstance(module, nn.Linear | nn.Embedding):
            nn.init.trunc_normal_(module.weight, std=0.02, a=-0.04, b=0.04)
        if isinstance(module, nn.Linear):
            module.bias.zero_()
