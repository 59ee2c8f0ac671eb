"""Today's decoder: its four changes, its cache, LoRA, and the way to a chat model."""

import math
from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from torch import Tensor

from nbutils.plots.draw.kit import Box, Drawing, Role, number, tint

_WIDE = (1.3, 1)


def _beside(d: Drawing, box: Box, text: str, role: Role | None = None, side: int = 1) -> None:
    d.text(box.at(side, 0)[0] + 0.25 * side, box.y, text, role, size=10, align="left" if side > 0 else "right")


def layers() -> Figure:
    d = Drawing()
    for x, modern in ((0, False), (11.5, True)):
        norm, names = ("LayerNorm", ["Multi-head\nattention", "Feed-forward,\nReLU"])
        if modern:
            norm, names = "① RMSNorm", ["④ Grouped-query\nattention", "③ SwiGLU"]
        below = d.block(x, 0, "Embedding", "stream")
        if not modern:
            d.chain(below, below := d.node(x, 1.6, role="stream"), role="stream")
        roles: list[Role] = ["attention", "feed-forward"]
        for y, name, role in zip((3, 8.4), names, roles, strict=True):
            normed, sublayer = d.block(x, y + 0.9, norm), d.block(x, y + 2.7, name, role, height=1.4)
            d.chain(below, normed, sublayer, below := d.node(x, y + 4.4, role="stream"), role="stream")
            d.arrow((x, y - 0.2), (x - 3.1, y - 0.2), (x - 3.1, below.y), below.left, role="stream", thickness=2)
        _beside(d, d.frame(Box(x - 0.3, 2.8, 5.7, 0), below, margin=0.3), "N×", side=-1)
        d.chain(below, d.block(x, 14.6, norm), d.block(x, 16.3, "Linear: logits", "parameter"), role="stream")
        y, edge, label = (5.7, 2.5, "② position:\nturns Q and K") if modern else (1.6, 0.35, "position:\nadded once")
        d.arrow((x + edge + 1, y), (x + edge, y))
        d.text(x + edge + 1.2, y, label, size=10, align="left")
        d.text(x, -1.3, "Llama" if modern else "The course's decoder", size=12)
    return d.finish("Four parts have changed, and the plan of a layer has not")


def norms(x: Tensor) -> Figure:
    d, centred = Drawing(), x - x.mean()
    for across, name, vector in ((0, "LayerNorm", centred), (11, "RMSNorm", x)):
        size = vector.square().mean().sqrt()
        boxes = [d.grid(across, 0, x, "stream", name, cell=_WIDE)]
        if vector is centred:
            boxes.append(d.grid(across, 2.3, centred, "stream", cell=_WIDE))
            d.text(across + 0.3, 1.15, f"− the mean, {number(x.mean().item())}", size=10, align="left")
        d.chain(*boxes, d.grid(across, 4.6, vector / size, "stream", cell=_WIDE))
        d.text(across + 0.3, 3.45, f"÷ the root mean square, {number(size.item())}", size=10, align="left")
    return d.finish("RMSNorm leaves out one of LayerNorm's two steps")


def turning(q: Tensor, k: Tensor, places: Sequence[tuple[int, int]], rate: float) -> Figure:
    """One pair of a query and of a key, both of length 2, at each (query's position, key's position)."""
    d = Drawing()
    for panel, (m, n) in enumerate([(0, 0), *places]):
        face, tips = d.node(5.6 * panel, 0, "", radius=2), []
        hands: list[tuple[Tensor, int, Role]] = [(k, n, "key"), (q, m, "query")]
        for vector, position, role in hands:
            tips.append(
                tip := complex(*vector.tolist()) * complex(math.cos(position * rate), math.sin(position * rate))
            )
            d.arrow(
                face[:2], (face.x + tip.real, tip.imag), role=role, thickness=4 if role == "key" else 2, on_top=True
            )
            d.text(face.x, -3.2 if role == "key" else -2.6, f"{role} at position {position}", role, size=10)
        d.text(face.x, 2.6, f"score {number((tips[0] * tips[1].conjugate()).real)}", "attention")
    return d.finish("Move both tokens on, and the angle between them stays: so does the score")


