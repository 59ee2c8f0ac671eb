import pytest
import torch
from torch import nn

from nbutils import CourseError
from nbutils.transformer import (
    MultiHeadAttention,
    attention_state,
    attention_weights,
    causal_mask,
    padding_mask,
    target_mask,
)


def test_masks_by_hand():
    tokens = torch.tensor([[5, 6, 0]])
    assert padding_mask(tokens).tolist() == [[[[1, 1, 0]]]]
    assert causal_mask(2).tolist() == [[1, 0], [1, 1]]
    assert target_mask(tokens).tolist() == [[[[1, 0, 0], [1, 1, 0], [1, 1, 0]]]]


@pytest.mark.parametrize("heads", [1, 4])
def test_equals_pytorch_in_outputs_weights_and_gradients(heads):
    ours, theirs = MultiHeadAttention(16, heads), nn.MultiheadAttention(16, heads, batch_first=True)
    theirs.load_state_dict(attention_state(ours))
    inputs = [torch.randn(2, length, 16, requires_grad=True) for length in (3, 5, 5)]
    tokens = torch.tensor([[4, 4, 4, 4, 4], [4, 4, 0, 0, 0]])
    got = ours(*inputs, padding_mask(tokens))
    wanted = theirs(*inputs, key_padding_mask=tokens == 0, average_attn_weights=False)
    torch.testing.assert_close(got, wanted)
    torch.testing.assert_close(*(torch.autograd.grad(result[0].square().sum(), inputs) for result in (got, wanted)))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_hidden_keys_get_nothing_and_a_hidden_row_stays_finite(dtype):
    query, key = (torch.randn(2, 8, dtype=dtype, requires_grad=True) for _ in range(2))
    weights = attention_weights(query, key, torch.tensor([[True, False], [False, False]]))
    assert weights[0].tolist() == [1, 0]
    assert all(t.isfinite().all() for t in (weights, *torch.autograd.grad(weights.square().sum(), [query, key])))


def test_a_soft_mask_equals_pytorchs():
    (query, key, value), mask = torch.randn(3, 2, 4, 5, 8), 3 * torch.randn(4, 5, 5)
    wanted = nn.functional.scaled_dot_product_attention(query, key, value, mask)
    torch.testing.assert_close(attention_weights(query, key, mask) @ value, wanted)


def test_heads_must_divide_the_width():
    with pytest.raises(CourseError, match="10 .* 4 heads"):
        MultiHeadAttention(10, 4)
