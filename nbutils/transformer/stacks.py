"""Layers stacked on an embedding."""

from torch import Tensor, nn

from nbutils.transformer.layers import DecoderLayer, EncoderLayer
from nbutils.transformer.positions import Embedding
from nbutils.transformer.settings import TransformerSettings


class Encoder(nn.Module):
    """One vector for each token: [batch, length] -> [batch, length, d_model]."""

    def __init__(self, vocabulary_size: int, settings: TransformerSettings) -> None:
        super().__init__()
        self.embedding = Embedding(vocabulary_size, settings)
        layers = [EncoderLayer(settings) for _ in range(settings.encoder_layers)]
        self.layers = nn.ModuleList(layers)  # a plain list would hide their parameters
        # Pre-norm never normalises the residual stream, so it needs one last norm.
        pre_norm = settings.norm == "pre"
        self.norm = nn.LayerNorm(settings.width) if pre_norm else nn.Identity()

    def forward(self, tokens: Tensor, mask: Tensor | None) -> Tensor:
        x = self.embedding(tokens)  # [batch, length, d_model]
        for layer in self.layers:
            x = layer(x, mask)
        return self.norm(x)


class Decoder(nn.Module):
    """One vector for each target token: [batch, target] -> [batch, target, d_model]."""

    def __init__(self, vocabulary_size: int, settings: TransformerSettings) -> None:
        super().__init__()
        self.embedding = Embedding(vocabulary_size, settings)
        layers = [DecoderLayer(settings) for _ in range(settings.decoder_layers)]
        self.layers = nn.ModuleList(layers)
        pre_norm = settings.norm == "pre"
        self.norm = nn.LayerNorm(settings.width) if pre_norm else nn.Identity()

    def forward(
        self,
        tokens: Tensor,
        mask: Tensor | None,
        memory: Tensor,
        memory_mask: Tensor | None,
    ) -> Tensor:
        x = self.embedding(tokens)  # [batch, target, d_model]
        for layer in self.layers:
            x = layer(x, mask, memory, memory_mask)  # all read the same memory
        return self.norm(x)
