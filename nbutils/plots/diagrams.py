"""Box-and-arrow diagrams of how data flows."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from nbutils.plots.style import PALETTE, VERMILION, new_figure

_BOX_WIDTH, _BOX_HEIGHT = 0.74, 0.66


def flow(
    columns: Mapping[str, Sequence[str]],
    title: str,
    links: Sequence[tuple[str, str, str]] = (),
    unchained: Sequence[int] = (),
) -> Figure:
    """Each column is a chain of boxes, read downwards. A link is (from box, to a box on its right, label).

    The columns numbered in `unchained` get no arrows of their own. An empty text leaves a gap.
    """
    depth = max(map(len, columns.values()))
    figure = new_figure(max(5, 3.9 * len(columns)), 0.68 * depth + 0.9, title)
    axes = figure.subplots()
    axes.set(xlim=(-0.42, len(columns) - 0.58), ylim=(depth - 0.55, -0.85))
    axes.axis("off")
    places: dict[str, tuple[int, int]] = {}

    def arrow(start: tuple[float, float], end: tuple[float, float], colour: str) -> None:
        axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0})

    for x, (heading, boxes) in enumerate(columns.items()):
        axes.text(x, -0.62, heading, ha="center", va="center", fontsize=11)
        colour = PALETTE[2 * x % len(PALETTE)]
        for y, text in enumerate(boxes):
            if not text:
                continue
            corner = (x - _BOX_WIDTH / 2, y - _BOX_HEIGHT / 2)
            box = FancyBboxPatch(corner, _BOX_WIDTH, _BOX_HEIGHT, boxstyle="square,pad=0", ec=colour, fc=colour + "22")
            axes.add_patch(box)
            axes.text(x, y, text, ha="center", va="center", fontsize=9)
            places.setdefault(text, (x, y))
        for above, below in [] if x in unchained else pairwise(y for y, text in enumerate(boxes) if text):
            arrow((x, above + _BOX_HEIGHT / 2), (x, below - _BOX_HEIGHT / 2), "#444")
    for start, end, label in links:
        (x0, y0), (x1, y1) = (next(at for text, at in places.items() if text.startswith(s)) for s in (start, end))
        arrow((x0 + _BOX_WIDTH / 2, y0), (x1 - _BOX_WIDTH / 2, y1), VERMILION)
        backing = {"fc": "white", "ec": "none", "pad": 1}
        axes.text((x0 + x1) / 2, (y0 + y1) / 2, label, ha="center", va="center", fontsize=8.5, bbox=backing)
    return figure
