"""Charts of numbers. Each returns a matplotlib figure, for `show`."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from statistics import fmean

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from nbutils.plots.style import BLUE, VERMILION, new_figure

_DASHES = ("-", "--", "-.", ":")


def lines(
    series: Mapping[str, tuple[Sequence[float], Sequence[float]]], title: str, x: str, y: str, log: str = ""
) -> Figure:
    """`series` maps a label to (xs, ys); `log` names the logarithmic axes: "x", "y" or "xy"."""
    figure = new_figure(7, 3.6, title)
    axes = figure.subplots()
    for (label, (xs, ys)), dashes in zip(series.items(), cycle(_DASHES)):
        axes.plot(xs, ys, dashes, label=label, marker="o" if len(xs) <= 20 else None, markersize=4)
    for name in log:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.set(xlabel=x, ylabel=y)
    axes.grid(alpha=0.25)
    if len(series) > 1:
        axes.legend()
    return figure


def bars(values: Mapping[str, float], title: str, x: str) -> Figure:
    figure = new_figure(7, 1.1 + 0.36 * len(values), title)
    axes = figure.subplots()
    drawn = axes.barh(list(values), list(values.values()))
    axes.bar_label(drawn, [f"{v:,.0f}" if abs(v) >= 100 else f"{v:.3g}" for v in values.values()], padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.set_xlabel(x)
    return figure


def scatter(
    groups: Mapping[str, tuple[Sequence[float], Sequence[float], Sequence[str]]], title: str, x: str, y: str
) -> Figure:
    """`groups` maps a label to (xs, ys, a name for each point)."""
    figure = new_figure(7, 4, title)
    axes = figure.subplots()
    for (label, (xs, ys, names)), marker in zip(groups.items(), cycle("os^D")):
        axes.scatter(xs, ys, label=label, marker=marker)
        for name, across, up in zip(names, xs, ys, strict=True):
            axes.annotate(name, (across, up), xytext=(4, 4), textcoords="offset points", fontsize=9)
    axes.set(xlabel=x, ylabel=y)
    axes.grid(alpha=0.25)
    axes.legend()
    return figure


def dots(panels: Mapping[str, Mapping[str, Sequence[float]]], title: str, x: str, same_scale: bool = True) -> Figure:
    """A dot for each seed and a stroke at their mean. Each panel maps the same labels to their seeds' values."""
    count = max(map(len, panels.values()))
    figure = new_figure(3.5 + 3.5 * len(panels), 1.4 + 0.42 * count, title)
    (row,) = figure.subplots(1, len(panels), sharex=same_scale, sharey=True, squeeze=False)
    for axes, (name, values) in zip(row, panels.items(), strict=True):
        for place, seeds in enumerate(values.values()):
            axes.plot(seeds, [place] * len(seeds), "o", color=BLUE, alpha=0.55)
            axes.plot(mean := fmean(seeds), place, "|", color=VERMILION, markersize=16, markeredgewidth=2)
            label = f"mean {mean:.3g}" if len(seeds) > 1 else f"{mean:.3g}"
            axes.annotate(label, (max(seeds), place), xytext=(8, 0), textcoords="offset points", va="center")
        axes.set_yticks(range(len(values)), list(values))
        axes.set(title=name, xlabel=x, ylim=(count - 0.5, -0.5))
        axes.margins(x=0.18)
        axes.grid(axis="x", alpha=0.25)
    for axes in row[:1] if same_scale else row:
        low, high = axes.get_xlim()
        axes.set_xlim(low, high + 0.18 * (high - low))  # room for the labels
    return figure


def curves(
    panels: Mapping[str, Mapping[str, Sequence[Sequence[float]]]],
    steps: Sequence[int],
    title: str,
    levels: Mapping[str, tuple[str, float]] | None = None,
) -> Figure:
    """Each panel is a quantity, and maps a label to a curve for each seed: their mean, in a band from least to most.

    `levels` gives a panel a named horizontal line.
    """
    figure = new_figure(2 + 4.2 * len(panels), 3.7, title)
    (row,) = figure.subplots(1, len(panels), squeeze=False)
    for axes, (quantity, series) in zip(row, panels.items(), strict=True):
        for (label, seeds), dashes in zip(series.items(), cycle(_DASHES)):
            at_step = list(zip(*seeds, strict=True))
            axes.plot(steps, list(map(fmean, at_step)), dashes, marker="o", markersize=3, label=label)
            axes.fill_between(steps, list(map(min, at_step)), list(map(max, at_step)), alpha=0.18)
        if levels and quantity in levels:
            name, level = levels[quantity]
            axes.axhline(level, color="#555", linestyle=":", label=name)
        axes.set(xlabel="step", ylabel=quantity)
        axes.grid(alpha=0.25)
        axes.legend(fontsize=9)
    return figure
