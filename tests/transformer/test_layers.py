import math

import pytest
import torch

from nbutils import CourseError
from nbutils.transformer import (
    DecoderLayer,
    Embedding,
    EncoderLayer,
    TransformerSettings,
    causal_mask,
    padding_mask,
    pytorch_twin,
    sinusoids,
    target_mask,
)

SOURCE, TARGET = torch.tensor([[4, 4, 4, 4, 4], [4, 4, 0, 0, 0]]), torch.tensor([[4, 4, 0], [4, 4, 4]])


@pytest.fixture(params=[(norm, activation) for norm in ("pre", "post") for activation in ("relu", "gelu")], ids=str)
def settings(request):
    return TransformerSettings(width=16, heads=4, feed_forward=24, norm=request.param[0], activation=request.param[1])


def randomised(layer):
    """Fresh LayerNorms are all alike, which would hide one used in another's place."""
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return layer.eval()


def test_encoder_layer_equals_pytorch(settings):
    layer, x = randomised(EncoderLayer(settings)), torch.randn(2, 5, 16)
    wanted = pytorch_twin(layer, settings)(x, src_key_padding_mask=SOURCE == 0)
    torch.testing.assert_close(layer(x, padding_mask(SOURCE)), wanted)


def test_decoder_layer_equals_pytorch(settings):
    layer, x, memory = randomised(DecoderLayer(settings)), torch.randn(2, 3, 16), torch.randn(2, 5, 16)
    wanted = pytorch_twin(layer, settings)(
        x, memory, ~causal_mask(3), tgt_key_padding_mask=TARGET == 0, memory_key_padding_mask=SOURCE == 0
    )
    torch.testing.assert_close(layer(x, target_mask(TARGET), memory, padding_mask(SOURCE)), wanted)


@pytest.mark.parametrize("width", [6, 7])
def test_sinusoids_follow_the_formula(width):
    wanted = [
        [(math.cos if i % 2 else math.sin)(p / 10_000 ** (2 * (i // 2) / width)) for i in range(width)]
        for p in range(20)
    ]
    torch.testing.assert_close(sinusoids(20, width), torch.tensor(wanted))


@pytest.mark.parametrize("positions", ["learned", "sinusoidal"])
def test_embedding_scales_adds_and_names_its_limit(positions):
    embedding = Embedding(9, TransformerSettings(width=16, max_length=4, positions=positions)).eval()
    wanted = 4 * embedding.tokens.weight[7] + embedding.positions[3]
    torch.testing.assert_close(embedding(torch.tensor([[7]]), start=3)[0, 0], wanted)
    assert embedding.positions.requires_grad == (positions == "learned")
    with pytest.raises(CourseError, match="5 tokens.* limit is 4"):
        embedding(torch.ones(1, 5, dtype=torch.long))
