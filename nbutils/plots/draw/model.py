"""The Transformer and its parts."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from matplotlib.figure import Figure
from torch import Tensor

from nbutils.plots.draw.kit import Box, Drawing, Role


def _skip(d: Drawing, x: float, y: float, side: float, end: Box) -> None:
    d.arrow((x, y), (x + side, y), (x + side, end.y), end.right if side > 0 else end.left, role="stream", thickness=2)


def _stack(d: Drawing, x: float, language: str, sublayers: Sequence[str]) -> list[Box]:
    """An embedding under one layer. Gives each sublayer's box, then the last Add & Norm."""
    outwards, y, boxes = math.copysign(1, x), 7.2, []
    words = d.block(x, 0, language, width=6.4)
    d.chain(words, embedding := d.block(x, 2, "Embedding", "stream", 5.4), below := d.node(x, 3.9, role="stream"))
    d.arrow((x + 1.6 * outwards, 3.9), below.at(outwards, 0))
    d.text(x + 1.8 * outwards, 3.9, "positional\nencoding", size=10, align="left" if x > 0 else "right")
    for name in sublayers:
        attends = "attention" in name
        sublayer = d.block(x, y, name, "attention" if attends else "feed-forward", 5.4, 1.4)
        norm = d.block(x, y + 1.8, "Add & Norm", "stream", 5.4, 0.9)
        d.arrow(below.top, (x, y - 1.7) if attends else sublayer.bottom, role="stream", head=not attends, thickness=2)
        inputs: dict[Role, float] = {"query": 1.6 * outwards, "key": 0, "value": -1.6 * outwards} if attends else {}
        for role, offset in inputs.items():
            if "Cross" in name and role != "query":
                way = [(0, y - 1.3), (x + offset, y - 1.3)]
            else:
                way = [(x, y - 1.7), (x + offset, y - 1.7)]
            d.arrow(*way, (x + offset, y - 0.7), role=role)
            d.text(x + offset + 0.4, y - 1.02, role[0].upper(), role, size=8.5)
        d.chain(sublayer, norm)
        _skip(d, x, y - 2, 3.4 * outwards, norm)
        boxes.append(sublayer)
        below, y = norm, y + 4.7
    panel = d.frame(Box(x, 5.3, 7, 0), below, margin=0.45)
    d.text(x + 4.8 * outwards, panel.y, "N×", size=14)
    d.text(embedding.x, -1, "[batch, source]" if x < 0 else "[batch, target]", size=9.5)
    return [*boxes, below]


def architecture() -> Figure:
    d = Drawing()
    *_, memory = _stack(d, -4.8, "source ids", ["Self-attention", "Feed-forward"])
    names = ["Masked\nself-attention", "Cross-attention", "Feed-forward"]
    _, cross, _, last = _stack(d, 4.8, "target ids, so far", names)
    d.arrow(memory.top, (-4.8, 15.6), (0, 15.6), (0, cross.y - 1.3), role="stream", head=False, thickness=2)
    d.text(-4.4, 16.6, "Encoder's output: the memory\n[batch, source, d_model]", size=10)
    d.chain(
        last, d.block(4.8, 20.5, "Linear", "parameter", 5.4), top := d.block(4.8, 22.2, "Softmax", "attention", 5.4)
    )
    d.arrow(top.top, (4.8, 23.5))
    d.text(4.8, 24.2, "next-token probabilities\n[batch, target, vocabulary]", size=10)
    d.text(-4.8, -2, "Encoder", size=12)
    d.text(4.8, -2, "Decoder", size=12)
    return d.finish("The Transformer: two stacks, joined only by cross-attention")


def equation(
    title: str, rows: Sequence[str], *terms: tuple[str, Tensor, Role] | str, columns: Sequence[str] = ()
) -> Figure:
    """Matrices in a line, with signs between them. `rows` name those of the first, and `columns` any that they fit."""
    d, x = Drawing(), 0.0
    for term in terms:
        if isinstance(term, str):
            width = 1 + 0.25 * len(term)
            d.text(x + width / 2, 0, term, size=13 if len(term) == 1 else 10)
        else:
            label, values, role = term
            cell = 1 if (values == values.round()).all() and not columns else 1.3
            width = cell * values.size(-1)
            names = columns if len(columns) == values.size(-1) else ()
            box = d.grid(x + width / 2, 0, values, role, label, rows=() if x else rows, columns=names, cell=(cell, 1))
            d.text(x, box.top[1] + bool(names), "")  # room for slanted names
        x += width
    return d.finish(title)


def clocks(table: Tensor) -> Figure:
    """`table` is [positions, columns]; each pair of columns is the sine and the cosine of one angle."""
    d = Drawing()
    for position, row in enumerate(table):
        d.text(2.9 * position, 1.6, f"position {position}", size=9.5)
        for pair, (sine, cosine) in enumerate(row.view(-1, 2).tolist()):
            face = d.node(2.9 * position, -2.5 * pair, "", radius=1)
            d.arrow(face[:2], face.at(sine, cosine), role="stream", thickness=2, on_top=True)
            if not position:
                d.text(-1.4, face.y, f"columns\n{2 * pair} and {2 * pair + 1}", size=9.5, align="right")
    return d.finish("Each pair of columns is a hand that turns at its own rate")


def residual_paths() -> Figure:
    d = Drawing()
    for x, name in ((0, "post-norm (the paper)"), (11, "pre-norm")):
        start, end = d.grid(x, 0, (1, 4), "stream", "$x$"), d.grid(x, 9, (1, 4), "stream")
        sublayer, add = d.block(x + 3.2, 4.3, "sublayer", "attention", 3.4), d.node(x, 5.7, role="stream")
        norm = d.block(x + 3.2, 2.6, "LayerNorm", width=3.4) if x else d.block(x, 7.2, "LayerNorm", width=3.4)
        path = [start, add, end] if x else [start, add, norm, end]
        for below, above in pairwise(path):
            d.arrow(below.top, above.bottom, role="stream", thickness=3)
        d.arrow((x, 1.3), (x + 3.2, 1.3), (norm if x else sublayer).bottom)
        d.chain(*[norm, sublayer] * bool(x))
        d.arrow(sublayer.top, (x + 3.2, 5.7), add.right)
        d.text(x + 1, 10.2, name, size=12)
    return d.finish("With pre-norm, nothing stands on the residual stream (the thick path)")


def one_token(stages: Mapping[str, tuple[Tensor, Role]], skips: Sequence[tuple[int, int]], title: str) -> Figure:
    """A vector's way up through a model. A skip joins two stages by their numbers, from 0."""
    d, boxes = Drawing(), []
    for place, (name, (vector, role)) in enumerate(stages.items()):
        boxes.append(d.grid(0, 1.7 * place, vector, role, cell=(1.3, 1)))
        d.text(-4.3, 1.7 * place, name, size=10.5, align="right")
    d.chain(*boxes)
    for start, end in skips:
        d.arrow(boxes[start].right, (4.8, boxes[start].y), (4.8, boxes[end].y), boxes[end].right, role="stream")
        d.text(5.1, (boxes[start].y + boxes[end].y) / 2, "skip", "stream", size=10, align="left")
    d.text(-11, 0, "")
    return d.finish(title)
