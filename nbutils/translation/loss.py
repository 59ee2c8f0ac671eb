"""Teacher forcing and the loss."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nbutils.text import EOS, PAD, UNK, Batch


def translation_loss(model: nn.Module, batch: Batch, smoothing: float = 0.0) -> Tensor:
    """The mean cross-entropy over the batch's real target tokens, in nats."""
    logits = model(batch.source, batch.target[:, :-1])  # reads    <sos> y1 ... yn
    wanted = batch.target[:, 1:]  # predicts y1 ... yn <eos>
    return F.cross_entropy(
        logits.flatten(0, 1),
        wanted.flatten(),
        ignore_index=PAD,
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
    counts = [int((batch.target[:, 1:] != PAD).sum()) for batch in batches]
    losses = [translation_loss(model, batch).item() for batch in batches]
    return sum(loss * count for loss, count in zip(losses, counts, strict=True)) / sum(
        counts
    )
