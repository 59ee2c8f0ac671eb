"""Choosing tokens: the loop, the beam, the cache and copying."""

from collections.abc import Mapping, Sequence

import torch
from matplotlib.figure import Figure
from torch import Tensor

from nbutils.plots.draw.kit import Box, Drawing, Role


def loop(steps: Sequence[Mapping[str, float]]) -> Figure:
    """Each step maps its likeliest tokens to their probabilities, best first."""
    d, read = Drawing(), ["<sos>"]
    encoder = d.block(-4.4, 0, "encoder", width=2.4)
    d.chain(d.grid(-4.4, -1.9, [["source"]], "stream", cell=(2.4, 0.8)), encoder)
    d.text(-3.1, 1.5, "memory", "stream", size=10)
    for i, offered in enumerate(steps):
        x = 4.5 * i
        prefix = d.grid(x, -1.5 - 0.4 * len(read), [[token] for token in read], "stream", cell=(2.4, 0.8))
        decoder = d.block(x, 0, "decoder", width=2.8)
        cells = [[f"{token}  {p:.2f}"] for token, p in offered.items()]
        choices = d.grid(x, 1.9 + 0.4 * len(cells), cells, "attention", cell=(3.3, 0.8))
        d.chain(prefix, decoder, choices)
        d.arrow(encoder.top, (-4.4, 1.15), (x - 0.8, 1.15), (x - 0.8, 0.5), role="stream")
        d.text(x, choices.top[1] + 0.5, f"step {i + 1}")
        if i + 1 < len(steps):
            high, low = choices.top[1] - 0.4, prefix.bottom[1] - 0.4
            d.arrow((x + 1.65, high), (x + 2.25, high), (x + 2.25, low), (x + 3.3, low), role="loss", thickness=2)
        read.append(next(iter(offered)))
    return d.finish("The likeliest token of each step joins the input of the next")


def tree(
    steps: Sequence[Sequence[tuple[float, Sequence[str]]]], beam: int, greedy: Sequence[str], title: str
) -> Figure:
    """Each step lists (score, tokens from <sos> on), best first. The first `beam` of them are kept."""
    d = Drawing()
    boxes: dict[tuple[str, ...], Box] = {("<sos>",): d.block(0, 0, "<sos>", "attention", 2.6)}
    edge = 1.55 * max(map(len, steps))
    for depth, candidates in enumerate(steps, start=1):
        d.text(-edge - 0.2, -2.4 * depth, f"step {depth}", align="right")
        ranked = [(rank, score, tuple(path)) for rank, (score, path) in enumerate(candidates)]
        for place, (rank, score, path) in enumerate(sorted(ranked, key=lambda each: boxes[each[2][:-1]].x)):
            x, kept = 3.1 * (place - (len(ranked) - 1) / 2), rank < beam
            label = f"{path[-1]}\n{score:.2f}".replace("\n-", "\n−")
            boxes[path] = d.block(x, -2.4 * depth, label, "attention" if kept else "plain", 2.7, 1.3)
            taken = path == tuple(greedy[: len(path)])
            start, end = boxes[path[:-1]].bottom, boxes[path].top
            d.arrow(start, end, role="loss" if taken else "plain", dashed=not kept, thickness=2.8 if taken else 1.1)
    d.text(0, -2.4 * len(steps) - 1.4, "thick orange arrows: the path of greedy decoding", "loss", size=10)
    return d.finish(title)


def matches(output: Sequence[str], reference: Sequence[str]) -> Figure:
    """A stroke under each n-gram of the output, solid if the reference has one left to match it."""
    d, y = Drawing(), -0.9
    for height, name, words in ((1.3, "reference", reference), (0, "output", output)):
        d.grid(0.85 * len(words), height, [list(words)], "stream", rows=[name], cell=(1.7, 0.8))
    for n in (1, 2, 3, 4):
        unused, found = [reference[i : i + n] for i in range(len(reference) - n + 1)], 0
        for i in range(count := len(output) - n + 1):
            if hit := output[i : i + n] in unused:
                unused.remove(output[i : i + n])
            found, level = found + hit, y - 0.25 * (i % n)
            ends = (1.7 * i + 0.15, level), (1.7 * (i + n) - 0.15, level)
            d.arrow(
                *ends, role="attention" if hit else "parameter", head=False, dashed=not hit, thickness=1 + 2.5 * hit
            )
        d.text(-0.15, y - 0.125 * (n - 1), f"{n}-grams", size=10, align="right")
        d.text(1.7 * len(output) + 0.4, y - 0.125 * (n - 1), f"{found} of {count} match", "attention", 10, "left")
        y -= 0.25 * n + 0.6
    return d.finish("BLEU counts the runs of words that the reference has too (solid)")


