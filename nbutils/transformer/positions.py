"""Token ids to vectors that also say where each token stands."""

import math

import torch
from torch import Tensor, nn

from nbutils.errors import CourseError
from nbutils.transformer.settings import TransformerSettings


def sinusoids(length: int, width: int) -> Tensor:
    """The paper's fixed position table: [length, width]."""
    # [width / 2], from fast to slow
    rates = 10_000 ** (-torch.arange(0, width, 2) / width)
    angles = torch.arange(length)[:, None] * rates  # [length, width / 2]
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :width]


class Embedding(nn.Module):
    """Token vector × √width + position vector.

    [batch, length] -> [batch, length, width]
    """

    def __init__(self, vocabulary_size: int, settings: TransformerSettings) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary_size, settings.width)
        self.scale = math.sqrt(settings.width)
        nn.init.normal_(self.tokens.weight, std=1 / self.scale)
        shape = (settings.max_length, settings.width)
        if settings.positions == "learned":
            self.positions: Tensor = nn.Parameter(
                nn.init.xavier_uniform_(torch.empty(shape))
            )
        else:
            # Moves with the model; not trained.
            self.positions = nn.Buffer(sinusoids(*shape), persistent=False)
        self.dropout = nn.Dropout(settings.embedding_dropout)

    def forward(self, tokens: Tensor, start: int = 0) -> Tensor:
        end = start + tokens.size(1)
        if end > len(self.positions):
            raise CourseError(
                f"The input has {end} tokens, "
                f"but this model's limit is {len(self.positions)}."
            )
        return self.dropout(
            self.tokens(tokens) * self.scale + self.positions[start:end]
        )
