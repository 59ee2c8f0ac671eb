"""Measurements that say why a run went as it did."""

from collections import Counter
from collections.abc import Sequence

import torch
import torch.nn.functional as F

from nbutils.text import PAD, Batch, english_words, normalise
from nbutils.transformer import padding_mask, target_mask
from nbutils.translation import Seq2Seq, corpus_loss, translation_loss


def gradient_by_layer(model: Seq2Seq, batch: Batch) -> list[float]:
    """Each layer's gradient norm: the encoder's layers, and then the decoder's."""
    model.eval()  # no dropout, so the same batch gives the same result
    model.zero_grad()
    translation_loss(model, batch).backward()  # but no clipping, and no update
    norms = []
    for layer in [*model.encoder.layers, *model.decoder.layers]:
        gradients = [w.grad for w in layer.parameters() if w.grad is not None]
        # The root of the sum of the squares of all their entries.
        norm = torch.nn.utils.get_total_norm(gradients)
        norms.append(norm.item())
    return norms


@torch.no_grad()
def likeness_by_layer(model: Seq2Seq, batch: Batch) -> list[float]:
    """After each decoder layer, the mean cosine between the tokens' vectors. At 1, they all look the same."""
    model.eval()
    memory, x = model.encode(batch.source), model.decoder.embedding(batch.target)
    likeness = []
    for layer in model.decoder.layers:
        x = layer(x, target_mask(batch.target), memory, padding_mask(batch.source))
        vectors = F.normalize(x[batch.target != PAD], dim=-1)  # [tokens, width]
        likeness.append((vectors @ vectors.T).mean().item())
    return likeness


def source_gain(model: Seq2Seq, batches: list[Batch]) -> float:
    """How far the loss rises when each target is given another's source."""
    mismatched = []
    for batch in batches:
        shifted = batch.source.roll(1, dims=0)  # each row moves down by one
        mismatched.append(Batch(shifted, batch.target))
    return corpus_loss(model, mismatched) - corpus_loss(model, batches)


def recall_by_count(
    outputs: Sequence[str], references: Sequence[str], training: Sequence[str]
) -> dict[str, float]:
    """The per cent of the references' words that the outputs have too, by how often `training` has each word."""

    def words(text: str) -> list[str]:
        return [word for word in english_words(normalise(text, "en")) if word.isalpha()]

    counts = Counter(word for sentence in training for word in words(sentence))
    bands = {
        "never": 0,
        "once": 1,
        "2 to 9": 9,
        "10 to 99": 99,
        "100 or more": float("inf"),
    }
    hits: dict[str, list[bool]] = {band: [] for band in bands}
    for output, reference in zip(outputs, references, strict=True):
        written = words(output)
        for word in words(reference):
            hits[
                next(band for band, most in bands.items() if counts[word] <= most)
            ].append(word in written)
    return {
        band: 100 * sum(found) / len(found) for band, found in hits.items() if found
    }
