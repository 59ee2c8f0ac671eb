"""Looking inside a translator: its attention maps, how well they align words, and life without a head."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import torch
from torch import Tensor, nn

from nbutils.corpora import AlignedPair
from nbutils.transformer import DecoderLayer, EncoderLayer, MultiHeadAttention
from nbutils.translation.inference import Translator
from nbutils.translation.model import Seq2Seq


@torch.no_grad()
def record_attention(
    model: Seq2Seq, source: Tensor, target: Tensor
) -> dict[str, Tensor]:
    """The three kinds of attention, each as [batch, layer, heads, query, key]."""
    encoder = cast(list[EncoderLayer], model.encoder.layers)
    decoder = cast(list[DecoderLayer], model.decoder.layers)
    blocks = {
        "cross": [layer.cross_attention for layer in decoder],
        "encoder": [layer.self_attention for layer in encoder],
        "decoder": [layer.self_attention for layer in decoder],
    }
    weights: dict[nn.Module, Tensor] = {}

    def note(block: nn.Module, inputs: tuple, output: tuple[Tensor, Tensor]) -> None:
        # A block returns (vectors, weights).
        weights[block] = output[1]  # [batch, heads, query, key]

    hooks = []
    for kind in blocks:
        for block in blocks[kind]:
            hooks.append(block.register_forward_hook(note))
    try:
        model(source, target)  # we want what the hooks note, and not the logits
    finally:  # even after an error, leave the model as it was
        for hook in hooks:
            hook.remove()
    maps = {}
    for kind in blocks:
        by_layer = [weights[block] for block in blocks[kind]]
        maps[kind] = torch.stack(by_layer, dim=1).cpu()
    return maps


@contextmanager
def without_heads(block: MultiHeadAttention, heads: list[int]) -> Iterator[None]:
    """Inside the `with`, these heads of an attention block contribute zeros."""

    def silence(projection: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        (joined,) = inputs  # [batch, query, d_model]
        by_head = joined.unflatten(-1, (block.heads, -1))  # [batch, query, heads, d_k]
        by_head = by_head.clone()  # a hook should not change the tensor it is given
        by_head[..., heads, :] = 0
        return by_head.flatten(-2)  # the projection gets this in place of `joined`

    # block.output is W^O, the last place at which the heads are still apart.
    hook = block.output.register_forward_pre_hook(silence)
    try:
        yield  # the body of the `with` runs here
    finally:
        hook.remove()


def alignment_accuracy(weights: Tensor, truth: Tensor) -> Tensor:
    """The share of linked target tokens whose strongest source token is a true link.

    `weights` is [..., target, source]; `truth` is [target, source], True at each link.
    """
    strongest = weights.argmax(dim=-1)  # [..., target]
    rows = torch.arange(len(truth))  # [target]
    # For every row t at once, look up truth[t, strongest[t]].
    hits = truth[rows, strongest]  # [..., target]
    linked = truth.any(dim=1)  # [target]; a token with no link is not scored
    return hits[..., linked].float().mean(dim=-1)


def true_links(translator: Translator, aligned: AlignedPair) -> Tensor:
    """The grammar's word links between tokens, without <sos> and <eos>: [target, source]."""

    def spans(tokens: list[str], text: str) -> list[set[int]]:
        found, start = [], 0
        for token in tokens:
            letters = token.strip("▁")
            start = max(start, text.lower().find(letters, start))
            found.append(set(range(start, start + len(letters))))
            start += len(letters)
        return found

    (source,), (target,) = translator.sides([aligned.pair])
    links = (
        aligned.links
        if translator.source.language == "zh"
        else [link[::-1] for link in aligned.links]
    )
    columns, rows = (
        spans(translator.source.split(source), source),
        spans(translator.target.split(target), target),
    )
    return torch.tensor(
        [
            [
                any(column & set(s) and row & set(t) for s, t in links)
                for column in columns
            ]
            for row in rows
        ]
    )
