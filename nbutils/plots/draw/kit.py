"""What every drawing is made of: tensors as grids, blocks, and arrows that skip and loop.

One unit is the side of a grid's cell, and y runs upwards, as the models do. Every shape is placed by its centre.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import torch
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch, Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from torch import Tensor

from nbutils.errors import CourseError
from nbutils.plots.style import BLUE, GREEN, ORANGE, PINK, SKY, VERMILION, new_figure

Role = Literal["query", "key", "value", "attention", "mask", "stream", "feed-forward", "parameter", "loss", "plain"]
COLOURS: dict[Role, str] = {
    "query": ORANGE,
    "key": GREEN,
    "value": PINK,
    "attention": BLUE,  # scores, weights and probabilities
    "mask": "#555555",
    "stream": "#A89A00",  # token vectors, on the residual stream
    "feed-forward": SKY,
    "parameter": "#8A8A8A",
    "loss": VERMILION,  # and gradients, and whatever the reader should look at first
    "plain": "#444444",
}
_INCH = 0.42  # to a unit
Point = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    def at(self, across: float, up: float) -> Point:
        """(0, 0) is the centre, and (1, 1) the top right corner."""
        return self.x + across * self.width / 2, self.y + up * self.height / 2

    @property
    def top(self) -> Point:
        return self.at(0, 1)

    @property
    def bottom(self) -> Point:
        return self.at(0, -1)

    @property
    def left(self) -> Point:
        return self.at(-1, 0)

    @property
    def right(self) -> Point:
        return self.at(1, 0)


def tint(role: Role, strength: float = 0.25) -> tuple[float, ...]:
    return tuple(1 - strength * (1 - part) for part in to_rgb(COLOURS[role]))


def number(value: float, digits: int = 2) -> str:
    """A whole number stands bare, and there is no -0."""
    return (f"{round(value)}" if abs(value - round(value)) < 1e-4 else f"{value:z.{digits}f}").replace("-", "−")


class Drawing:
    def __init__(self) -> None:
        self.figure = new_figure(1, 1, "")
        self.figure.set_layout_engine("none")
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.axis("off")
        self._extent: list[Point] = []

    def text(
        self,
        x: float,
        y: float,
        text: str,
        role: Role | None = None,
        size: float = 11,
        align: str = "center",
        **style: Any,
    ) -> Text:
        """Between two dollar signs is mathematics, unless `parse_math=False`."""
        ink = tuple(0.7 * part for part in to_rgb(COLOURS[role])) if role else "black"
        options: dict[str, Any] = {"color": ink, "ha": align, "va": "center", "parse_math": True, "zorder": 5} | style
        self._extent.append((x, y))
        return self.axes.text(x, y, text, size=size, **options)

    def grid(
        self,
        x: float,
        y: float,
        values: Tensor | Sequence[Sequence[Any]] | tuple[int, int],
        role: Role = "plain",
        label: str = "",
        *,
        rows: Sequence[str] = (),
        columns: Sequence[str] = (),
        cell: Point = (1, 1),
        shade: bool = False,
        hidden: Tensor | None = None,
        digits: int = 2,
    ) -> Box:
        """`values` are numbers, tokens, or the shape of an empty grid. `label` stands below it.

        With `shade`, a cell darkens with its value, from 0 to 1. Where `hidden` is True, it has the mask's colour.
        """
        cells: Any = [[""] * values[1]] * values[0] if isinstance(values, tuple) else values
        cells = torch.atleast_2d(cells).tolist() if isinstance(cells, Tensor) else cells
        for names, count in ((rows, len(cells)), (columns, len(cells[0]))):
            if names and len(names) != count:
                raise CourseError(f"{len(names)} labels cannot name an axis of {count} cells.")
        box = self._placed(Box(x, y, cell[0] * len(cells[0]), cell[1] * len(cells)))
        left, top = box.at(-1, 1)
        for i, row in enumerate(cells):
            for j, value in enumerate(row):
                masked = hidden is not None and bool(hidden[i, j])
                fill = tint("mask", 0.9) if masked else tint(role, 0.04 + 0.9 * value if shade else 0.2)
                corner = left + j * cell[0], top - (i + 1) * cell[1]
                self.axes.add_patch(Rectangle(corner, *cell, fc=fill, ec=COLOURS[role], lw=0.8, zorder=3))
                if written := value if isinstance(value, str) else number(value, digits):
                    ink = "white" if masked or (shade and value > 0.7) else "black"
                    middle = corner[0] + cell[0] / 2, corner[1] + cell[1] / 2
                    self.text(*middle, written, size=10, color=ink, parse_math=False)
        for i, name in enumerate(rows):
            self.text(left - 0.15, top - (i + 0.5) * cell[1], name, size=10, align="right", parse_math=False)
        turned = any(len(name) > 4.7 * cell[0] for name in columns)
        for j, name in enumerate(columns):
            slant = {"rotation": 45, "rotation_mode": "anchor", "align": "left"} if turned else {}
            self.text(left + (j + 0.5) * cell[0], top + 0.3, name, size=10, parse_math=False, **slant)  # type: ignore[arg-type]
        if label:
            self.text(x, box.bottom[1] - 0.2, label, role, va="top")
        return box

    def block(self, x: float, y: float, text: str, role: Role = "plain", width: float = 5, height: float = 1) -> Box:
        """Something that computes. Its text is a name, not a sentence."""
        box = self._placed(Box(x, y, width, height))
        fill = tint(role, 0.08 if role == "plain" else 0.25)
        style = {"boxstyle": "round,pad=0,rounding_size=0.2", "fc": fill, "ec": COLOURS[role], "lw": 1.2, "zorder": 3}
        self.axes.add_patch(FancyBboxPatch(box.at(-1, -1), width, height, **style))  # type: ignore[arg-type]
        self.text(x, y, text, size=10.5)
        return box

    def node(self, x: float, y: float, symbol: str = "+", role: Role = "plain", radius: float = 0.35) -> Box:
        self.axes.add_patch(Circle((x, y), radius, fc="white", ec=COLOURS[role], lw=1.4, zorder=3))
        self.text(x, y, symbol)
        return self._placed(Box(x, y, 2 * radius, 2 * radius))

    def arrow(
        self,
        *points: Point,
        role: Role = "plain",
        head: bool = True,
        dashed: bool = False,
        thickness: float = 1.4,
        on_top: bool = False,
    ) -> None:
        """Through every point in turn: give it corners to make it skip a block, or loop back."""
        self._extent += points
        line: dict[str, Any] = {"color": COLOURS[role], "lw": thickness, "ls": "--" if dashed else "-"}
        tip: dict[str, Any] = {"arrowstyle": "-|>" if head else "-", "mutation_scale": 13}
        self.axes.add_patch(FancyArrowPatch(path=Path(points), zorder=4 if on_top else 2, **line, **tip))

    def chain(self, *boxes: Box, role: Role = "plain") -> None:
        """Arrows from each box up to the next."""
        for below, above in pairwise(boxes):
            self.arrow(below.top, above.bottom, role=role)

    def frame(self, *boxes: Box, margin: float = 0.4, role: Role = "parameter") -> Box:
        """A pale panel behind the boxes, such as the layer that is repeated."""
        xs, ys = zip(*(box.at(side, side) for box in boxes for side in (-1, 1)), strict=True)
        width, height = max(xs) - min(xs) + 2 * margin, max(ys) - min(ys) + 2 * margin
        box = self._placed(Box((min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, width, height))
        style = {"boxstyle": "round,pad=0,rounding_size=0.3", "fc": tint(role, 0.07), "ec": tint(role, 0.7)}
        self.axes.add_patch(FancyBboxPatch(box.at(-1, -1), width, height, zorder=1, **style))  # type: ignore[arg-type]
        return box

    def finish(self, title: str) -> Figure:
        """The figure, as large as what was drawn, under its title."""
        xs, ys = zip(*self._extent, strict=True)
        left, right, bottom, top = min(xs) - 0.3, max(xs) + 0.3, min(ys) - 0.3, max(ys) + 0.8
        self.text((left + right) / 2, top, title, size=12, va="bottom")
        self.axes.set(xlim=(left, right), ylim=(bottom, top))
        self.figure.set_size_inches(_INCH * (right - left), _INCH * (top - bottom))
        return self.figure

    def _placed(self, box: Box) -> Box:
        self._extent += [box.at(-1, -1), box.at(1, 1)]
        return box
