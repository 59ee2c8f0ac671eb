"""Pre-training a model, and fine-tuning it for another task."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from torch import Tensor

from nbutils.plots.draw.kit import Box, Drawing

_CELL = 1.5  # wide enough for [MASK]


def _encoder(d: Drawing, x: float, tokens: list[str], stage: str, data: str) -> tuple[Box, Box]:
    """The panel that holds the encoder's weights, and the vectors that come out of it."""
    width = _CELL * len(tokens)
    read = d.grid(x, 0, [tokens], label=data, cell=(_CELL, 0.9))
    embedding = d.block(x, 1.9, "token + position + segment", "stream", width - 1)
    layers = d.block(x, 3.6, "N × encoder layer", "attention", width - 1)
    vectors = d.grid(x, 5.7, (3, len(tokens)), "stream", cell=(_CELL, 0.3))
    d.chain(read, embedding, layers, vectors)
    d.text(x, 10.4, stage, size=12)
    return d.frame(embedding, layers), vectors


def pretrain_then_fine_tune() -> Figure:
    d = Drawing()
    pair = ["[CLS]", "tom", "[MASK]", "[SEP]", "he", "fell", "[SEP]"]
    before, vectors = _encoder(d, 0, pair, "1. Pre-training", "much text, with no labels")
    for column, name, answer in ((0, "NSP\nhead", "B follows A"), (2, "MLM\nhead", "ran")):
        x = vectors.left[0] + (column + 0.5) * _CELL
        head = d.block(x, 7.5, name, "parameter", 1.9, 1.3)
        d.arrow((x, vectors.top[1]), head.bottom)
        d.chain(head, d.grid(x, 9.2, [[answer]], "loss", cell=(2.7, 0.9)))
    d.text(vectors.right[0], 6.6, "a vector for each token", "stream", align="right")

    sentence = ["[CLS]", "we", "won", "gold", "[SEP]"]
    after, vectors = _encoder(d, 11.6, sentence, "2. Fine-tuning", "a few labelled sentences")
    head = d.block(vectors.x, 7.5, "mean, then\na new head", "feed-forward", vectors.width - 1, 1.3)
    for column in range(-2, 3):
        d.arrow((head.x + column * _CELL, vectors.top[1]), (head.x + column * _CELL, head.bottom[1]))
    d.chain(head, d.grid(head.x, 9.2, [["sports"]], "loss", cell=(2.7, 0.9)))

    d.arrow(before.right, after.left, role="loss", thickness=2.5)
    d.text((before.right[0] + after.left[0]) / 2, before.y + 0.9, "copy the\nweights", "loss")
    return d.finish("Fine-tuning keeps the pre-trained encoder, and replaces its heads")


def maskings(tokens: list[str], chosen: int, cases: Mapping[str, str]) -> Figure:
    """`cases` maps the name of each case to what the model reads at the position `chosen`."""
    d = Drawing()
    for number, (name, shown) in enumerate(cases.items()):
        x = number * (_CELL * len(tokens) + 1.2)
        read = d.grid(x, 0, [[*tokens[:chosen], "", *tokens[chosen + 1 :]]], label=name, cell=(_CELL, 0.9))
        column = d.grid(read.left[0] + (chosen + 0.5) * _CELL, 0, [[shown]], "attention", cell=(_CELL, 0.9)).x
        encoder = d.block(x, 1.8, "encoder", width=read.width)
        vectors = d.grid(x, 3.5, (3, len(tokens)), "stream", cell=(_CELL, 0.3))
        head = d.block(column, 5.1, "MLM head", "parameter", 2.6)
        d.chain(read, encoder, vectors)
        d.arrow((column, vectors.top[1]), head.bottom)
        d.chain(head, d.grid(column, 6.7, [[tokens[chosen]]], "loss", cell=(_CELL, 0.9)))
    return d.finish("The input differs at the chosen position, and the target does not")


def trained_parts(layers: int, top: int) -> Figure:
    d = Drawing()
    for x, (name, tuned) in zip(
        (0, 7, 14), {"probe": 0, "top layers": top, "every weight": layers}.items(), strict=True
    ):
        d.block(x, 0, "embedding", "loss" if tuned == layers else "parameter")
        for layer in range(layers):
            d.block(x, 1 + 0.45 * layer, "", "loss" if layer >= layers - tuned else "parameter", height=0.35)
        d.block(x, 1.55 + 0.45 * layers, "new head", "loss")
        d.text(x, -1.1, name, size=12)
    d.text(-3, 0.8 + 0.225 * layers, f"{layers} encoder layers", rotation=90)
    return d.finish("How much is trained: the orange parts learn, and the grey ones are frozen")


def confusions(counts: Tensor, classes: Sequence[str], title: str) -> Figure:
    d = Drawing()
    box = d.grid(0, 0, counts, "plain", "the class that was chosen", rows=classes, columns=classes)
    for number in range(len(classes)):
        d.grid(box.left[0] + number + 0.5, box.top[1] - number - 0.5, (1, 1), "attention")
    d.text(box.left[0] - 4.6, 0, "the true class", rotation=90)
    d.text(box.right[0] + 2, box.top[1] + 0.15 * max(map(len, classes)), "")  # room for the slanted names
    return d.finish(title)
