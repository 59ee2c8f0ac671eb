"""EGCM (Sun, Wu and Wu, 2023): two stacked encoders, and a decoder that fills in the masked characters."""

from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

import torch
from torch import Tensor, nn

from nbutils.bert import Bert
from nbutils.egcm.alphabet import Alphabet
from nbutils.egcm.head import OutputHead
from nbutils.egcm.reading import Reading
from nbutils.egcm.settings import EgcmSettings
from nbutils.transformer import (
    EncoderLayer,
    FeedForward,
    MultiHeadAttention,
    Residual,
    Roles,
    block_roles,
    distance_penalty,
    padding_mask,
)
from nbutils.transformer.biases import with_mask


def focus_mask(gam: Tensor, tokens: Tensor) -> Tensor:
    """Encoder_ef may look only at the suspects: [batch, key], [batch, key] -> [batch, 1, 1, key]."""
    real = padding_mask(tokens)
    suspects = (gam == 0)[:, None, None, :] & real
    return torch.where(suspects.any(dim=-1, keepdim=True), suspects, real)  # with no suspect, the mask is dropped


def nearby(visible: Tensor, heads: int) -> Tensor:
    """The same mask as a soft one that also favours near keys: [batch, heads, query, key]."""
    return with_mask(distance_penalty(visible.size(-1), heads, visible.device), visible)


class TwoMemoryLayer(nn.Module):
    """Self-attention, cross-attention to Encoder_s, cross-attention to Encoder_ef, then feed-forward."""

    def __init__(self, settings: EgcmSettings) -> None:
        super().__init__()
        self.self_attention, self.plain_attention, self.focused_attention = (
            MultiHeadAttention(settings.width, settings.heads, settings.inner_dropout) for _ in range(3)
        )
        self.feed_forward = FeedForward(settings)
        self.residuals = nn.ModuleList(Residual(settings) for _ in range(4))

    def forward(self, x: Tensor, plain: Tensor, focused: Tensor, mask: Tensor) -> Tensor:
        # All three sequences have the same length and padding, and nothing is causal, so one mask serves.
        x = self.residuals[0](x, lambda h: self.self_attention(h, h, h, mask)[0])
        x = self.residuals[1](x, lambda h: self.plain_attention(h, plain, plain, mask)[0])
        x = self.residuals[2](x, lambda h: self.focused_attention(h, focused, focused, mask)[0])
        return self.residuals[3](x, self.feed_forward)


class Memory(NamedTuple):
    """What the encoders made of the misspelt sentences."""

    reading: Reading
    plain: Tensor  # Encoder_s, narrowed: [batch, length, width]
    focused: Tensor  # Encoder_ef: [batch, length, width]


class Egcm(nn.Module):
    def __init__(
        self,
        bert: Bert,
        alphabet: Alphabet,
        settings: EgcmSettings,
        focus: Callable = focus_mask,
        layer: Callable = TwoMemoryLayer,
    ) -> None:
        super().__init__()
        self.settings, self.alphabet, self.focus = settings, alphabet, focus
        self.frozen = (bert.requires_grad_(False),)  # in a tuple, so that it is neither trained nor saved
        self.tuned = deepcopy(bert).requires_grad_() if settings.tune_bert else None
        self.narrow = nn.Linear(bert.settings.width, settings.width)
        self.embed = nn.Sequential(nn.LayerNorm(bert.settings.width), nn.Linear(bert.settings.width, settings.width))
        self.dropout = nn.Dropout(settings.embedding_dropout)
        self.layers = nn.ModuleDict(
            {
                "focused": nn.ModuleList(EncoderLayer(settings) for _ in range(settings.encoder_layers)),
                "decoder": nn.ModuleList(layer(settings) for _ in range(settings.decoder_layers)),
            }
        )
        self.norms = nn.ModuleList(nn.LayerNorm(settings.width) for _ in range(2))
        self.head = OutputHead(bert, alphabet, settings)
        self.caution = nn.Parameter(torch.zeros(()), requires_grad=False)  # chosen on dev, after training

    def encode(self, reading: Reading, gam: Tensor) -> Memory:
        tokens = reading.tokens
        if self.tuned:
            reading = reading._replace(states=self.tuned(tokens, torch.zeros_like(tokens)))
        plain = x = self.narrow(self.dropout(reading.states))
        visible = self.focus(gam, tokens) if self.settings.focus else padding_mask(tokens)
        for layer in self.layers["focused"].children():
            x = layer(x, nearby(visible, self.settings.heads))
        return Memory(reading, plain, self.norms[0](x))

    def forward(self, draft: Tensor, masked: Tensor, memory: Memory) -> Tensor:
        """Scores for the `masked` places of the draft: [batch, length] -> [masked, alphabet]."""
        # Place i of the output answers to place i of the input, so it starts from that place's vector.
        x = self.embed(self.frozen[0].embedding.tokens(draft)) + memory.plain
        mask = nearby(padding_mask(draft), self.settings.heads)
        for layer in self.layers["decoder"].children():
            x = layer(x, memory.plain, memory.focused, mask)
        return self.head(self.norms[1](x[masked]), Reading(*(part[masked] for part in memory.reading)))

    def weight_roles(self) -> Roles:
        tuned = self.tuned.weight_roles().hidden if self.tuned else []  # trained already, so never silenced
        return block_roles(self.layers)._replace(hidden=[self.layers, *tuned])