def diagonals(panels: Mapping[str, Tensor]) -> Figure:
    """Each panel is a square table of scores, shaded from its lowest to its highest under a causal mask."""
    d = Drawing()
    for panel, (name, scores) in enumerate(panels.items()):
        seen = torch.ones_like(scores).tril().bool()
        shades = (scores - scores[seen].min()) / (scores[seen].max() - scores[seen].min())
        for (row, column), shade in zip(seen.nonzero().tolist(), shades[seen].tolist(), strict=True):
            corner = 10 * panel + 0.6 * column, -0.6 * (row + 1)
            d.axes.add_patch(Rectangle(corner, 0.6, 0.6, fc=tint("attention", 0.04 + 0.9 * shade), ec="white"))
        side = 0.6 * len(scores)
        d.text(10 * panel + side, -0.3, f"positions {name}", align="right")
        d.text(10 * panel + side / 2, -side - 0.5, "key's position →", "key", size=10)
        d.text(10 * panel - 0.5, -side / 2, "← query's position", "query", size=10, rotation=90)
    return d.finish("With turned queries and keys, a score depends only on the distance (dark is high)")


def gating(x: Tensor, w_g: Tensor, w_1: Tensor, w_2: Tensor) -> Figure:
    d, gate, content = Drawing(), F.silu(x @ w_g), x @ w_1
    start, times = d.grid(0, 0, x, "stream", "$x$"), d.node(0, 6.6, "×")
    raw, opened = (d.grid(-4, y, row, "feed-forward", cell=_WIDE) for y, row in ((2.6, x @ w_g), (4.9, gate)))
    passed, hidden = (d.grid(*at, "feed-forward", cell=_WIDE) for at in ((4, 2.6, content), (0, 8.2, gate * content)))
    for first, last, side in ((raw, opened, -1), (passed, passed, 1)):
        d.arrow(start.top, (0, 1.1), (first.x, 1.1), first.bottom, role="stream")
        d.arrow(last.top, (last.x, times.y), times.at(side, 0))
    d.chain(raw, opened)
    d.chain(times, hidden, d.grid(0, 10.5, gate * content @ w_2, "stream", cell=_WIDE))
    _beside(d, raw, "$xW_g$", side=-1)
    _beside(d, opened, "the gate", side=-1)
    _beside(d, passed, "$xW_1$, the content")
    d.text(-3.7, 3.75, "SiLU", size=10, align="left")
    d.text(0.3, 9.35, "$W_2$", size=10, align="left")
    return d.finish("One projection decides how much of the other gets through")


