"""Layers stacked on an embedding."""

from torch import Tensor, nn

from nbutils.transformer.layers import DecoderLayer, EncoderLayer
from nbutils.transformer.positions import Embedding
from nbutils.transformer.settings import TransformerSettings


class Encoder(nn.Module):
    """One vector for each token: [batch, length] -> [batch, length, width]."""

    def __init__(self, vocabulary_size: int, settings: TransformerSettings) -> None:
        super().__init__()
        self.embedding = Embedding(vocabulary_size, settings)
        self.layers = nn.ModuleList(
            EncoderLayer(settings) for _ in range(settings.encoder_layers)
        )
        # Pre-norm never normalises the running sum itself, so it needs one last norm.
        self.norm = (
            nn.LayerNorm(settings.width) if settings.norm == "pre" else nn.Identity()
        )

    def forward(self, tokens: Tensor, mask: Tensor | None) -> Tensor:
        x = self.embedding(tokens)
        for layer in self.layers:
            x = layer(x, mask)
        return self.norm(x)


class Decoder(nn.Module):
    """One vector for each target token so far.

    [batch, length] -> [batch, length, width]
    """

    def __init__(self, vocabulary_size: int, settings: TransformerSettings) -> None:
        super().__init__()
        self.embedding = Embedding(vocabulary_size, settings)
        self.layers = nn.ModuleList(
            DecoderLayer(settings) for _ in range(settings.decoder_layers)
        )
        self.norm = (
            nn.LayerNorm(settings.width) if settings.norm == "pre" else nn.Identity()
        )

    def forward(
        self,
        tokens: Tensor,
        mask: Tensor | None,
        memory: Tensor,
        memory_mask: Tensor | None,
    ) -> Tensor:
        x = self.embedding(tokens)
        for layer in self.layers:
            x = layer(x, mask, memory, memory_mask)
        return self.norm(x)
