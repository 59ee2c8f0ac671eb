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
        self.settings, self.context = settings, settings.max_length
        depth, d_model = settings.encoder_layers, settings.width
        self.bytes = nn.Embedding(256, d_model)
        # Every layer adds its table to the residual stream, so a deeper stack starts
        # them smaller. Otherwise their sum would be far larger than a byte's embedding.
        start = sinusoids(self.context, d_model) * 2 / depth
        # [layer, context, d_model]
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
        mask = causal_mask(length, text.device)
        outputs = []
        for layer, positions in zip(self.layers, self.positions, strict=True):
            x = layer(x + positions[:length], mask)
            outputs.append(x)
        return outputs

    def predict(self, state: Tensor, layer: int, ahead: int = 1) -> Tensor:
        """From the output of `layer` (counted from 1), score the byte `ahead` places
        on: 1 or 2."""
        classifier = self.classifiers[2 * (layer - 1) + ahead - 1]
        return classifier(F.layer_norm(state, [self.settings.width]))

    def forward(self, text: Tensor) -> Tensor:
        return self.predict(self.states(text)[-1], layer=len(self.layers))

    def weight_roles(self) -> Roles:
        return block_roles(self)
