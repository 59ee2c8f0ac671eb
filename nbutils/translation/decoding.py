"""From source ids to target ids. Every result leaves out <sos> and <eos>; the model must be in eval mode.

`CachedDecoder` is a fast twin of `Seq2Seq.decode`, and `beam_search` of `beam_one`. Tests hold them equal.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import cast

import torch
from torch import Tensor

from nbutils.text import EOS, PAD, SOS
from nbutils.transformer import DecoderLayer, padding_mask
from nbutils.transformer.cache import KeyValueCache
from nbutils.translation.model import Seq2Seq
from nbutils.translation.stock import Uncached


def length_limits(model: Seq2Seq, source: Tensor) -> Tensor:
    """The most tokens to write for each sentence: [batch, source] -> [batch]."""
    lengths = (source != PAD).sum(dim=1)
    # The model has no position encoding beyond max_length.
    return (3 * lengths + 5).clamp(max=model.settings.max_length)


@torch.inference_mode()
def greedy_one(model: Seq2Seq, source: Tensor) -> list[int]:
    """Greedy decoding of one sentence: `source` is [1, source]."""
    memory = model.encode(source)  # [1, source, d_model]; the same at every step
    limit = int(length_limits(model, source))
    written = [SOS]
    for _ in range(limit):
        target = torch.tensor([written], device=source.device)  # [1, target]
        logits = model.decode(target, memory, source)  # [1, target, vocabulary]
        # Only the last position predicts a token that we do not have yet.
        token = int(logits[0, -1].argmax())
        if token == EOS:
            break
        written.append(token)
    return written[1:]  # without <sos>


@torch.inference_mode()
def likeliest_next(
    model: Seq2Seq, source: Tensor, memory: Tensor, count: int, written: list[int]
) -> dict[int, float]:
    """The `count` likeliest tokens after `written`, each with its log-probability."""
    target = torch.tensor([written], device=source.device)  # [1, target]
    logits = model.decode(target, memory, source)  # [1, target, vocabulary]
    log_p = logits[0, -1].log_softmax(dim=-1)  # [vocabulary]
    best = log_p.topk(min(count, len(log_p)))  # the likeliest comes first
    return dict(zip(best.indices.tolist(), best.values.tolist(), strict=True))


def extensions(
    hypotheses: list[tuple[float, list[int]]],
    predict: Callable[[list[int]], dict[int, float]],
) -> list[tuple[float, list[int]]]:
    """Each hypothesis with each token that `predict` offers for it, best first."""
    candidates = []
    for log_p, written in hypotheses:
        for token, token_log_p in predict(written).items():
            # Adding logarithms multiplies the probabilities.
            candidates.append((log_p + token_log_p, [*written, token]))
    return sorted(candidates, reverse=True)  # pairs sort by their first part


@torch.inference_mode()
def beam_one(
    model: Seq2Seq, source: Tensor, beam: int = 5, alpha: float = 1.0
) -> list[int]:
    """Beam search of one sentence: `source` is [1, source]."""
    memory = model.encode(source)
    limit = int(length_limits(model, source))
    # No more than `beam` extensions of one hypothesis can survive, so ask for no more.
    predict = partial(likeliest_next, model, source, memory, beam)
    hypotheses = [(0.0, [SOS])]  # the open ones, as (log-probability, tokens)
    finished = []  # as (score, tokens)
    for length in range(1, limit + 1):
        survivors = extensions(hypotheses, predict)[:beam]
        penalty = length**alpha
        hypotheses = []
        for log_p, written in survivors:
            if written[-1] == EOS:
                finished.append((log_p / penalty, written[1:-1]))
            elif length == limit:  # out of room, so it ends as it stands
                finished.append((log_p / penalty, written[1:]))
            else:
                hypotheses.append((log_p, written))
        # Stop when no open hypothesis scores above the best finished one.
        best_open = max((log_p for log_p, _ in hypotheses), default=-math.inf)
        best_finished = max((score for score, _ in finished), default=-math.inf)
        if best_open / penalty <= best_finished:
            break
    _, translation = max(finished)
    return translation


def until_eos(rows: Tensor) -> list[list[int]]:
    """Each row of [batch, target], cut before its first <eos>."""
    return [row[: row.index(EOS)] if EOS in row else row for row in rows.tolist()]


@torch.inference_mode()
def greedy_batch(model: Seq2Seq, source: Tensor) -> list[list[int]]:
    """Greedy decoding of many sentences at once: `source` is [batch, source]."""
    memory = model.encode(source)  # [batch, source, d_model]
    limits = length_limits(model, source)  # [batch]
    written = torch.full_like(source[:, :1], SOS)  # [batch, 1]
    for length in range(1, int(limits.max()) + 1):
        logits = model.decode(written, memory, source)  # [batch, target, vocabulary]
        tokens = logits[:, -1].argmax(dim=-1)  # [batch]
        tokens[length > limits] = EOS  # each sentence has a limit of its own
        written = torch.cat([written, tokens[:, None]], dim=1)
        finished = (written == EOS).any(dim=1)  # [batch]
        if finished.all():
            break
    return until_eos(written[:, 1:])


class CachedDecoder:
    """Runs a model's decoder on the newest token alone."""

    def __init__(self, model: Seq2Seq, source: Tensor) -> None:
        self.model = model
        self.position = 0  # the number of tokens read so far
        # `step` repeats what the course's own layers do, so it suits no others.
        self.uncached = Uncached.unless_stock(model, source)
        if self.uncached:
            return
        memory = model.encode(source)  # [batch, source, d_model]
        mask = padding_mask(source)  # [batch, 1, 1, source]
        self.layers = cast(list[DecoderLayer], model.decoder.layers)
        self.past: list[KeyValueCache] = []  # for each layer's self-attention
        self.source: list[KeyValueCache] = []  # for each layer's cross-attention
        for layer in self.layers:
            # Sliced to length 0, because nothing has been written yet.
            empty = KeyValueCache(layer.self_attention, memory[:, :0], mask[..., :0])
            self.past.append(empty)
            self.source.append(KeyValueCache(layer.cross_attention, memory, mask))

    def step(self, tokens: Tensor) -> Tensor:
        """Read one token, and give the next one's logits.

        [batch] -> [batch, vocabulary]
        """
        self.position += 1
        if self.uncached:
            return self.uncached.step(tokens)
        newest = tokens[:, None]  # [batch, 1]
        mask = padding_mask(newest)
        # Without `start`, every token would get the encoding of position 0.
        x = self.model.decoder.embedding(newest, start=self.position - 1)
        for i, layer in enumerate(self.layers):  # x is [batch, 1, d_model]
            self_attention = partial(self.past[i].add_and_attend, mask=mask)
            x = layer.residuals[0](x, self_attention)
            x = layer.residuals[1](x, self.source[i].attend)
            x = layer.residuals[2](x, layer.feed_forward)
        x = self.model.decoder.norm(x[:, 0])  # [batch, d_model]
        return self.model.output(x)

    def keep(self, rows: Tensor) -> None:
        """Go on with these rows of the batch only; a row may be named twice."""
        for cache in [self.uncached] if self.uncached else self.past + self.source:
            cache.keep(rows)


