"""The quickest way that we found to a fair character model: small, shallow, and with a distance bias."""

import torch
from torch import Tensor

from nbutils.charlm.loss import Auxiliary
from nbutils.charlm.model import CharModel
from nbutils.charlm.recipes import recipe_for
from nbutils.transformer import EncoderLayer, TransformerSettings
from nbutils.transformer.biases import recency_penalty, with_mask

SPRINT = recipe_for("laptop").but(
    width=64,
    feed_forward=128,
    encoder_layers=2,
    steps=300,
    learning_rate=0.02,
    evaluations=1,
    batch_size=16,
    auxiliary=Auxiliary(layers=False, targets=False),
)


class NearLayer(EncoderLayer):
    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        bias = -recency_penalty(x.size(1), self.self_attention.heads, x.device)
        return super().forward(x, bias if mask is None else with_mask(bias, mask))


class NearCharModel(CharModel):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__(settings)
        self.layers = torch.nn.ModuleList(NearLayer(settings) for _ in self.layers)
