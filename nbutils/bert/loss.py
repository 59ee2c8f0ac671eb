"""BERT's two losses."""

import torch.nn.functional as F
from torch import Tensor

from nbutils.bert.data import IGNORE, BertBatch
from nbutils.bert.model import Bert


def pretraining_losses(model: Bert, batch: BertBatch) -> tuple[Tensor, Tensor]:
    """The mean masked-word loss and the next-sentence loss.

    BERT minimises their sum.
    """
    states = model(batch.tokens, batch.segments)  # [batch, length, width]
    chosen = batch.targets != IGNORE
    # [chosen, vocabulary]: the head runs only where it is asked
    word_logits = model.word_logits(states[chosen])
    words = F.cross_entropy(
        word_logits, batch.targets[chosen], reduction="sum"
    ) / chosen.sum().clamp(min=1)
    return words, F.cross_entropy(model.sentence_logits(states), batch.labels)
