"""LoRA on the course's own blocks. tests/llama compares it with peft."""

import copy

import pytest
import torch
from torch import nn

from nbutils import CourseError
from nbutils.transformer import Encoder, LoRA, TransformerSettings, add_lora, merge_lora

IDS = torch.tensor([[4, 5, 6, 7]])


@pytest.fixture
def encoder():
    return Encoder(10, TransformerSettings(width=8, heads=2, feed_forward=12, encoder_layers=2)).eval()


def test_it_starts_as_the_model_trains_only_the_adapters_and_merges_with_the_biases(encoder):
    before, first = copy.deepcopy(encoder.state_dict()), encoder(IDS, None)
    add_lora(encoder, ["query", "widen"], rank=2, alpha=6)
    assert torch.equal(encoder(IDS, None), first)
    assert sum(p.numel() for p in encoder.parameters() if p.requires_grad) == 2 * 2 * (8 + 8 + 8 + 12)

    optimizer = torch.optim.SGD(encoder.parameters(), lr=0.1, weight_decay=0.1)
    for _ in range(2):
        encoder(IDS, None)[..., 0].sum().backward()
        optimizer.step()
    trained, now = encoder(IDS, None), {name.replace(".linear", ""): p for name, p in encoder.state_dict().items()}
    assert (trained - first).abs().max() > 0.1 and all(torch.equal(now[name], before[name]) for name in before)

    merge_lora(encoder)
    assert encoder.state_dict().keys() == before.keys()
    torch.testing.assert_close(encoder(IDS, None), trained)


def test_an_adapter_takes_its_layers_type(encoder):
    add_lora(encoder.double(), ["value"])
    assert encoder(IDS, None).dtype == torch.float64


@pytest.mark.parametrize(
    ("names", "rank", "cause"),
    [(["query", "q_proj"], 8, "'q_proj'"), (["norm"], 8, "'norm'"), (["query"], 0, "rank"), ([], 8, "name")],
)
def test_a_mistake_is_named_and_changes_nothing(encoder, names, rank, cause):
    with pytest.raises(CourseError, match=cause):
        add_lora(encoder, names, rank)
    assert all(p.requires_grad for p in encoder.parameters())
    assert not any(isinstance(part, LoRA) for part in encoder.modules())


def test_a_layer_is_not_wrapped_twice():
    add_lora(model := nn.ModuleDict({"query": nn.Linear(2, 2)}), ["query"])
    with pytest.raises(CourseError, match="no plain linear layer 'query'"):
        add_lora(model, ["query"])
