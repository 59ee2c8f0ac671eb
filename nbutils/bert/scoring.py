"""BERT's scores on held-out pairs."""

import torch
import torch.nn.functional as F

from nbutils.bert.data import BertBatch
from nbutils.bert.model import Bert


@torch.no_grad()
def pretraining_scores(model: Bert, batches: list[BertBatch], mask_id: int) -> dict[str, float]:
    """Both losses, and both accuracies in per cent. Words are scored only where the model was shown [MASK]."""
    model.eval()
    word_losses, sentence_losses, word_hits, sentence_hits = [], [], [], []
    for batch in batches:
        states, hidden = model(batch.tokens, batch.segments), batch.tokens == mask_id
        words, sentences = model.word_logits(states[hidden]), model.sentence_logits(states)
        word_losses.append(F.cross_entropy(words, batch.targets[hidden], reduction="none"))
        sentence_losses.append(F.cross_entropy(sentences, batch.labels, reduction="none"))
        word_hits.append(100.0 * (words.argmax(dim=-1) == batch.targets[hidden]))
        sentence_hits.append(100.0 * (sentences.argmax(dim=-1) == batch.labels))
    parts = {
        "mask_loss": word_losses,
        "next_sentence_loss": sentence_losses,
        "mask_accuracy": word_hits,
        "next_sentence_accuracy": sentence_hits,
    }
    return {name: torch.cat(values).mean().item() for name, values in parts.items()}
