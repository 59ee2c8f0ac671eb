"""What the experiments of lessons 07 and 08 change."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from matplotlib.figure import Figure

from nbutils.plots.draw.kit import Drawing, number


def descent(paths: Mapping[float, Sequence[float]]) -> Figure:
    """`paths` maps a learning rate to the weights that gradient descent visits on the loss w²."""
    d = Drawing()
    for place, (rate, path) in enumerate(paths.items()):
        x = 6.4 * place
        d.arrow(*((x + 1.5 * w / 10, 1.3 * (w / 10) ** 2) for w in range(-19, 20)), head=False, role="parameter")
        points = [(x + 1.5 * w, 1.3 * w**2) for w in path]
        d.axes.plot(*zip(*points, strict=True), "o", markersize=4, color="black", zorder=4)
        for start, end in pairwise(points):
            d.arrow(start, end, role="loss", head=abs(start[0] - end[0]) > 0.5)
        d.text(points[0][0] + 0.25, points[0][1] - 0.2, "start", size=10, align="left")
        d.text(x, 5.1, f"η = {rate:g}")
        d.text(x, -0.6, "w = " + ", ".join(number(w) for w in path), size=10)
    return d.finish("Three steps on the loss w²: too slow, about right, and diverging")


def gradient_paths() -> Figure:
    """Two sublayers under post-norm and under pre-norm, with the gradient's way down the residual stream."""
    d = Drawing()
    for x, pre in ((0, False), (10.5, True)):
        below, scaled = d.block(x, 0, "token vector", "stream", 3.2, 0.9), []
        for y in (1.2, 6.0):
            add = d.node(x, y + (3.6 if pre else 2.3), role="stream")
            sublayer = d.block(x + 2.7, add.y - 1.1, "sublayer", "feed-forward", 3, 0.9)
            norm = d.block(x + 2.7 * pre, y + (1.1 if pre else 3.6), "LayerNorm", "plain", 3, 0.9)
            d.arrow(below.top, add.bottom, role="stream", thickness=3)
            d.arrow((x, y), (sublayer.x, y), (norm if pre else sublayer).bottom)
            d.arrow(sublayer.top, (sublayer.x, add.y), add.right)
            d.chain(*((norm, sublayer) if pre else (add, norm)), role="plain" if pre else "stream")
            below = add if pre else norm
            scaled += [] if pre else [norm]
        if pre:
            scaled = [d.block(x, 11, "LayerNorm", "plain", 3, 0.9)]
            d.arrow(below.top, scaled[0].bottom, role="stream", thickness=3)
        d.arrow(scaled[-1].top, (x, 12.2), role="stream", thickness=3)
        d.text(x + 0.8, 13.2, "pre-norm" if pre else "post-norm", size=12)
        d.text(x - 2.1, 12.5, "gradient", "loss")
        levels = [12.1, *(norm.y for norm in reversed(scaled)), 0]
        for passed, (top, bottom) in enumerate(pairwise(levels)):
            d.arrow((x - 2.1, top), (x - 2.1, bottom), role="loss", thickness=4 * 0.5**passed)
        for norm in scaled:
            d.text(x - 2.5, norm.y, r"$\div\sqrt{n+1}$" if pre else r"$\div\sqrt{2}$", "loss", align="right")
        d.text(x + 0.3, -1.2, f"left after n = 18 sublayers: {19**-0.5 if pre else 2**-9:.2g}", "loss")
    return d.finish("Post-norm divides the stream after every sublayer, and pre-norm only once")


def data_parallel(gradients: Sequence[float], weight: float, rate: float) -> Figure:
    """One step on two processes. `gradients` has one number for each example of the batch."""
    d, half = Drawing(), len(gradients) // 2
    average = d.block(0, 6.6, "all-reduce: the average", "plain", 6)
    for process, (side, own) in enumerate(((-1, gradients[:half]), (1, gradients[half:]))):
        x = 4 * side
        names = [[f"example {process * half + i + 1}" for i in range(len(own))]]
        rows = d.grid(x, 0, names, "stream", f"process {process}", cell=(2.5, 0.9))
        model = d.block(x, 1.6, f"model, w = {number(weight)}", "parameter", 5)
        each, mean = d.grid(x, 3.2, [own], "loss", cell=(2.5, 0.9)), d.grid(x, 4.8, [[fmean(own)]], "loss")
        d.chain(rows, model, each, mean)
        d.arrow(mean.top, (x, average.y), average.at(side, 0), role="loss")
        d.arrow((0.5 * side, 8.3), (7.3 * side, 8.3), (7.3 * side, model.y), model.at(side, 0), role="loss")
        update = f"w ← {number(weight)} − {rate:g} × {number(fmean(gradients))} = {weight - rate * fmean(gradients):g}"
        d.text(x, 8.8, update, "loss")
    d.chain(average, d.grid(0, 8.3, [[fmean(gradients)]], "loss"), role="loss")
    d.text(0, 3.2, "gradients", "loss", size=10)
    d.text(0, 4.8, "their means", "loss", size=10)
    return d.finish("Both copies apply the same averaged gradient, so they stay equal")


