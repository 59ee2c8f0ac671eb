"""The model that lessons 02 to 04 work through on paper: one layer, which reads "I bought books" and predicts on.

Its numbers were chosen, not learned. A matrix multiplies from the right, as in the paper, and every bias is 0.
"""

import torch
from torch import Tensor, nn

from nbutils.transformer import Encoder, MultiHeadAttention, TransformerSettings, causal_mask

vocabulary = ["I", "bought", "books", "."]
tokens, features = vocabulary[:3], ["person", "action", "thing", "position"]
ids, wanted = torch.tensor([[0, 1, 2]]), torch.tensor([[1, 2, 3]])
settings = TransformerSettings(width=4, heads=2, feed_forward=6, encoder_layers=1, max_length=3).but(
    embedding_dropout=0.0, dropout=0.0, inner_dropout=0.0
)

E = torch.tensor([[1.0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]])
P = torch.tensor([[0.0, 0, 0, 0], [0, 0, 0, 1], [0, 0, 0, 2]])
X = 2 * E[:3] + P
# The first two columns are head 1's, and the last two head 2's.
W_Q = torch.tensor([[1.0, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]])
W_K = torch.tensor([[0.0, 1, 1, 0], [1, 0, 0, 1], [0, 1, 0, 0], [0, 1, 0, 0]])
W_V = torch.tensor([[1.0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]])
W_O = torch.tensor([[0.0, 0, -1, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 1]])
W_1 = torch.tensor([[1.0, 0, 0, 0, 1, -1], [0, 1, 0, 0, 1, 0], [0, 0, 1, 0, 0, 0], [0, 0, 0, 1, 0, 0]])
W_2 = torch.tensor([[0.0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, -1], [-1, 0, 0, 0], [1, 0, 0, 0]])
W_out = torch.tensor([[0.0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]])


def set_weights(linear: nn.Linear, matrix: Tensor) -> None:
    linear.load_state_dict({"weight": matrix.T, "bias": torch.zeros(matrix.size(1))})


def set_attention(block: MultiHeadAttention) -> None:
    for linear, matrix in ((block.query, W_Q), (block.key, W_K), (block.value, W_V), (block.output, W_O)):
        set_weights(linear, matrix)


class Model(nn.Module):
    """[1, length] -> logits, [1, length, 4]. `stack` is the class `Encoder`, which gets a causal mask here."""

    def __init__(self, stack: type[Encoder] = Encoder) -> None:
        super().__init__()
        self.stack, self.output = stack(len(vocabulary), settings), nn.Linear(settings.width, len(vocabulary))
        self.stack.embedding.load_state_dict({"tokens.weight": E, "positions": P})
        parts: dict = dict(self.stack.layers[0].named_modules())
        set_attention(parts["self_attention"])
        set_weights(parts["feed_forward.widen"], W_1)
        set_weights(parts["feed_forward.narrow"], W_2)
        set_weights(self.output, W_out)

    def forward(self, ids: Tensor) -> Tensor:
        return self.output(self.stack(ids, causal_mask(ids.size(1))))
