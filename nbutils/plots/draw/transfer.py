"""Pre-training a model, and fine-tuning it for another task."""

from matplotlib.figure import Figure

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

    sentence = ["[CLS]", "we", "met", "anna", "[SEP]"]
    after, vectors = _encoder(d, 11.6, sentence, "2. Fine-tuning", "a few labelled sentences")
    head = d.block(vectors.x + _CELL / 2, 7.5, "new head", "feed-forward", 2 * _CELL, 1.3)
    labels = d.grid(head.x, 9.2, [["lower", "capital"]], "loss", cell=(_CELL, 0.9))
    for side in (-0.5, 0.5):
        d.arrow((head.at(side, 0)[0], vectors.top[1]), head.at(side, -1))
        d.arrow(head.at(side, 1), labels.at(side, -1))

    d.arrow(before.right, after.left, role="loss", thickness=2.5)
    d.text((before.right[0] + after.left[0]) / 2, before.y + 0.9, "copy the\nweights", "loss")
    return d.finish("Fine-tuning keeps the pre-trained encoder, and replaces its heads")
