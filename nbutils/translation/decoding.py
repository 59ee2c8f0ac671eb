"""From source ids to target ids. Every result leaves out <sos> and <eos>; the model must be in eval mode.

`CachedDecoder` is a fast twin of `Seq2Seq.decode`, and a test holds the two equal.
"""

import math
from functools import partial
from typing import cast

import torch
from torch import Tensor

from nbutils.text import EOS, PAD, SOS
from nbutils.transformer import DecoderLayer, padding_mask
from nbutils.transformer.cache import KeyValueCache
from nbutils.translation.model import Seq2Seq
from nbutils.translation.stock import Uncached


class CachedDecoder:
    """Runs a model's decoder on the newest token alone."""

    def __init__(self, model: Seq2Seq, source: Tensor) -> None:
        self.model, self.position = model, 0
        # The cache repeats what the course's own blocks do, so it suits no others.
        self.uncached = Uncached.unless_stock(model, source)
        if self.uncached:
            return
        memory, mask = model.encode(source), padding_mask(source)
        self.layers = cast(list[DecoderLayer], model.decoder.layers)
        # Sliced to length 0, because nothing has been written yet.
        self.past = [
            KeyValueCache(layer.self_attention, memory[:, :0], mask[..., :0])
            for layer in self.layers
        ]
        self.source = [
            KeyValueCache(layer.cross_attention, memory, mask) for layer in self.layers
        ]

    def step(self, tokens: Tensor) -> Tensor:
        """Read one token for each row and score the next.

        [batch] -> [batch, vocabulary]
        """
        self.position += 1
        if self.uncached:
            return self.uncached.step(tokens)
        x = self.model.decoder.embedding(tokens[:, None], start=self.position - 1)
        mask = padding_mask(tokens[:, None])
        for layer, past, source in zip(
            self.layers, self.past, self.source, strict=True
        ):
            x = layer.residuals[0](x, partial(past.add_and_attend, mask=mask))
            x = layer.residuals[1](x, source.attend)
            x = layer.residuals[2](x, layer.feed_forward)
        return self.model.output(self.model.decoder.norm(x[:, 0]))

    def keep(self, rows: Tensor) -> None:
        """Go on with these rows only; a row may be named twice."""
        for cache in [self.uncached] if self.uncached else self.past + self.source:
            cache.keep(rows)


def length_limits(model: Seq2Seq, source: Tensor) -> Tensor:
    """The most tokens to write for each sentence, so that a model that never stops is
    stopped: [batch]."""
    return (3 * (source != PAD).sum(dim=1) + 5).clamp(max=model.settings.max_length)


@torch.inference_mode()
def greedy_one(model: Seq2Seq, source: Tensor) -> list[int]:
    """The plain loop, for one sentence: `source` is [1, length]."""
    memory = model.encode(source)
    written = [SOS]
    for _ in range(int(length_limits(model, source))):
        logits = model.decode(
            torch.tensor([written], device=source.device), memory, source
        )
        token = int(logits[0, -1].argmax())
        if token == EOS:
            break
        written.append(token)
    return written[1:]


def until_eos(rows: Tensor) -> list[list[int]]:
    return [row[: row.index(EOS)] if EOS in row else row for row in rows.tolist()]


@torch.inference_mode()
def greedy_batch(model: Seq2Seq, source: Tensor) -> list[list[int]]:
    """The same loop for many sentences at once: `source` is [batch, length]."""
    memory, limits = model.encode(source), length_limits(model, source)
    written = torch.full_like(source[:, :1], SOS)  # [batch, 1]
    while not (written == EOS).any(dim=1).all():
        logits = model.decode(written[:, : int(limits.max())], memory, source)
        tokens = logits[:, -1].argmax(dim=-1)
        tokens[written.size(1) > limits] = EOS
        written = torch.cat([written, tokens[:, None]], dim=1)
    return until_eos(written[:, 1:])


@torch.inference_mode()
def greedy_cached(model: Seq2Seq, source: Tensor) -> list[list[int]]:
    """Greedy decoding that computes nothing twice, and drops finished sentences."""
    decoder, limits = CachedDecoder(model, source), length_limits(model, source)
    written = source.new_full((len(source), int(limits.max())), EOS)
    # The sentences still being written.
    alive = torch.arange(len(source), device=source.device)
    tokens = torch.full_like(alive, SOS)
    while len(alive):
        tokens = decoder.step(tokens).max(dim=-1).indices
        written[alive, decoder.position - 1] = tokens
        unfinished = (tokens != EOS) & (decoder.position < limits[alive])
        going_on = unfinished.nonzero()[:, 0]
        if len(going_on) < len(alive):
            alive, tokens = alive[going_on], tokens[going_on]
            decoder.keep(going_on)
    return until_eos(written)


@torch.inference_mode()
def beam_search(
    model: Seq2Seq, source: Tensor, beam: int = 5, alpha: float = 1.0
) -> list[list[int]]:
    """Keep `beam` drafts of each sentence.

    Returns the best by log-probability / length ** alpha.
    """
    decoder, limits = CachedDecoder(model, source), length_limits(model, source)
    # The sentences still being written.
    alive = torch.arange(len(source), device=source.device)
    drafts = source.new_full((len(source), 1, 1), SOS)  # [alive, drafts, length]
    scores = torch.zeros(len(source), 1, device=source.device)  # [alive, drafts]
    finished: list[list[tuple[float, list[int]]]] = [[] for _ in source]
    while len(alive):
        # Extend every draft by every token, and keep each sentence's best few.
        # [alive × drafts, vocabulary]
        log_p = decoder.step(drafts[:, :, -1].flatten()).log_softmax(dim=-1)
        # [alive, drafts × vocabulary]
        totals = (scores.view(-1, 1) + log_p).view(len(alive), -1)
        scores, best = totals.topk(min(beam, totals.size(1)))
        sentences = torch.arange(len(alive), device=source.device)
        first_rows = sentences[:, None] * drafts.size(1)
        parents, tokens = first_rows + best // log_p.size(1), best % log_p.size(1)
        drafts = torch.cat([drafts.flatten(0, 1)[parents], tokens[:, :, None]], dim=2)
        # Set finished drafts aside.
        ended = (tokens == EOS) | (decoder.position >= limits[alive, None])
        for row, column in ended.nonzero().tolist():
            score = float(scores[row, column]) / decoder.position**alpha
            finished[int(alive[row])].append(
                (score, until_eos(drafts[row, column, None, 1:])[0])
            )
        scores = scores.masked_fill(ended, -math.inf)
        # A sentence goes on while an open draft scores above every finished one.
        to_beat = scores.new_tensor(
            [max(finished[i], default=(-math.inf,))[0] for i in alive.tolist()]
        )
        going_on = scores.max(dim=1).values / decoder.position**alpha > to_beat
        alive, drafts, scores = alive[going_on], drafts[going_on], scores[going_on]
        decoder.keep(parents[going_on].flatten())
    return [max(candidates)[1] for candidates in finished]
