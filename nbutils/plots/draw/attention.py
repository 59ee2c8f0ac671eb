"""Attention, its masks and its heads."""

import math
from collections.abc import Sequence

import torch
from matplotlib.figure import Figure
from torch import Tensor

from nbutils.plots.draw.kit import Drawing, Role, number

Names = Sequence[str]
_WIDE = (1.3, 1)  # a cell with room for a sign and two decimals
_ROLES: dict[str, Role] = {"Q": "query", "K": "key", "V": "value"}


def weighted_average(tokens: Names, query: Tensor, vectors: Tensor) -> Figure:
    d, scores = Drawing(), vectors @ query
    weights, middle = scores.softmax(dim=-1), (len(tokens) - 1) / 2
    result = d.grid(0, 9.4, weights @ vectors, "stream", cell=_WIDE)
    d.chain(total := d.node(0, 7.5), result)
    asks = d.grid(-10.5, 2.6, query, "query", "query")
    for place, token in enumerate(tokens):
        x = 5.6 * (place - middle)
        vector = d.grid(x, 0.4, vectors[place], "stream", token)
        score = d.grid(x - 1.3, 2.6, scores[place], "attention")
        weight = d.grid(x - 1.3, 5.6, weights[place], "attention", cell=_WIDE, shade=True)
        d.arrow(vector.at(-0.6, 1), score.bottom, role="stream")
        d.chain(score, weight)
        d.arrow(vector.at(0.6, 1), (times := d.node(x + 0.6, 5.6, "×")).bottom, role="stream", on_top=True)
        d.arrow(weight.right, times.left, head=False)
        d.arrow(times.top, total.at(place - middle, -0.5), role="stream", thickness=1 + 3 * float(weights[place]))
    d.arrow(asks.right, (5.6 * middle - 1.8, 2.6), role="query", head=False)
    d.block(-1.3, 4.1, "softmax", "attention", width=5.6 * len(tokens) - 3.5, height=0.8)
    d.text(-8, 5.6, "weights", "attention", align="right")
    d.text(-7.6, 3.3, "scores", "attention", align="right")
    return d.finish("The query's dot product with each vector decides how much of it is taken")


def projections(tokens: Names, features: Names, x: Tensor, matrices: Sequence[Tensor], title: str) -> Figure:
    d = Drawing()
    start = d.grid(0, -0.6, x, "stream", "$X$", rows=tokens, columns=features, cell=(1.8, 1))
    for across, (letter, role), matrix in zip((-6, 0, 6), _ROLES.items(), matrices, strict=True):
        weights = d.grid(across, 5, matrix, "parameter", rows=features)
        result = d.grid(across, 9.5, x @ matrix, role, rows=tokens)
        d.arrow(start.at(0, 1.35), (0, 2.1), (across, 2.1), weights.bottom, role="stream")
        d.chain(weights, result, role=role)
        d.text(across + 1.2, 5, f"$W^{letter}$", align="left", size=13)
        d.text(across, 11.5, f"${letter} = XW^{letter}$", role)
    return d.finish(title)


def steps(queries: Names, keys: Names, q: Tensor, k: Tensor, v: Tensor, title: str) -> Figure:
    """Each product stands where a row of its left matrix meets a column of the matrix above."""
    d, scores, half = Drawing(), q @ k.T, len(keys) * _WIDE[0] / 2
    weights = (scores / math.sqrt(q.size(1))).softmax(dim=-1)
    above = len(queries) / 2 + 0.3
    d.grid(-half - 0.3 - q.size(1) / 2, 0, q, "query", "$Q$", rows=queries)
    d.grid(0, above + k.size(1) / 2, k.T, "key", columns=keys, cell=_WIDE)
    d.text(-half - 0.3, above + 1, "$K^T$", "key", align="right")
    raw = d.grid(0, 0, scores, "attention", "scores, $QK^T$", cell=_WIDE)
    soft = d.grid(2 * half + 3.2, 0, weights, "attention", "weights, $A$", columns=keys, cell=_WIDE, shade=True)
    d.arrow(raw.right, soft.left)
    d.text(half + 1.6, 1.1, "÷ $\\sqrt{d_k}$,\nsoftmax", size=10)
    last = soft.right[0] + 0.3 + v.size(1) * _WIDE[0] / 2
    values = d.grid(last, above + 1 + len(keys) / 2, v, "value", rows=keys, cell=_WIDE)
    d.text(last, values.top[1] + 0.5, "$V$", "value")
    d.grid(last, 0, weights @ v, "value", "output, $AV$", cell=_WIDE)
    return d.finish(title)


