"""The deep character model of Al-Rfou et al. (2018)."""

import torch.nn.functional as F
from torch import Tensor, nn

from nbutils.errors import CourseError
from nbutils.transformer import (
    EncoderLayer,
    Roles,
    TransformerSettings,
    block_roles,
    causal_mask,
    sinusoids,
)


class CharModel(nn.Module):
    """Scores the next byte at every position.

    [batch, length] -> [batch, length, 256]
    """

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        if settings.positions != "learned":
            raise CourseError("This model learns its positions: choose 'learned'.")
        self.settings = settings
        self.context = settings.max_length
        depth, d_model = settings.encoder_layers, settings.width
        self.bytes = nn.Embedding(256, d_model)  # a row for each value of a byte
        # Every layer adds its table to the residual stream, so a deeper stack starts
        # them smaller. Otherwise their sum would be far larger than a byte's embedding.
        start = sinusoids(self.context, d_model) * 2 / depth  # [context, d_model]
        # A table for each layer: [layer, context, d_model]
        self.positions = nn.Parameter(start.repeat(depth, 1, 1))
        self.layers = nn.ModuleList(EncoderLayer(settings) for _ in range(depth))
        # Two classifiers a layer: for the next byte, and for the byte after that.
        self.classifiers = nn.ModuleList(
            nn.Linear(d_model, 256) for _ in range(2 * depth)
        )

    def states(self, text: Tensor) -> list[Tensor]:
        """Every layer's output, each [batch, length, d_model]."""
        length = text.size(1)
        if length > self.context:
            raise CourseError(
                f"The input has {length} bytes, "
                f"but this model's context is {self.context}."
            )
        x = self.bytes(text)  # the residual stream: [batch, length, d_model]
        mask = causal_mask(length, text.device)  # [query, key]
        outputs = []
        for layer, positions in zip(self.layers, self.positions, strict=True):
            x = x + positions[:length]  # this layer's own table
            x = layer(x, mask)
            outputs.append(x)
        return outputs

    def predict(self, state: Tensor, layer: int, ahead: int = 1) -> Tensor:
        """From the output of `layer` (counted from 1), score the byte `ahead` places
        on: 1 or 2."""
        # In order: layer 1 next, layer 1 after next, layer 2 next, and so on.
        classifier = self.classifiers[2 * (layer - 1) + ahead - 1]
        # With pre-norm, nothing else keeps the residual stream at a steady size.
        normalised = F.layer_norm(state, [self.settings.width])
        return classifier(normalised)  # [batch, length, 256]

    def forward(self, text: Tensor) -> Tensor:
        top = self.states(text)[-1]
        return self.predict(top, layer=len(self.layers))

    def weight_roles(self) -> Roles:
        return block_roles(self)
