"""The translator's network."""

from torch import Tensor, nn

from nbutils.transformer import (
    Decoder,
    Encoder,
    Roles,
    TransformerSettings,
    block_roles,
    padding_mask,
    target_mask,
)


class Seq2Seq(nn.Module):
    """Scores every possible next token, at every position of the target."""

    def __init__(
        self, source_size: int, target_size: int, settings: TransformerSettings
    ) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = Encoder(source_size, settings)
        self.decoder = Decoder(target_size, settings)
        self.output = nn.Linear(settings.width, target_size)
        if settings.tie_output:
            self.output.weight = self.decoder.embedding.tokens.weight

    def encode(self, source: Tensor) -> Tensor:
        return self.encoder(source, padding_mask(source))  # [batch, source, width]

    def decode(self, target: Tensor, memory: Tensor, source: Tensor) -> Tensor:
        states = self.decoder(target, target_mask(target), memory, padding_mask(source))
        return self.output(states)  # [batch, target, vocabulary]

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        return self.decode(target, self.encode(source), source)

    def weight_roles(self) -> Roles:
        return block_roles(self)
