"""The loss, the update and the loop."""

from collections.abc import Mapping, Sequence

import torch
from matplotlib.figure import Figure
from torch import Tensor

from nbutils.plots.draw.kit import Drawing


def teacher_forcing(target: Sequence[str]) -> Figure:
    d, count = Drawing(), len(target) - 1
    read = d.grid(0, 0, [target[:-1]], "stream", cell=(2.6, 1))
    wanted = d.grid(0, 7.2, [target[1:]], "loss", cell=(2.6, 1))
    places = [d.node(read.left[0] + 2.6 * (place + 0.5), 3.6, "", "attention") for place in range(count)]
    panel = d.frame(*places, places[0]._replace(y=1.6), margin=0.6)
    for query, node in enumerate(places):
        for key in places[: query + 1]:
            d.arrow((key.x, 0.5), node.bottom, role="attention", head=False, thickness=0.9)
        d.chain(node, guess := d.block(node.x, 5.5, f"$p(y_{query + 1} | y_{{<{query + 1}}}, x)$", "attention", 2.5))
        d.arrow(guess.top, (node.x, 6.7), role="loss", head=False, dashed=True)
    for y, name in ((read.y, "reads"), (panel.y, "decoder,\ncausal mask"), (wanted.y, "should predict")):
        d.text(read.left[0] - 0.3, y, name, align="right", size=10.5)
    d.arrow((panel.right[0] + 2.4, 2.8), (panel.right[0], 2.8), role="stream")
    d.text(panel.right[0] + 1.5, 3.8, "source\n$x$", size=10.5)
    return d.finish("Teacher forcing: every position reads the true tokens up to itself")


def cross_entropy(read: Sequence[str], vocabulary: Sequence[str], logits: Tensor, wanted: Tensor) -> Figure:
    d, p, cell = Drawing(), logits.softmax(dim=-1), (1.5, 1)
    right = p.gather(1, wanted[:, None])
    scores = d.grid(0, 0, logits, "attention", "logits", rows=read, columns=vocabulary, cell=cell)
    shown = d.grid(8.4, 0, p, "attention", "probabilities", columns=vocabulary, cell=cell, shade=True)
    for row, column in enumerate(wanted.tolist()):
        x, y = shown.left[0] + cell[0] * column, shown.top[1] - row
        corners = [(x, y), (x + cell[0], y), (x + cell[0], y - 1), (x, y - 1), (x, y)]
        d.arrow(*corners, role="loss", head=False, thickness=3, on_top=True)
    losses = d.grid(14.3, 0, -torch.log(right), "loss", f"mean {-right.log().mean():.2f}", cell=cell)
    for start, end, name in ((scores, shown, "softmax"), (shown, losses, "−log")):
        d.arrow(start.right, end.left)
        d.text((start.right[0] + end.left[0]) / 2, 0.5, name, size=10)
    return d.finish("The loss looks only at the probability of each right token (framed)")


def stretching(matrices: Mapping[str, Tensor]) -> Figure:
    """What each 2 × 2 matrix makes of the unit circle, and of its two diagonals, on one scale for each."""
    d, angles = Drawing(), torch.linspace(0, 2 * torch.pi, 65)
    circle = torch.stack([angles.cos(), angles.sin()], dim=-1)
    for place, (name, matrix) in enumerate(matrices.items()):
        image = circle @ matrix
        points = (3 * image / image.norm(dim=-1).max() + torch.tensor([8.0 * place, 0])).tolist()
        d.arrow(*map(tuple, points), head=False)
        if not place:
            d.node(0, 0, "", radius=3 / float(image.norm(dim=-1).max()))
        d.arrow((8 * place, 0), tuple(points[8]), role="loss", thickness=2, on_top=True)
        d.arrow((8 * place, 0), tuple(points[56]), role="attention", thickness=2, on_top=True)
        d.text(8 * place, -3.7, name)
    return d.finish(
        "What becomes of a circle of inputs: (1, 1) is red, and (1, −1) blue\n(the two are drawn to different scales)"
    )


def loop() -> Figure:
    d = Drawing()
    batch = d.grid(0, 0, (3, 6), "stream", "the next batch", cell=(0.6, 0.5))
    model, loss = d.block(0, 3, "model", "attention", 4.4, 1.6), d.block(0, 6, "loss", "loss", 4.4)
    d.chain(batch, model, loss)
    gradients = d.grid(7, 6, (3, 5), "loss", cell=(0.5, 0.5))
    optimizer, clip = d.block(12.5, 3, "optimizer", width=3.4), d.block(12.5, 6, "clip", width=3.4)
    weights = d.grid(7, 3, (3, 5), "parameter", cell=(0.5, 0.5))
    for start, end in ((loss.right, gradients.left), (gradients.right, clip.left), (clip.bottom, optimizer.top)):
        d.arrow(start, end, role="loss", thickness=2)
    for start, end in ((optimizer.left, weights.right), (weights.left, model.right)):
        d.arrow(start, end, thickness=2)
    d.chain(d.block(12.5, 0, "schedule", width=3.4), optimizer)
    saved = d.block(7, -2.6, "checkpoint", width=4)
    d.block(7, 0, "validation loss", width=4)
    d.arrow(weights.bottom, (7, 0.5), dashed=True)
    d.arrow((7, -0.5), saved.top, dashed=True)
    notes = {"forward": (1.2, 4.7), "backward": (4, 6.5), "gradients": (7, 7.2), "parameters": (7, 4.2)}
    notes |= {"update": (9.6, 3.5), "rate": (13.2, 1.5), "now and then": (8.9, 1.4), "if the best": (8.5, -1.3)}
    for name, place in notes.items():
        d.text(*place, name, size=10)
    return d.finish("Training goes round this loop once for each batch")