def shared_table(chinese: Sequence[str], english: Sequence[str]) -> Figure:
    """One encoder-decoder that reads either of two token lists, and writes the other."""
    d, both = Drawing(), [" ".join(chinese), " ".join(english)]
    tokens = [*english[:2], "…", *chinese[:2], "…"]
    table = d.grid(-6.6, 3.4, (len(tokens), 3), "parameter", "one embedding table", rows=tokens, cell=(0.7, 0.7))
    source = d.grid(0, -0.2, [[text] for text in both], "stream", "source", rows=["①", "②"], cell=(4.6, 0.8))
    target = d.grid(6.4, -0.2, [[f"<sos> {text}"] for text in both[::-1]], "stream", "target so far", cell=(6, 0.8))
    lookups = [d.block(x, 1.9, "embedding", "parameter", 3.6) for x in (0, 6.4)]
    encoder, decoder = d.block(0, 3.6, "encoder", "attention", 3.6), d.block(6.4, 3.6, "decoder", "attention", 3.6)
    output = d.block(6.4, 5.2, "output layer", "parameter", 3.6)
    written = d.grid(6.4, 7.2, [[f"{text} <eos>"] for text in both[::-1]], "stream", rows=["①", "②"], cell=(6, 0.8))
    d.chain(source, lookups[0], encoder)
    d.chain(target, lookups[1], decoder, output, written)
    d.arrow(encoder.right, decoder.left)
    for start, end in (((table.right[0], 1.9), lookups[0].left), (lookups[0].right, lookups[1].left)):
        d.arrow(start, end, role="parameter", dashed=True, head=False)
    d.arrow((table.right[0], output.y), output.left, role="parameter", dashed=True, head=False)
    d.text(-1, 5.6, "the same weights", "parameter", size=10)
    return d.finish("One model learns ① Chinese to English and ② English to Chinese")


def back_translation(english: str, guess: str, gloss: str) -> Figure:
    """The loop from a real sentence, through its synthetic source, and back. `gloss` says what `guess` means."""
    d = Drawing()
    real = d.grid(0, 7.4, [[english]], "stream", cell=(11, 1))
    d.text(0, 8.3, "real English, from the monolingual data", "stream")
    made = d.grid(
        0, 0, [[guess[:24]]], "plain", f"synthetic Chinese, roughly: {gloss[:55]}".replace("$", ""), cell=(11, 1)
    )
    backward = d.block(-7, 3.4, "backward model\nEnglish → Chinese", "parameter", 4.8, 1.6)
    forward = d.block(2.5, 2.6, "forward model\nChinese → English", "attention", 4.8, 1.6)
    loss = d.block(2.5, 5.2, "cross-entropy", "loss", 4.8)
    d.arrow(real.left, (backward.x, real.y), backward.top)
    d.arrow(backward.bottom, (backward.x, made.y), made.left)
    d.arrow((forward.x, made.top[1]), forward.bottom)
    d.chain(forward, loss)
    d.arrow((loss.x, real.bottom[1]), loss.top, role="stream")
    d.arrow(loss.right, (6, loss.y), (6, forward.y), forward.right, role="loss", dashed=True)
    for x, y, text in ((-6.8, 1.5, "1. translate"), (2.7, 1.15, "2. source"), (2.7, 6.3, "3. target")):
        d.text(x, y, text, size=10, align="left")
    d.text(6.2, 3.9, "4. update", "loss", size=10, align="left")
    return d.finish("In back-translation, the model's mistakes are only ever read, and never predicted")


def two_stages(damaged: Sequence[str], whole: Sequence[str], chinese: Sequence[str]) -> Figure:
    """Pre-training restores `whole` from `damaged`; fine-tuning, with the same weights, translates `chinese` to it."""
    d, models = Drawing(), []
    for x, name, source in ((0, "1. pre-training", damaged), (10.5, "2. fine-tuning", chinese)):
        models.append(d.block(x, 2.2, "encoder-decoder", "attention", 4.6, 1.3))
        read = d.grid(x, 0, [source], "stream", cell=(min(1.8, 9 / len(source)), 0.9))
        written = d.grid(x, 4.4, [whole], "stream", cell=(min(1.8, 9 / len(whole)), 0.9))
        d.chain(read, models[-1], written)
        d.text(x, 5.6, name, size=12)
        d.text(x, -1, "a real pair" if x else "a monolingual sentence, damaged", size=10)
    d.arrow(models[0].right, models[1].left, role="parameter", thickness=3)
    d.text(5.25, 2.8, "keep the weights", "parameter")
    return d.finish("The model first learns to restore sentences, and then to translate them")