@torch.inference_mode()
def greedy_cached(model: Seq2Seq, source: Tensor) -> list[list[int]]:
    """Greedy decoding that computes nothing twice, and drops finished sentences."""
    decoder = CachedDecoder(model, source)
    limits = length_limits(model, source)  # [batch]
    written = source.new_full((len(source), int(limits.max())), EOS)  # [batch, target]
    # The rows of `written` whose sentences have not ended.
    alive = torch.arange(len(source), device=source.device)
    tokens = torch.full_like(alive, SOS)  # [alive]
    while len(alive):
        logits = decoder.step(tokens)  # [alive, vocabulary]
        tokens = logits.max(dim=-1).indices
        written[alive, decoder.position - 1] = tokens
        unfinished = (tokens != EOS) & (decoder.position < limits[alive])  # [alive]
        going_on = unfinished.nonzero()[:, 0]  # the places that hold True
        if len(going_on) < len(alive):  # `keep` copies the caches, so call it rarely
            alive = alive[going_on]
            tokens = tokens[going_on]
            decoder.keep(going_on)
    return until_eos(written)


@torch.inference_mode()
def beam_search(
    model: Seq2Seq, source: Tensor, beam: int = 5, alpha: float = 1.0
) -> list[list[int]]:
    """`beam_one` for a batch, with a cache: `source` is [batch, source]."""
    decoder = CachedDecoder(model, source)
    limits = length_limits(model, source)  # [batch]
    # The sentences whose search has not stopped. Each starts with one hypothesis.
    alive = torch.arange(len(source), device=source.device)
    hypotheses = source.new_full((len(source), 1, 1), SOS)  # [alive, beam, target]
    log_p = torch.zeros(len(source), 1, device=source.device)  # [alive, beam]
    finished: list[list[tuple[float, list[int]]]] = [[] for _ in source]
    while len(alive):
        # 1. Extend. To the decoder, each hypothesis is one row of a batch.
        rows = hypotheses.flatten(0, 1)  # [alive × beam, target]
        logits = decoder.step(rows[:, -1])  # [alive × beam, vocabulary]
        totals = log_p.view(-1, 1) + logits.log_softmax(dim=-1)
        totals = totals.view(len(alive), -1)  # [alive, beam × vocabulary]

        # 2. Prune. A place in `totals` names a hypothesis and a token.
        log_p, places = totals.topk(min(beam, totals.size(1)))  # [alive, beam]
        tokens = places % logits.size(1)
        sentences = torch.arange(len(alive), device=source.device)
        first_rows = sentences[:, None] * hypotheses.size(1)  # [alive, 1]
        parents = first_rows + places // logits.size(1)  # [alive, beam]
        hypotheses = torch.cat([rows[parents], tokens[:, :, None]], dim=2)

        # 3. Set the finished ones aside. At -inf, their extensions cannot win.
        penalty = decoder.position**alpha
        ended = (tokens == EOS) | (decoder.position >= limits[alive, None])
        for i, j in ended.nonzero().tolist():
            (written,) = until_eos(hypotheses[i, j, None, 1:])
            finished[int(alive[i])].append((float(log_p[i, j]) / penalty, written))
        log_p = log_p.masked_fill(ended, -math.inf)

        # 4. Go on while an open hypothesis scores above the best finished one.
        to_beat = [max(finished[i], default=(-math.inf,))[0] for i in alive.tolist()]
        best_open = log_p.max(dim=1).values  # [alive]
        going_on = best_open / penalty > log_p.new_tensor(to_beat)
        alive = alive[going_on]
        hypotheses = hypotheses[going_on]
        log_p = log_p[going_on]
        # Each survivor takes over the keys and values of its parent.
        decoder.keep(parents[going_on].flatten())
    return [max(candidates)[1] for candidates in finished]
