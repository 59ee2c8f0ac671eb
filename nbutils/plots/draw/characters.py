"""The character model: its stack, its losses, its windows and its bytes."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from matplotlib.figure import Figure
from torch import Tensor

from nbutils.plots.draw.kit import Box, Drawing, Role


def _letters(text: str) -> list[str]:
    return list(text.replace(" ", "␣"))


def _outline(d: Drawing, low: Box, high: Box, margin: float, role: Role, dashed: bool = True) -> None:
    """From the bottom left of one box to the top right of another."""
    (left, bottom), (right, top) = [side - margin for side in low.at(-1, -1)], [side + margin for side in high.at(1, 1)]
    corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
    d.arrow(*corners, role=role, head=False, dashed=dashed, thickness=1.8 if dashed else 3, on_top=True)


def chain_rule(text: str, p: Tensor) -> Figure:
    """`p` is the probability of each letter but the first."""
    d, letters, right = Drawing(), _letters(text), len(p) + 3
    for row in range(len(p)):
        d.grid(row / 2, -1.3 * row, [letters[: row + 1]], "stream")
        d.grid(row + 1.2, -1.3 * row, [letters[row + 1]], "loss")
        d.grid(right, -1.3 * row, [[f"1/{1 / p[row]:.0f}"]], "attention", cell=(2, 1))
        d.grid(right + 4, -1.3 * row, -p[row].log2(), "loss", cell=(2, 1))
    for x, name in ((0.6, "given, and next"), (right, "probability"), (right + 4, "bits")):
        d.text(x, 1.1, name, size=10.5)
    d.text(right, -1.3 * len(p), f"product: 1/{1 / p.prod():.0f}", "attention")
    d.text(right + 4, -1.3 * len(p), f"sum: {-p.log2().sum():.0f}", "loss")
    return d.finish("A text's probability is a product, and its cost in bits is a sum")


def stack(text: str) -> Figure:
    """The model reads all of `text` but its last letter."""
    d, letters = Drawing(), _letters(text)
    read = d.grid(0, 0, [letters[:-1]], "stream", cell=(1.3, 1))
    d.chain(read, below := d.block(0, 1.8, "Embedding", "stream", 5.2))
    for place, name in enumerate("12n"):
        y = 3.5 + 3.5 * place + 0.8 * (name == "n")
        add, table = d.node(0, y, role="stream"), d.grid(-5, y, (len(text) - 1, 6), "parameter", cell=(0.4, 0.4))
        d.arrow(below.top, add.bottom, role="stream", thickness=2, dashed=name == "n")
        d.arrow(table.right, add.left)
        d.text(-6.5, y, f"$P_{name}$", size=13, align="right")
        d.chain(add, below := d.block(0, y + 1.6, f"Layer ${name}$, causal mask", "attention", 5.2), role="stream")
        d.text(3, y + 2.5, f"$h_{name}$  [batch, length, d_model]", size=9.5, align="left")
    d.chain(below, top := d.block(0, 15, "Classifier", "parameter", 5.2), role="stream")
    d.chain(top, d.grid(0, 17, [letters[1:]], "loss", cell=(1.3, 1)))
    notes = {0: "reads  [batch, length]", 16: "logits  [batch, length, 256]", 17: "should predict"}
    for y, note in notes.items():
        d.text(3, y, note, size=9.5, align="left")
    d.text(-5, 2.1, "[length, d_model]", size=9.5)
    return d.finish("One stack, in which every layer adds its own positions")


def losses(text: str, p: Mapping[tuple[int, int], Tensor]) -> Figure:
    """`p` maps (layer, ahead) to the probability of each target, for two layers."""
    d, letters, length, grids = Drawing(), _letters(text), len(text) - 2, {}
    below = d.grid(0, -1.6, [letters[:length]], "stream", "the model reads")
    for layer in (1, 2):
        y = 6.4 * layer - 5.6
        d.chain(below, block := d.block(0, y, f"Layer {layer}", "attention", length), role="stream")
        d.arrow(block.top, (0, y + 1), (15, y + 1), role="stream", head=False)
        for ahead in (1, 2):
            x, shares = 7.4 * ahead + 0.2, p[layer, ahead]
            rows = [letters[ahead : ahead + length], [f"1/{1 / q:.0f}" for q in shares], (-shares.log2()).tolist()]
            grids[layer, ahead] = grid = d.grid(x, y + 3.8, rows, "plain", cell=(1.3, 0.9))
            d.arrow((x, y + 1), grid.bottom, role="stream")
            d.text(x + 0.3, y + 1.45, f"mean {-shares.log2().mean():.0f} bits", size=10, align="left")
            d.text(x - 0.3, y + 1.45, "classifier", size=10, align="right")
        for row, name in enumerate(("target", "probability", "bits")):
            d.text(4.2, y + 4.7 - 0.9 * row, name, size=10, align="right")
        below = block
    top = grids[2, 1]
    main = top._replace(x=top.right[0] - 0.65, width=1.3)
    _outline(d, top, main._replace(x=main.x - 1.5), 0.12, "attention")
    _outline(d, main, main, 0, "loss", dashed=False)
    _outline(d, grids[1, 1], grids[1, 2], 0.25, "key")
    _outline(d, grids[1, 2], grids[2, 2], 0.5, "value")
    d.text(top.x - 1.2, top.top[1] + 0.6, "1. multiple positions", "attention")
    d.text(main.x, top.top[1] + 0.6, "main", "loss")
    d.text(top.x, grids[1, 1].top[1] + 0.7, "2. intermediate layers", "key")
    d.text(15, top.top[1] + 1, "3. multiple targets", "value")
    d.text(top.x, 0.6, "the next byte\nweight 1", size=10.5)
    d.text(15, 0.6, "the byte after next\nweight 0.5", size=10.5)
    return d.finish(f"Three auxiliary losses turn one prediction into {length * len(p)}")


def cut_offs(counted: Sequence[Sequence[int]]) -> Figure:
    """The layers whose losses count, at each of some evenly spaced moments of training."""
    d = Drawing()
    for layer in counted[0]:
        width = 14 * sum(layer in layers for layers in counted) / len(counted)
        d.grid(width / 2, 0.5 * layer, (1, 1), "loss", rows=[f"layer {layer}"], cell=(width, 0.5))
    for quarter in range(5):
        d.text(3.5 * quarter, -0.2, f"{25 * quarter}%", size=10)
    d.text(7, -1, "share of training done (a bar: that layer's loss counts)", size=10.5)
    return d.finish("By half way, only the last layer still predicts")


def windows(text: str, context: int, strides: Sequence[int]) -> Figure:
    """A row for each pass: the letters that it reads, and under them those that it scores."""
    d, letters, step = Drawing(), _letters(text), len(text) + 2
    for panel, stride in enumerate(strides):
        starts = range(0, len(text) - context, stride)
        for row, start in enumerate(starts):
            x, y, new = step * panel + start, -2 * row, stride if start else context
            d.grid(x + context / 2, y, [letters[start : start + context]], "stream", cell=(1, 0.8))
            d.grid(x + context + 1 - new / 2, y - 0.8, [letters[: start + context + 1][-new:]], "loss", cell=(1, 0.8))
        d.text(step * panel + len(text) / 2, 1.1, f"stride {stride}: {len(starts)} passes")
    d.text(-0.3, 0, "reads", "stream", align="right")
    d.text(-0.3, -0.8, "scores", "loss", align="right")
    return d.finish("A short stride gives each byte more context, and costs more passes")


def temperatures(letters: str, logits: Tensor, p: Mapping[float, Tensor]) -> Figure:
    d = Drawing()
    for place, (temperature, shares) in enumerate(p.items()):
        row = d.grid(6.5 * place, 0, logits / temperature, "attention", f"logits ÷ {temperature}", cell=(1.5, 1))
        d.chain(row, base := d.grid(row.x, 2.2, [_letters(letters)], cell=(1.5, 1)))
        d.text(row.x + 0.2, 1.1, "softmax", size=10, align="left")
        for column, share in enumerate(shares.tolist()):
            bar = d.grid(base.left[0] + 1.5 * column + 0.75, 2.8 + 2 * share, (1, 1), "loss", cell=(1.1, 4 * share))
            d.text(bar.x, bar.top[1] + 0.3, f"{share:.2f}", size=10)
    return d.finish("A low temperature sharpens the probabilities, and a high one flattens them")


def utf8(text: str) -> Figure:
    """Each character's bytes in binary, with the leading bits that mark a byte's kind set apart."""
    d = Drawing()
    for row, character in enumerate(text):
        d.text(-0.5, -2.2 * row, f"{character}  U+{ord(character):04X}", align="right", parse_math=False)
        for place, byte in enumerate(character.encode()):
            bits, x = f"{byte:08b}", 5 * place
            mark = bits.index("0") + 1
            d.grid(x + 0.28 * mark, -2.2 * row, [bits[:mark]], "loss", cell=(0.56, 0.9))
            d.grid(x + 0.28 * (mark + 8), -2.2 * row, [bits[mark:]], "stream", cell=(0.56, 0.9))
            d.text(x + 2.24, -2.2 * row - 0.85, f"{byte:02X}", size=10)
    return d.finish("A byte's first bits (red) say what kind it is; the rest spell the code point")


def byte_masks(masks: Mapping[str, Tensor]) -> Figure:
    """A strip of the 256 bytes for each mask, with its runs of allowed bytes named."""
    d, unit = Drawing(), 16 / 256
    for row, (name, mask) in enumerate(masks.items()):
        y = -1.7 * row
        d.text(-0.3, y, name, align="right", size=10.5)
        for allowed, group in groupby(range(256), mask.tolist().__getitem__):
            run = list(group)
            x = unit * (run[0] + len(run) / 2)
            d.grid(x, y, (1, 1), "attention", cell=(unit * len(run), 0.7), hidden=mask.new_tensor([[not allowed]]))
            if allowed:
                d.text(x, y - 0.7, f"{run[0]:02X}–{run[-1]:02X}", size=9.5)
    d.text(0, 0.75, "00", size=9.5)
    d.text(16, 0.75, "FF", size=9.5)
    return d.finish("What may come next depends on the unfinished character (dark: forbidden)")
