"""A fast twin of `PrefixEncoder` that reads only the new tokens. A test holds the two equal."""

from functools import partial
from typing import cast

import torch
from torch import Tensor

from nbutils.cog.model import PrefixEncoder
from nbutils.cog.tokenizer import PAD
from nbutils.transformer import EncoderLayer
from nbutils.transformer.cache import KeyValueCache


class PrefixReader:
    """Lesson 05's key-value cache, for one text that grows by several tokens at a time."""

    def __init__(self, prefix: PrefixEncoder) -> None:
        self.prefix = prefix
        self.window: list[int] = []
        self.caches: list[KeyValueCache] = []

    def read(self, tokens: list[int]) -> Tensor:
        """The query for what comes after these, and those read before: [width]."""
        encoder, context, start = self.prefix.encoder, self.prefix.context, len(self.window)
        self.window = (self.window or [PAD]) + tokens
        if len(self.window) > context:  # positions are absolute, so the cache is stale: begin again, with room to grow
            self.window, start = [PAD, *self.window[-(context // 2) :]], 0
        x = encoder.embedding(torch.tensor([self.window[start:]], device=self.prefix.mask.device), start)
        mask = self.prefix.mask[None, :, start : len(self.window), : len(self.window)]
        layers = cast(list[EncoderLayer], encoder.layers)
        if start == 0:
            self.caches = [KeyValueCache(layer.self_attention, x[:, :0], mask) for layer in layers]
        for layer, cache in zip(layers, self.caches, strict=True):
            cache.mask = mask[..., :start]
            x = layer.residuals[0](x, partial(cache.add_and_attend, mask=mask[..., start:]))
            x = layer.residuals[1](x, layer.feed_forward)
        return encoder.norm(x[0, -1])