def grouping(heads: int) -> Figure:
    d, kinds = Drawing(), {"multi-head": heads, "grouped-query": heads // 2, "multi-query": 1}
    for panel, (name, shared) in enumerate(kinds.items()):
        left, group = panel * (1.3 * heads + 1.6), heads // shared
        for head in range(heads):
            query = d.grid(left + 1.3 * head, 4, [[f"q{head}"]], "query")
            x = left + 1.3 * (head // group * group + (group - 1) / 2)
            d.arrow((x, 1.5), query.bottom, head=False)
            if not head % group:
                d.grid(x, 1, [[f"k{head // group}"]], "key")
                stored = d.grid(x, 0, [[f"v{head // group}"]], "value")
        d.text(left + 0.65 * (heads - 1), stored.y - 1.5, f"{name}:\n{2 * shared} vectors to store", size=10.5)
    return d.finish("One token's heads: queries stay apart, and keys and values are shared")


def passes(prompt: Sequence[str], written: Sequence[str]) -> Figure:
    """Each row is a query. `written` has the tokens that the passes choose."""
    d, tokens, cell = Drawing(), [*prompt, *written[:-1]], (1.5, 0.8)
    spans = [(0, len(prompt)), *((start, start + 1) for start in range(len(prompt), len(tokens)))]
    for count, (start, end) in enumerate(spans):
        y, hidden = -0.4 * (start + end) - 0.5 * count, torch.arange(end) > torch.arange(start, end)[:, None]
        cells = [["stored" if key < start else "new" * (key <= row) for key in range(end)] for row in range(start, end)]
        d.grid(0.75 * end, y, cells, "key", rows=tokens[start:end], cell=cell, hidden=hidden)
        d.text(-2.2, y, f"pass {count + 1}, start = {start}", size=10, align="right")
        last = y - 0.4 * (end - start - 1)
        d.arrow((1.5 * end, last), (1.5 * len(tokens) + 1, last))
        d.grid(1.5 * len(tokens) + 2, last, [[written[count]]], "stream", cell=(2, 0.8))
    for place, token in enumerate(tokens):
        d.text(1.5 * place + 0.75, 0.4, token, size=10, parse_math=False)
    d.text(0.75 * len(tokens), 1.1, "keys and values", "key")
    d.text(1.5 * len(tokens) + 2, 1.1, "chosen", "stream")
    return d.finish("The first pass reads the prompt, and each later pass reads one token")


def low_rank(x: Tensor, w: Tensor, a: Tensor, b: Tensor, scale: float) -> Figure:
    d = Drawing()
    start, total = d.grid(0, 0, x, "stream", "$x$"), d.node(0, 12, role="stream")
    frozen = [d.grid(-4, 3.6, w, "parameter"), d.grid(-4, 10.6, x @ w, "stream")]
    trained = [d.grid(4, 3.6, a, "loss"), d.grid(4, 6.5, x @ a, "stream"), d.grid(4, 8.4, b, "loss")]
    trained.append(d.grid(4, 10.6, scale * x @ a @ b, "stream"))
    names = ["$W$, frozen", "$xW$"], ["$A$, trained", "$xA$", "$B$, trained", f"{number(scale)} × $xAB$"]
    for side, boxes, labels in zip((-1, 1), (frozen, trained), names, strict=True):
        d.arrow(start.top, (0, 1.2), (4 * side, 1.2), boxes[0].bottom, role="stream")
        d.chain(*boxes, role="stream")
        d.arrow(boxes[-1].top, (4 * side, total.y), total.at(side, 0), role="stream")
        for box, label in zip(boxes, labels, strict=True):
            _beside(d, box, label, side=side)
    d.chain(total, d.grid(0, 13.7, x @ w + scale * x @ a @ b, "stream"), role="stream")
    return d.finish("LoRA adds a narrow, trained path beside a frozen matrix")


def to_chat() -> Figure:
    d, question = Drawing(), ["<user>", "2 + 3", "?", "<model>"]
    stages: dict[str, list[tuple[list[str], list[str], str]]] = {
        "Pre-training": [([], ["Beijing", "is", "the", "capital", "of", "China", "."], "")],
        "Supervised\nfine-tuning": [(question, ["It is", "5", "<end>"], "")],
        "Preference\ntuning": [
            (question, ["It is", "5", "<end>"], "preferred: raise"),
            (question, ["Ask", "Tom", "<end>"], "rejected: lower"),
        ],
        "Learning from\nchecked answers": [
            (question, ["3, 4, 5", "so 5", "<end>"], "right: raise"),
            (question, ["3, 4", "so 4", "<end>"], "wrong: lower"),
        ],
    }
    blocks = [d.block(-3, 2.7 * place, name, width=4.6, height=1.5) for place, name in enumerate(stages)]
    d.chain(*blocks)
    for block, rows in zip(blocks, stages.values(), strict=True):
        for row, (read, scored, note) in enumerate(rows):
            y = block.y + 0.5 * (len(rows) - 1) - row
            if read:
                d.grid(0.95 * len(read), y, [read], "parameter", cell=(1.9, 0.85))
            _beside(d, d.grid(1.9 * len(read) + 0.95 * len(scored), y, [scored], "loss", cell=(1.9, 0.85)), note)
    d.text(6.6, -1.2, "Grey tokens are only read. The loss is on the orange ones.", size=10)
    return d.finish("From a base model to a chat model: the network stays, and the data and the loss change")
