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
        if settings.tie_output:  # both are [vocabulary, d_model]
            self.output.weight = self.decoder.embedding.tokens.weight

    def encode(self, source: Tensor) -> Tensor:
        return self.encoder(source, padding_mask(source))  # [batch, source, d_model]

    def decode(self, target: Tensor, memory: Tensor, source: Tensor) -> Tensor:
        mask = target_mask(target)  # hides the target's future and its padding
        memory_mask = padding_mask(source)  # hides the source's padding
        states = self.decoder(target, mask, memory, memory_mask)
        return self.output(states)  # logits: [batch, target, vocabulary]

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        memory = self.encode(source)
        return self.decode(target, memory, source)

    def weight_roles(self) -> Roles:
        return block_roles(self)
