"""BERT's two losses."""

import torch.nn.functional as F
from torch import Tensor

from nbutils.bert.data import IGNORE, BertBatch
from nbutils.bert.model import Bert


def pretraining_losses(model: Bert, batch: BertBatch) -> tuple[Tensor, Tensor]:
    """The MLM loss and the NSP loss. BERT minimises their sum."""
    states = model(batch.tokens, batch.segments)  # [batch, length, d_model]
    chosen = batch.targets != IGNORE  # [batch, length]
    # The MLM head runs only where a token was chosen: [chosen, vocabulary]
    mlm_logits = model.word_logits(states[chosen])
    total = F.cross_entropy(mlm_logits, batch.targets[chosen], reduction="sum")
    mlm_loss = total / chosen.sum().clamp(min=1)  # a mean, or 0 if none was chosen
    nsp_logits = model.sentence_logits(states)  # [batch, 2]
    nsp_loss = F.cross_entropy(nsp_logits, batch.labels)
    return mlm_loss, nsp_loss
