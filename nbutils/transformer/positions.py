"""Token ids to vectors that also say where each token stands."""

import math

import torch
from torch import Tensor, nn

from nbutils.errors import CourseError
from nbutils.transformer.settings import TransformerSettings


def sinusoids(length: int, width: int) -> Tensor:
    """The paper's fixed position table: [length, d_model]."""
    even_columns = torch.arange(0, width, 2)  # 2i
    rates = 10_000 ** (-even_columns / width)  # [d_model / 2], from fast to slow
    angles = torch.arange(length)[:, None] * rates  # [length, d_model / 2]
    pairs = torch.stack([angles.sin(), angles.cos()], dim=-1)
    table = pairs.flatten(1)  # sin, cos, sin, cos, ...
    return table[:, :width]  # an odd d_model has no room for the last cosine


class Embedding(nn.Module):
    """Token vector × √d_model + position vector.

    [batch, length] -> [batch, length, d_model]
    """

    def __init__(self, vocabulary_size: int, settings: TransformerSettings) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary_size, settings.width)
        self.scale = math.sqrt(settings.width)
        nn.init.normal_(self.tokens.weight, std=1 / self.scale)  # 1, once scaled
        shape = (settings.max_length, settings.width)
        if settings.positions == "learned":
            small_and_random = nn.init.xavier_uniform_(torch.empty(shape))
            self.positions: Tensor = nn.Parameter(small_and_random)
        else:
            # A buffer moves with the model to its device, and is not trained.
            self.positions = nn.Buffer(sinusoids(*shape), persistent=False)
        self.dropout = nn.Dropout(settings.embedding_dropout)

    def forward(self, tokens: Tensor, start: int = 0) -> Tensor:
        end = start + tokens.size(1)
        if end > len(self.positions):
            raise CourseError(
                f"The input has {end} tokens, "
                f"but this model's limit is {len(self.positions)}."
            )
        x = self.tokens(tokens) * self.scale  # [batch, length, d_model]
        x = x + self.positions[start:end]  # the same rows for every sentence
        return self.dropout(x)
