"""Looking inside a trained model."""

from collections.abc import Sequence

import torch
from matplotlib.figure import Figure
from torch import Tensor

from nbutils.plots.draw.kit import Drawing


def three_kinds(source: Sequence[str], target: Sequence[str]) -> Figure:
    """Where each attention block sits, and the axes of its map. Residual connections and norms are left out."""
    d = Drawing()
    encoder = [d.block(0, 0, "self-attention", "attention", 4), d.block(0, 2, "feed-forward", "feed-forward", 4)]
    decoder = [d.block(6.5, 0, "self-attention", "attention", 4), d.block(6.5, 4.6, "cross-attention", "attention", 4)]
    decoder.append(d.block(6.5, 6.4, "feed-forward", "feed-forward", 4))
    for name, blocks, tokens in (("encoder", encoder, source), ("decoder", decoder, target)):
        layer = d.frame(*blocks)
        d.chain(d.grid(layer.x, -2.2, [list(tokens)], "stream", name, cell=(1.6, 0.8)), *blocks, role="stream")
        d.text(layer.right[0] + 0.1, layer.top[1] - 0.3, "N×", align="left")
    d.arrow(decoder[-1].top, (6.5, 8), role="stream")
    d.arrow(encoder[-1].top, (0, 4.6), decoder[1].left, role="stream")
    d.text(2, 5.1, "memory", "stream")
    future = torch.ones(len(target), len(target)).triu(1).bool()
    for block, x, queries, keys, hidden in (
        (encoder[0], -4.6, source, source, None),
        (decoder[0], 13.2, target, target, future),
        (decoder[1], 13.2, target, source, None),
    ):
        shape = len(queries), len(keys)
        grid = d.grid(x, block.y, shape, "attention", rows=queries, columns=keys, cell=(0.7, 0.7), hidden=hidden)
        ends = (block.left, grid.right) if x < 0 else (block.right, (grid.left[0] - 1.8, grid.y))
        d.arrow(*ends, role="attention", dashed=True)
    return d.finish("Three kinds of attention. In each map, rows are queries and columns are keys")


def head_removal(heads: Tensor, projection: Tensor, removed: int) -> Figure:
    """`heads` is [heads, d_k], for one query, and `projection` is W^O."""
    d, (count, size) = Drawing(), heads.shape
    for x, name, lost in ((0, "intact", None), (11, f"without head {removed + 1}", removed)):
        hidden = torch.tensor([[head == lost for head in range(count) for _ in range(size)]])
        values = heads.flatten().masked_fill(hidden[0], 0)
        joined = d.grid(x, 2.2, values, "value", rows=["joined"], hidden=hidden)
        for head, vector in enumerate(heads):
            offset = head - (count - 1) / 2
            box = d.grid(x + offset * (size + 1), 0, vector, "value", f"head {head + 1}")
            d.arrow(box.top, (x + offset * size, joined.bottom[1]), dashed=head == lost)
            if head == lost:
                d.node(x + offset * (size + 0.5), 1.05, "×", "loss", 0.28)
        result = d.grid(x, 6, values @ projection, "stream", rows=["result"])
        d.chain(joined, d.block(x, 4.1, "$W^O$", "parameter", 3), result)
        d.text(x, 7.1, name)
    d.grid(5.3, 4.6, projection, "parameter", "$W^O$", cell=(0.7, 0.7))
    return d.finish("Removing a head: zeros take its place, just before the output projection")
