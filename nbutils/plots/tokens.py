"""Pictures of text: tokens in labelled rows, and characters shaded by a number."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from nbutils.plots.style import BLUE, GREEN, ORANGE, PINK, new_figure

_LINE = 112  # half-width characters
_MARKS = ((BLUE, "solid"), (ORANGE, "dashed"), (GREEN, "dotted"), (PINK, "dashdot"))


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _visible(text: str) -> str:
    return "".join(c if c.isprintable() else "↵" if c == "\n" else "·" for c in text)


def token_rows(
    rows: Mapping[str, Sequence[object]], title: str, marks: Mapping[str, Collection[tuple[str, int]]] | None = None
) -> Figure:
    """Rows whose columns line up, wrapped when long. `marks` maps a legend's label to (row, column) cells."""
    cells = {name: [_visible(str(cell)) for cell in row] for name, row in rows.items()}
    styles = dict(zip(marks or {}, _MARKS, strict=False))
    marked = {cell: styles[label] for label, where in (marks or {}).items() for cell in where}
    places, x, block = [], 0.0, 0
    for column in zip(*cells.values(), strict=True):
        width = max(2, *map(_width, column)) + 2
        x, block = (0, block + 1) if x + width > _LINE else (x, block)
        places.append((x, block * (len(rows) + 0.6), width))
        x += width
    right, bottom = max(x + width for x, _, width in places), places[-1][1] + len(rows)
    labels = 0.08 * max(map(_width, rows))
    figure = new_figure(max(6, 0.082 * right + labels + 0.3), 0.3 * bottom + 0.55 + 0.35 * bool(marks), title)
    axes = figure.subplots()
    axes.set(xlim=(-0.2, right + 0.2), ylim=(bottom, -0.1), xticks=[])
    axes.spines[:].set_visible(False)
    tops = sorted({top for _, top, _ in places})
    axes.set_yticks([top + row + 0.45 for top in tops for row in range(len(rows))], list(rows) * len(tops))
    axes.tick_params(length=0)
    for row, (name, texts) in enumerate(cells.items()):
        for number, (text, (x, top, width)) in enumerate(zip(texts, places, strict=True)):
            colour, dashes = marked.get((name, number), ("#DDDDDD", "solid"))
            if text:
                axes.add_patch(Rectangle((x, top + row), width - 0.5, 0.84, fc=colour + "44", ec=colour, ls=dashes))
                axes.text(x + width / 2 - 0.25, top + row + 0.44, text, ha="center", va="center", fontsize=9.5)
    if styles:
        keys = [
            Patch(fc=colour + "44", ec=colour, ls=dashes, label=label) for label, (colour, dashes) in styles.items()
        ]
        figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), fontsize=9)
    return figure


def shaded_text(text: str, values: Sequence[float], title: str, colour: str, limit: float) -> Figure:
    """Each character on a background that darkens with its value, from 0 to `limit`."""
    wide = _width(text) > 1.3 * len(text)
    places, row, column = [], 0, 0
    for character in text:
        places.append((row, column))
        row, column = (row + 1, 0) if character == "\n" or column == (31 if wide else 63) else (row, column + 1)
    grid = np.full((places[-1][0] + 1, max(column for _, column in places) + 1), np.nan)
    figure = new_figure(max(6, grid.shape[1] * (0.26 if wide else 0.145) + 1.2), max(2, 0.26 * len(grid) + 0.6), title)
    axes = figure.subplots()
    axes.axis("off")
    for character, value, (row, column) in zip(_visible(text), values, places, strict=True):
        grid[row, column] = value
        ink = "white" if value > 0.7 * limit else "black"
        axes.text(column, row, character, ha="center", va="center", fontsize=10.5, color=ink)
    image = axes.imshow(grid, "Oranges", vmin=0, vmax=limit, aspect="auto", interpolation="nearest")
    figure.colorbar(image, label=colour, extend="max")
    return figure
