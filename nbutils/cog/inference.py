"""Writing by copying. `PrefixReader` is a fast twin of `PrefixEncoder`, and a test holds the two equal."""

from collections.abc import Iterator
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor

from nbutils.cog.collection import Phrase, list_spans
from nbutils.cog.model import CoG, PrefixEncoder, span_scores
from nbutils.cog.table import PhraseTable
from nbutils.cog.tokenizer import PAD, UNK
from nbutils.errors import CourseError
from nbutils.transformer import EncoderLayer
from nbutils.transformer.cache import KeyValueCache


class PrefixReader:
    """Lesson 05's key-value cache, for one text that grows by several tokens at a time."""

    def __init__(self, prefix: PrefixEncoder) -> None:
        self.prefix = prefix
        self.window: list[int] = []
        self.caches: list[KeyValueCache] = []

    def read(self, tokens: list[int]) -> Tensor:
        """The query for what comes after these, and those read before: [d_model]."""
        encoder, context, start = (
            self.prefix.encoder,
            self.prefix.context,
            len(self.window),
        )
        self.window = (self.window or [PAD]) + tokens
        # Positions are absolute, so the cache is stale: begin again, with room to grow.
        if len(self.window) > context:
            self.window, start = [PAD, *self.window[-(context // 2) :]], 0
        x = encoder.embedding(
            torch.tensor([self.window[start:]], device=self.prefix.mask.device), start
        )
        mask = self.prefix.mask[None, :, start : len(self.window), : len(self.window)]
        layers = cast(list[EncoderLayer], encoder.layers)
        if start == 0:
            self.caches = [
                KeyValueCache(layer.self_attention, x[:, :0], mask) for layer in layers
            ]
        for layer, cache in zip(layers, self.caches, strict=True):
            cache.mask = mask[..., :start]
            x = layer.residuals[0](
                x, partial(cache.add_and_attend, mask=mask[..., start:])
            )
            x = layer.residuals[1](x, layer.feed_forward)
        return encoder.norm(x[0, -1])


class Candidates:
    """All that may be written next: every token, and then every span of the chunks
    retrieved for a prompt."""

    def __init__(
        self,
        model: CoG,
        table: PhraseTable,
        prompt: list[int],
        count: int | None,
        longest: int = 8,
    ) -> None:
        table.check(model)
        self.prefix, self.found = model.prefix, table.retrieve(prompt, count)
        self.chunks = table.collection.chunks[self.found]  # [found, size]
        device = model.prefix.mask.device
        starts_word = table.collection.tokenizer.starts_word
        self.spans = list_spans(self.chunks.to(device), starts_word, longest)
        # A row is a start vector and then an end vector: 2 × [positions, d_model / 2]
        self.starts, self.ends = (
            half[self.found].flatten(0, 1).to(device).float()
            for half in table.rows.chunk(2, -1)
        )

    def scores(self, query: Tensor) -> Tensor:
        """[d_model] -> [vocabulary + spans]"""
        first, last = self.spans.first, self.spans.last
        spans = span_scores(query, self.starts, self.ends, first, last)
        return torch.cat([self.prefix.token_scores(query), spans])

    def phrase(self, candidate: int) -> Phrase:
        vocabulary_size = self.prefix.encoder.embedding.tokens.num_embeddings
        if candidate < vocabulary_size:
            return Phrase([candidate])  # a token, which has no source
        span = candidate - vocabulary_size
        first, last = int(self.spans.first[span]), int(self.spans.last[span])
        tokens = self.chunks.flatten()[first : last + 1].tolist()
        row, start = divmod(first, self.chunks.size(1))
        return Phrase(tokens, int(self.found[row]), start)


def choose(scores: Tensor, top_p: float, generator: torch.Generator) -> int:
    """The best candidate if `top_p` is 0. Otherwise a draw from the likeliest ones,
    whose probabilities add up to `top_p`."""
    if not 0 <= top_p <= 1:
        raise CourseError(f"top_p must be from 0 to 1, not {top_p}.")
    if top_p == 0:
        return int(scores.argmax())
    probabilities = scores.softmax(dim=0).cpu()
    # Drawing again, until the draw is inside the nucleus, is cheaper than sorting.
    while True:
        draws = probabilities.multinomial(8, replacement=True, generator=generator)
        for drawn in draws.tolist():
            likelier = probabilities[probabilities > probabilities[drawn]]
            if likelier.sum() < top_p:
                return drawn


@torch.no_grad()
def copy_steps(
    model: CoG,
    table: PhraseTable | None,
    prompt: list[int],
    top_p: float = 0.0,
    seed: int = 0,
    chunks: int | None = 512,
) -> Iterator[Phrase]:
    """Phrase after phrase, without end. With no table, each is one token."""
    candidates = None if table is None else Candidates(model, table, prompt, chunks)
    score_all = candidates.scores if candidates else model.prefix.token_scores
    reader = PrefixReader(model.eval().prefix)
    generator = torch.Generator().manual_seed(seed)
    query = reader.read(prompt)
    while True:
        scores = score_all(query)
        scores[: UNK + 1] = -torch.inf  # PAD and UNK are no words
        best = choose(scores, top_p, generator)
        phrase = candidates.phrase(best) if candidates else Phrase([best])
        yield phrase
        query = reader.read(phrase.tokens)


def generate(
    model: CoG,
    table: PhraseTable | None,
    prompt: list[int],
    length: int = 128,
    **options: Any,
) -> list[Phrase]:
    """Exactly `length` tokens, so the last phrase may be cut short.

    `options` are `top_p`, `seed` and `chunks`.
    """
    phrases, steps = [], copy_steps(model, table, prompt, **options)
    while length > 0:
        phrase = next(steps)
        phrases.append(phrase._replace(tokens=phrase.tokens[:length]))
        length -= len(phrase.tokens)
    return phrases
