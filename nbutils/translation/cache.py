"""A fast twin of `Seq2Seq.decode` for decoding one token at a time. A test holds the two equal."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from nbutils.transformer import attention_weights, join_heads, padding_mask, split_heads
from nbutils.translation.model import Seq2Seq


class KeyValueCache:
    """The keys and values that one attention block has computed so far."""

    def __init__(self, block: Any, x: Tensor, mask: Tensor) -> None:
        self.block, self.mask = block, mask
        self.keys, self.values = self.project(x)  # [batch, heads, key, d]

    def project(self, x: Tensor) -> list[Tensor]:
        return [split_heads(linear(x), self.block.heads).contiguous() for linear in (self.block.key, self.block.value)]

    def attend(self, x: Tensor) -> Tensor:
        weights = attention_weights(split_heads(self.block.query(x), self.block.heads), self.keys, self.mask)
        return self.block.output(join_heads(weights @ self.values))

    def add_and_attend(self, x: Tensor, mask: Tensor) -> Tensor:
        """For self-attention, where the new token becomes a key too."""
        key, value = self.project(x)
        self.keys, self.values = torch.cat([self.keys, key], dim=2), torch.cat([self.values, value], dim=2)
        self.mask = torch.cat([self.mask, mask], dim=3)
        return self.attend(x)

    def keep(self, rows: Tensor) -> None:
        self.keys, self.values = self.keys.index_select(0, rows), self.values.index_select(0, rows)
        self.mask = self.mask.index_select(0, rows)


class CachedDecoder:
    """Runs a model's decoder on the newest token alone."""

    def __init__(self, model: Seq2Seq, source: Tensor) -> None:
        memory, mask = model.encode(source), padding_mask(source)
        self.model, self.position = model, 0
        self.layers: list[Any] = list(model.decoder.layers)
        # Sliced to length 0, because nothing has been written yet.
        self.past = [KeyValueCache(layer.self_attention, memory[:, :0], mask[..., :0]) for layer in self.layers]
        self.source = [KeyValueCache(layer.cross_attention, memory, mask) for layer in self.layers]

    def step(self, tokens: Tensor) -> Tensor:
        """Read one token for each row and score the next: [batch] -> [batch, vocabulary]."""
        x = self.model.decoder.embedding(tokens[:, None], start=self.position)
        mask = padding_mask(tokens[:, None])
        self.position += 1
        for layer, past, source in zip(self.layers, self.past, self.source, strict=True):
            x = layer.residuals[0](x, partial(past.add_and_attend, mask=mask))
            x = layer.residuals[1](x, source.attend)
            x = layer.residuals[2](x, layer.feed_forward)
        return self.model.output(self.model.decoder.norm(x[:, 0]))

    def keep(self, rows: Tensor) -> None:
        """Go on with these rows only; a row may be named twice."""
        for cache in self.past + self.source:
            cache.keep(rows)