def masking(tokens: Names, scores: Tensor, mask: Tensor) -> Figure:
    d, filled = Drawing(), scores.masked_fill(~mask, -torch.inf)
    written = [[number(score) if score > -math.inf else "−∞" for score in row] for row in filled.tolist()]
    flags = [[str(flag) for flag in row] for row in mask.tolist()]
    look: dict = {"columns": tokens, "cell": (1.5, 1)}
    d.grid(0, 0, flags, "parameter", "the mask", rows=tokens, hidden=~mask, **look)
    before = d.grid(5.8, 0, written, "attention", "scaled scores, masked", hidden=~mask, **look)
    after = d.grid(13, 0, filled.softmax(dim=-1), "attention", "weights", shade=True, **look)
    d.arrow(before.right, after.left)
    d.text(9.4, 0.5, "softmax", size=10)
    return d.finish("A hidden key gets no weight, and each row still adds up to 1")


def masks(tokens: Names, padding: Tensor, causal: Tensor) -> Figure:
    d, size = Drawing(), len(tokens)
    panels = {"padding": padding.expand(size, size), "causal": causal, "both: the target mask": padding & causal}
    for place, (name, mask) in enumerate(panels.items()):
        x, rows = place * (0.55 * size + 1.2), () if place else tokens
        box = d.grid(x, 0, (size, size), "parameter", name, rows=rows, hidden=~mask, cell=(0.55, 0.55))
        d.text(x, box.top[1] + 0.4, "keys, in the same order", size=9.5)
        d.text(box.left[0] - 0.6, 0, ("", "&", "=")[place], size=13)
    return d.finish("A target token sees the real tokens up to itself (dark is hidden)")


def heads(tokens: Names, features: Names, x: Tensor, weights: Tensor, outputs: Tensor, w_o: Tensor) -> Figure:
    """Two heads: `weights` is [2, query, key] and `outputs` [2, query, d_k]."""
    d, joined = Drawing(), torch.cat(list(outputs), dim=-1)
    start = d.grid(0, 0, x, "stream", "$X$", rows=tokens)
    both = d.grid(0, 14, joined, "value", rows=tokens, cell=_WIDE)
    d.text(2.9, 13.4, "concatenated", "value", align="left")
    for head, side in enumerate((-1, 1)):
        names = ", ".join(f"$W^{letter}_{head + 1}$" for letter in "QKV")
        own = d.block(5 * side, 3.3, names, "parameter")
        seen = d.grid(5 * side, 6.4, weights[head], "attention", rows=tokens, cell=_WIDE, shade=True)
        output = d.grid(5 * side, 10.2, outputs[head], "value", rows=tokens, cell=_WIDE)
        panel = d.frame(own, seen._replace(width=7.4), output)
        d.text(panel.x + 2.9, 11.3, f"head {head + 1}")
        d.arrow(start.top, (0, 2), (own.x, 2), own.bottom, role="stream")
        d.chain(own, seen, output)
        d.arrow(output.top, both.at(0.6 * side, -1), role="value")
    mixer = d.grid(7, 17.2, w_o, "parameter", "$W^O$")
    result = d.grid(0, 19.4, joined @ w_o, "stream", rows=tokens, columns=features, cell=(1.8, 1))
    d.chain(both, times := d.node(0, 16.7, "×"), result)
    d.arrow((mixer.left[0], 16.7), times.right)
    return d.finish("Two heads attend side by side, and $W^O$ combines what they found")


def splitting(tokens: Names, q: Tensor) -> Figure:
    d, halves = Drawing(), q.chunk(2, dim=-1)
    whole = d.grid(0, 0, q, "query", "[length, d_model]", rows=tokens)
    cut = [d.grid(x, 0, half, "query") for x, half in zip((6.6, 9), halves, strict=True)]
    d.text(7.8, -2, "[length, heads, d_k]", "query")
    for head, y in enumerate((1.8, -1.8)):
        d.grid(16, y, halves[head], "query", "[heads, length, d_k]" * head)
        d.text(17.3, y, f"head {head + 1}", align="left", size=10)
        d.text(cut[head].x, 1.9, f"head {head + 1}", size=10)
    for start, end, name in ((whole.right[0], 5.6, "unflatten"), (10, 14.6, "transpose")):
        d.arrow((start, 0), (end, 0))
        d.text((start + end) / 2, 0.5, name, size=10)
    return d.finish("split_heads moves the numbers, and changes none; join_heads goes back")