def batch(translations: Sequence[Sequence[str]]) -> Figure:
    d, steps = Drawing(), max(map(len, translations)) + 1
    cells = [[*tokens, "<eos>", *[""] * (steps - len(tokens) - 1)] for tokens in translations]
    wasted = torch.tensor([[not token for token in row] for row in cells])
    rows, columns = [f"row {i}" for i in range(len(cells))], [f"step {i + 1}" for i in range(steps)]
    note = "dark: computed, and then thrown away"
    d.grid(0, 0, cells, "stream", note, rows=rows, columns=columns, cell=(2.2, 0.9), hidden=wasted)
    return d.finish("A batch writes one column at each step, until its last row ends")


def cache(tokens: Sequence[str], q: Tensor, k: Tensor, v: Tensor, weights: Tensor) -> Figure:
    """One head with d_k = 1: `q`, `k` and `v` are [token, 1], and `weights` is [query, key]."""
    d, left, wide = Drawing(), 0.0, 1.9
    for t in range(1, len(tokens) + 1):
        middle, newest = left + wide * t / 2, left + wide * (t - 0.5)
        parts: list[tuple[float, Role, str, Tensor]] = [
            (0, "query", "query", q[t - 1]),
            (1.7, "key", "keys", k[:t].T),
            (2.6, "value", "values", v[:t].T),
            (4.3, "attention", "weights", weights[t - 1, :t]),
            (5.6, "stream", "result", weights[t - 1] @ v),
        ]
        boxes = {}
        for y, role, name, values in parts:
            boxes[name] = d.grid(middle if values.numel() > 1 else newest, y, values, role, cell=(wide, 0.9))
            if t == 1:
                d.text(-0.5, y, name, role, align="right")
        stored = d.frame(boxes["keys"], boxes["values"], margin=0.25)
        for i, token in enumerate(tokens[:t]):
            x, new = left + wide * (i + 0.5), i == t - 1
            d.text(x, -1, token, size=10, parse_math=False)
            d.text(x, -1.6, "new" if new else "stored", "loss" if new else "parameter", size=10)
        d.text(middle, 6.7, f"step {t}")
        if t < len(tokens):
            d.arrow(stored.right, (stored.right[0] + 1.5, stored.y), thickness=2)
        left += wide * t + 2
    return d.finish("The cache (framed) gains one key and one value at each step")


def copying(source: Sequence[str], target: Sequence[str], copies: Mapping[str, str]) -> Figure:
    """`source` and `target` are the tokens that the model reads and writes; `copies` says what a placeholder hides."""
    d, width = Drawing(), 16

    def row(y: float, name: str, tokens: Sequence[str], filled: bool) -> Box:
        step = width / len(tokens)
        for i, token in enumerate(tokens):
            mark = token.strip("▁")
            cells = [[copies.get(mark, mark) if filled else token]]
            d.grid(step * (i + 0.5), y, cells, "loss" if mark in copies else "stream", cell=(step, 0.9))
            if mark in copies and y in (0, 6):
                d.arrow((step * (i + 0.5), y + 0.45), (step * (i + 0.5), y + 1.55), role="loss")
        d.text(-0.2, y, name, size=10, align="right")
        return Box(width / 2, y, width, 0.9)

    given, final = row(0, "given", source, True), row(8, "returned", target, True)
    d.chain(row(2, "read", source, False), d.block(width / 2, 4, "Transformer"), row(6, "written", target, False))
    note = d.grid(width + 2, 4, [list(pair) for pair in copies.items()], "loss", cell=(1.3, 0.9))
    d.arrow(given.right, (note.x, 0), note.bottom, role="loss")
    d.arrow(note.top, (note.x, 8), final.right, role="loss")
    return d.finish("The model places the placeholders; the numbers go round it")
