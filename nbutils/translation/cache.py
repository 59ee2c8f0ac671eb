"""A fast twin of `Seq2Seq.decode` for decoding one token at a time. A test holds the two equal."""

from functools import partial
from typing import cast

from torch import Tensor

from nbutils.transformer import DecoderLayer, padding_mask
from nbutils.transformer.cache import KeyValueCache
from nbutils.translation.model import Seq2Seq


class CachedDecoder:
    """Runs a model's decoder on the newest token alone."""

    def __init__(self, model: Seq2Seq, source: Tensor) -> None:
        memory, mask = model.encode(source), padding_mask(source)
        self.model, self.position = model, 0
        self.layers = cast(list[DecoderLayer], model.decoder.layers)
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
