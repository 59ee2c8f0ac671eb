"""Teacher forcing and the loss."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nbutils.text import EOS, PAD, UNK, Batch


def translation_loss(model: nn.Module, batch: Batch, smoothing: float = 0.0) -> Tensor:
    """The mean cross-entropy over the batch's real target tokens, in nats."""
    read = batch.target[:, :-1]  # <sos> y1 ... yn
    wanted = batch.target[:, 1:]  # y1 ... yn <eos>
    logits = model(batch.source, read)  # [batch, target, vocabulary]
    return F.cross_entropy(
        logits.flatten(0, 1),  # [batch × target, vocabulary]
        wanted.flatten(),  # [batch × target]
        ignore_index=PAD,  # left out of both the sum and the count
        label_smoothing=smoothing,
    )


def drop_tokens(tokens: Tensor, share: float) -> Tensor:
    """Replace a random share of the ordinary tokens by <unk>, so that a model cannot lean on any one of them."""
    return tokens.masked_fill(
        (torch.rand(tokens.shape, device=tokens.device) < share) & (tokens > EOS), UNK
    )


@torch.no_grad()
def corpus_loss(model: nn.Module, batches: list[Batch]) -> float:
    """The loss per token over many batches, with dropout off and no smoothing."""
    model.eval()
    total, tokens = 0.0, 0
    for batch in batches:
        count = int((batch.target[:, 1:] != PAD).sum())
        # A mean of the batches' means would give short sentences too much weight.
        total += translation_loss(model, batch).item() * count
        tokens += count
    return total / tokens
